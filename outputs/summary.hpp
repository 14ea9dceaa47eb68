#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "outputs/document.hpp"
#include "support/job_cost.hpp"
#include "support/run_records.hpp"

namespace diasolve {

struct Summary {
  std::string command;
  std::string options;  // in effect
  std::string assumed;  // of an input that was not given, for people to read
  std::string output;   // empty if no result was written
  MatrixPortrait matrix;
  Timings seconds;
  std::vector<DeviceReport> devices;
  // The job's: each iteration's slowest rank, and all ranks' energy.
  double simulated_seconds = 0;
  double joules = 0;
  bool account_starts_late = false;  // at a resume, for want of the ranks' earlier ones
  std::optional<SolveSummary> solve;
  std::optional<EvolveSummary> evolve;
};

/// What the modelled cost leaves out in this run alone; empty if nothing.
std::string caveat_of(const Summary& summary, const JobCost& cost);

std::string summary_json(const Summary& summary);
std::string summary_table(const Summary& summary);

/// The root attributes, /devices and /matrix.
void add_summary(Document& document, const Summary& summary);

}  // namespace diasolve

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "outputs/summary.hpp"

namespace diasolve {

/// One solve of a sweep, on the described machines.
struct SweepPoint {
  std::vector<std::string> values;  // of the names that vary
  std::string device;
  std::string solver;
  std::int64_t rows = 0;
  std::int64_t ranks = 1;
  std::int64_t iterations = 0;
  std::string network;  // what timed its messages, if it has several ranks
  std::optional<JobCost> cost;
  std::string remark;  // why there is no cost, or what it leaves out
  bool converged = false;
};

struct Sweep {
  std::vector<std::string> names;  // the last varies fastest
  std::vector<SweepPoint> points;
  MatrixPortrait matrix;  // the first
  std::string options;    // in effect
  Timings seconds;
};

std::string sweep_table(const Sweep& sweep);
std::string sweep_csv(const Sweep& sweep);
std::string sweep_json(const Sweep& sweep);
/// The root attributes, /matrix, /varied, and each point under /results/N.
Document sweep_document(const Sweep& sweep);

}  // namespace diasolve

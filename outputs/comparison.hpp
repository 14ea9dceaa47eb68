#pragma once

#include <optional>
#include <string>
#include <vector>

#include "outputs/summary.hpp"

namespace diasolve {

/// One multiply by one kernel of one device.
struct ComparedKernel {
  std::string device;
  std::string kernel;
  bool simulated = false;
  bool chosen = false;  // by the device's planner
  std::string refusal;  // why it cannot take the matrix; then only the size may be known
  std::int64_t bytes = 0;
  std::int64_t padding = 0;
  double error = 0;
  double seconds = 0;  // wall time, or else simulated time
  std::optional<SimulatedCost> cost;
  std::optional<JobCost> modelled;  // with x and y in the host's memory
};

struct Comparison {
  MatrixPortrait matrix;
  std::string options;  // in effect
  int threads = 1;
  Timings seconds;
  std::vector<ComparedKernel> results;  // the baseline first
  /// The first device that ran, with the kernel that it chooses if that was among those tried.
  std::optional<DeviceReport> first_device;
};

std::string comparison_table(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);
/// The root attributes, /matrix, and each row as the attributes of /results/N.
Document comparison_document(const Comparison& comparison);

}  // namespace diasolve

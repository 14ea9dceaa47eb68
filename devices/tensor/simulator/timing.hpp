#pragma once

#include <cstdint>
#include <vector>

#include "devices/tensor/simulator/memory.hpp"
#include "support/cost.hpp"

namespace diasolve::tensor {

/// How long instructions take, and the chip's counters. Global memory, its cache and each
/// cluster's memory have one channel each, which serves requests in order of arrival. Times are in
/// cycles.
class Timing {
 public:
  Timing(const Machine& machine, const GlobalMemory& global);

  /// Calls must come in order of `start`.
  double finish_time(const Instruction& instruction, int cluster, double start);

  /// How long before the instruction's finish its pipe can take the next.
  double overlap_cycles(const Instruction& instruction) const;

  void count_busy(Pipe pipe, double cycles) { busy_[pipe] += cycles; }
  void count_issue() { ++instructions_; }
  SimulatedCost cost(double end) const;

 private:
  double finish_copy(const Instruction& instruction, int cluster, double start);
  double finish_scalar(const Instruction& instruction, double start);
  double finish_vector_or_matrix(const Instruction& instruction, double start);

  struct Traffic {
    std::int64_t bytes = 0;   // in whole granules
    std::int64_t missed = 0;  // those that reach the memory itself
  };
  Traffic global_traffic(const Operand& operand, Index segments, bool writes);
  double use_channel(std::int64_t bytes, double start);

  std::vector<Figure> energies(double seconds) const;

  const Machine& machine_;
  double channel_free_ = 0;
  double cache_free_ = 0;
  std::vector<double> shared_free_;  // for each cluster

  // The cache drops its oldest granule first, and is empty at launch. For each global buffer and
  // granule: how many bytes had entered the cache once it did, or 0.
  std::vector<std::vector<std::int64_t>> cached_at_;
  std::int64_t cache_filled_ = 0;

  std::int64_t instructions_ = 0;
  std::int64_t cache_bytes_ = 0;
  PerPipe<double> operations_{};
  PerSpace<std::int64_t> bytes_{};
  PerPipe<double> busy_{};
};

}  // namespace diasolve::tensor

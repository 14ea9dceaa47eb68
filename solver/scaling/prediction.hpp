#pragma once

#include <map>

#include "devices/account/account.hpp"
#include "solver/run/solve.hpp"
#include "solver/scaling/network.hpp"
#include "support/job_cost.hpp"

namespace diasolve {

/// A solve on one rank, as a pattern for the same solve on many.
///
/// The calls that its iterations make are made again on each rank's own rows, with its real halo
/// and its share of a node. All else, such as the upload and the checks, is shared out by size.
class Prediction {
 public:
  using Calls = std::map<VectorCall, std::int64_t>;

  /// The most ranks that are rehearsed. In a larger job, the largest of a group stands for it.
  static constexpr int most_rehearsed = 64;

  /// `calls` are all that the solve made, and `whole` is its matrix.
  Prediction(const RunResult& solved, Calls calls, const RowBlock& whole,
             const DeviceChoice& choice);

  /// For the same number of iterations.
  JobCost cost_on(const Cluster& cluster, const Split& split, const NetworkDelays& delays) const;

 private:
  Ledger rehearse(Operators& operators) const;
  Ledger share_of_the_rest(Operators& operators, const Split::Rank& rank) const;

  DeviceChoice choice_;
  Calls calls_;
  double rows_;
  double nonzeros_;
  Ledger rest_;
};

}  // namespace diasolve

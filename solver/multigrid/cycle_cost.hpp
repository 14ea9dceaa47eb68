#pragma once

#include "devices/account/account.hpp"
#include "solver/multigrid/level.hpp"
#include "solver/multigrid/placement.hpp"

namespace diasolve::multigrid {

/// What one cycle on the host costs a rank, but for the planes that its levels exchange.
class CycleCost {
 public:
  CycleCost(const Level& finest, const Placement& placement);
  void charge(Account& account) const;

 private:
  const Placement& placement_;
  double flops_ = 0;
  double bytes_ = 0;
  double stored_bytes_ = 0;
};

}  // namespace diasolve::multigrid

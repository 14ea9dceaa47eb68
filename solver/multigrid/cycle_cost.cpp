#include "solver/multigrid/cycle_cost.hpp"

namespace diasolve::multigrid {

// A level takes four passes. Each is a triangular solve, and the middle two find a residual too.
CycleCost::CycleCost(const Level& finest, const Placement& placement) : placement_(placement) {
  constexpr double field_bytes = 4 * 14;    // b and x, read or written
  constexpr double weight_bytes = 4 * 3.5;  // two on each of three halved grids, down and up
  constexpr double double_bytes = 8 + 16;   // r and z
  for (const Level* level = &finest; level != nullptr; level = level->next()) {
    const Slab& slab = level->matrix().slab();
    const double points = static_cast<double>(slab.planes().size()) * slab.sides[0] * slab.sides[1];
    const auto matrix = static_cast<double>(level->matrix().lines().bytes());
    const auto factors = static_cast<double>(level->factors().lines().bytes());
    flops_ += points * (8 * static_cast<double>(level->matrix().slots().size()) + 12);
    bytes_ += points * (field_bytes + weight_bytes + (level == &finest ? double_bytes : 0)) +
              4 * factors + (level->factors().has_own_entries() ? 2 : 4) * matrix;
    stored_bytes_ += matrix + factors + 2 * sizeof(float) * points;
  }
}

void CycleCost::charge(Account& account) const {
  account.count_flops(flops_);
  account.host_pass(flops_, bytes_, stored_bytes_);
  account.sum();  // of r's size
  // Rows that are not in whole planes go to their plane's owner, and come back.
  const Exchange& strays = placement_.exchange();
  if (strays.sent() + strays.received() == 0) return;
  Messages messages = account.messages();
  for (int rank = 0; rank < placement_.slab().team.ranks; ++rank) {
    messages.send(rank, 8.0 * strays.sent_to(rank));
    messages.receive(rank, 8.0 * strays.received_from(rank));
  }
  for (int way = 0; way < 2; ++way) account.exchange(messages.delay());
}

}  // namespace diasolve::multigrid

#pragma once

#include "solver/multigrid/coarsening.hpp"
#include "solver/multigrid/gpu/storage.hpp"

namespace diasolve::multigrid {

/// Moves residuals down to the next level and corrections up from it, on a card, an axis at a
/// time. Collective.
class CardTransfer {
 public:
  /// `next` is the last coarsening's box, perhaps gathered onto fewer ranks.
  CardTransfer(const gpu::Link& link, std::span<const Coarsening> coarsenings, bool symmetric,
               const Slab& next);

  /// `residual` and `next_x` are fields, whose ghosts these fill as they need.
  void restrict_to(gpu::Entries next_b, gpu::Entries residual, Orientation orientation);
  void add_interpolated(gpu::Entries x, gpu::Entries next_x, Orientation orientation);

 private:
  struct Halving {
    int axis;
    Slab fine;
    Slab coarse;
    GridLines weights;  // of P, and then of R's transpose if that differs
    CardField result;   // unless it is the next level's own field
  };

  void launch(const char* kernel, const Halving& halving, bool by_restriction_weights, Index points,
              bool flag, gpu::Entries from, gpu::Entries to) const;

  gpu::Link link_;
  std::vector<Halving> halvings_;
  bool gathers_;
  Shuffle ghosts_before_z_;
  Shuffle down_;
  Shuffle up_;
};

}  // namespace diasolve::multigrid

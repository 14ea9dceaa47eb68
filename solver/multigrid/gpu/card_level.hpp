#pragma once

#include <memory>

#include "solver/multigrid/gpu/card_transfer.hpp"

namespace diasolve::multigrid {

/// One level of the V-cycle on a card, which owns the coarser ones. The host builds it as it does
/// its own, but the smoother is a polynomial, in which no point waits for another. Collective.
class CardLevel {
 public:
  /// Coarsens until a single point is left.
  CardLevel(const gpu::Link& link, GridOperator matrix);

  /// x is about `scale` times the inverse of the matrix times b. Neither needs ghosts, and x may be
  /// the level's own.
  void solve(Orientation orientation, gpu::Entries b, gpu::Entries x, double scale = 1);

  /// Fields that the caller may use for b and x.
  gpu::Entries b();
  gpu::Entries x() const { return x_; }

  const Slab& slab() const { return slab_; }
  Stencil stencil() const { return stencil_; }
  const CardLevel* next() const { return next_.get(); }

 private:
  /// As the kernel of that name. It fills u's ghosts first.
  void relax(Orientation orientation, double weight, gpu::Entries b, gpu::Entries u,
             gpu::Entries out, double scale = 1);

  gpu::Link link_;
  Slab slab_;
  Stencil stencil_;
  bool symmetric_;
  GridLines entries_;
  GridLines own_;  // the smoother's factor, the row's sum, and the column's if that differs
  std::optional<CardField> b_;
  CardField x_;
  CardField spare_;
  Shuffle ghosts_;
  std::optional<CardTransfer> transfer_;
  std::unique_ptr<CardLevel> next_;
};

}  // namespace diasolve::multigrid

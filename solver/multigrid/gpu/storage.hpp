#pragma once

#include "solver/multigrid/gpu/shuffle.hpp"
#include "solver/multigrid/points.hpp"

// A slab's numbers on a card, as devices/gpu/kernels/grid.cl reads them.
namespace diasolve::multigrid {

/// A double at each of this rank's points, and in a ghost plane on either side. They start as 0.
class CardField {
 public:
  CardField() = default;
  CardField(const gpu::Link& link, const Slab& slab);

  operator gpu::Entries() const { return {.vector = values_.handle(), .start = start_}; }

 private:
  Index start_ = 0;
  gpu::Buffer<double> values_;
};

/// Collective. Brings a field on `to` the `wanted` planes of one on `from`. A field that is both
/// `stays`, and keeps its own planes.
Shuffle plane_shuffle(const gpu::Link& link, const Slab& from, const Slab& to, RowRange wanted,
                      bool stays);
inline Shuffle ghost_shuffle(const gpu::Link& link, const Slab& slab) {
  return plane_shuffle(link, slab, slab, slab.window_of(slab.team.rank, 1), true);
}

/// Some float coefficients for each point, with a rim of one ghost. Lines that share memory on the
/// host share it here, so constant coefficients stay in the card's cache.
class GridLines {
 public:
  /// Gives an array of line (y, z). Lines with the same first array are alike in all.
  using Source = std::function<const float*(Index y, Index z, int array)>;

  GridLines() = default;
  GridLines(const gpu::Link& link, const Slab& slab, Index width, int arrays, const Source& source);

  gpu::Handle table() const { return table_.handle(); }
  gpu::Handle pool() const { return pool_.handle(); }
  int arrays() const { return arrays_; }

 private:
  int arrays_ = 0;
  gpu::Buffer<Index> table_;
  gpu::Buffer<float> pool_;
};

}  // namespace diasolve::multigrid

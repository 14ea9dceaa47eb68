#pragma once

#include "devices/host/large_vector.hpp"
#include "solver/multigrid/slab.hpp"
#include "spmv/grid.hpp"

namespace diasolve::multigrid {

/// A value at each point of some planes. A rim of ghosts surrounds each plane, so that a stencil
/// needs no tests; beyond that lies padding, which kernels may fill with any finite numbers.
class Field {
 public:
  Field() = default;
  Field(const Slab& slab, RowRange planes);

  /// The point at x = 0, y = 0.
  float* plane(Index z) { return storage(z) + origin_; }
  const float* plane(Index z) const { return storage(z) + origin_; }
  float* line(Index y, Index z) { return plane(z) + y * pitch_; }
  const float* line(Index y, Index z) const { return plane(z) + y * pitch_; }

  std::ptrdiff_t distance(const Step& step) const {
    return step[0] + step[1] * pitch_ + step[2] * stride_;
  }

  /// Copies the points at each periodic side into the ghosts of the other.
  void wrap(Index z);
  /// Sets the ghost lines to zero again.
  void unwrap(Index z);
  void clear() { std::fill(values_.begin(), values_.end(), 0.0F); }
  /// `from` may be this field.
  void fetch(const PlaneRoutes& routes, const Field& from);

 private:
  float* storage(Index z) { return values_.data() + (z - first_) * stride_; }
  const float* storage(Index z) const { return values_.data() + (z - first_) * stride_; }

  Index width_ = 0;
  Index lines_ = 0;
  std::array<bool, 3> periodic_{};
  Index first_ = 0;
  std::ptrdiff_t pitch_ = 0;
  std::ptrdiff_t origin_ = 0;
  std::ptrdiff_t stride_ = 0;
  host::LargeVector<float> values_;
};

/// For this rank's planes and a ghost plane on either side.
inline Field field_with_ghosts(const Slab& slab) {
  const auto [first, last] = slab.planes();
  return {slab, {first - 1, last + 1}};
}

/// Fills the ghost planes of such a field.
inline PlaneRoutes ghost_routes(const Slab& slab) {
  return PlaneRoutes(slab, [&](int rank) { return slab.window_of(rank, 1); }).in_place();
}

}  // namespace diasolve::multigrid

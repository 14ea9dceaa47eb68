#include "solver/multigrid/field.hpp"

namespace diasolve::multigrid {

Field::Field(const Slab& slab, RowRange planes)
    : width_(slab.sides[0]),
      lines_(slab.sides[1]),
      periodic_(slab.periodic),
      first_(planes.first),
      pitch_(slab.pitch()) {
  // Interpolation onto a periodic side of two reads the one coarse point from both directions.
  if (width_ == 1) periodic_[0] = true;
  const std::ptrdiff_t rim = lines_ > 1 ? pitch_ : 0;
  origin_ = most_lanes + rim;
  // Restriction along x reads up to two vectors beyond a line.
  stride_ = origin_ + lines_ * pitch_ + rim + std::ptrdiff_t{2} * most_lanes;
  values_.resize(stride_ * planes.size());
}

void Field::wrap(Index z) {
  for (Index y = 0; periodic_[0] && y < lines_; ++y) {
    float* values = line(y, z);
    values[-1] = values[width_ - 1];
    values[width_] = values[0];
  }
  if (!periodic_[1]) return;
  std::copy_n(line(lines_ - 1, z) - 1, width_ + 2, line(-1, z) - 1);
  std::copy_n(line(0, z) - 1, width_ + 2, line(lines_, z) - 1);
}

void Field::unwrap(Index z) {
  if (!periodic_[1]) return;
  std::fill_n(line(-1, z) - 1, width_ + 2, 0.0F);
  std::fill_n(line(lines_, z) - 1, width_ + 2, 0.0F);
}

void Field::fetch(const PlaneRoutes& routes, const Field& from) {
  routes.run(
      stride_, [&](Index z) { return from.storage(z); }, [&](Index z) { return storage(z); });
}

}  // namespace diasolve::multigrid

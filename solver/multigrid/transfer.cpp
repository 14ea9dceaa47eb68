#include "solver/multigrid/transfer.hpp"

namespace diasolve::multigrid {
namespace {

/// Restriction uses R, and in the transposed cycle P.
Orientation for_restriction(Orientation cycle) {
  return cycle == Orientation::plain ? Orientation::transposed : Orientation::plain;
}

/// One coarse line, from the lines `distance` floats before and after the fine line at (y, z).
void restrict_lines(const Coarsening& coarsening, Index y, Index z, Orientation orientation,
                    const float* fine, std::ptrdiff_t distance, float* coarse) {
  const Index dy = coarsening.axis() == 1 ? 1 : 0;
  const Index dz = 1 - dy;
  const Orientation weights = for_restriction(orientation);
  const std::array<Product, 2> products{
      {{coarsening.weights(y - dy, z - dz, weights).after, fine - distance},
       {coarsening.weights(y + dy, z + dz, weights).before, fine + distance}}};
  const Slab& slab = coarsening.fine();
  slab.team.kernels->add_products(fine, products, coarse, slab.sides[0]);
}

/// The fine line at (y, z), from the coarse line at or before it and that `distance` floats on.
void interpolate_lines(const Coarsening& coarsening, Index y, Index z, Orientation orientation,
                       const float* coarse, std::ptrdiff_t distance, bool adds, float* fine) {
  const Slab& slab = coarsening.fine();
  const float* base = adds ? fine : nullptr;
  if ((coarsening.axis() == 1 ? y : z) % 2 == 0) {
    return slab.team.kernels->add_line(base, coarse, fine, slab.sides[0]);
  }
  const auto [before, after] = coarsening.weights(y, z, orientation);
  const std::array<Product, 2> products{{{before, coarse}, {after, coarse + distance}}};
  slab.team.kernels->add_products(base, products, fine, slab.sides[0]);
}

/// The distance to the next coarse line or plane. On a side of one, there is none but the same.
std::ptrdiff_t next_along(const Coarsening& coarsening, std::ptrdiff_t distance) {
  return coarsening.coarse().sides[coarsening.axis()] > 1 ? distance : 0;
}

void restrict_within(const Coarsening& coarsening, Index z, Orientation orientation,
                     const float* fine, float* coarse) {
  const Slab& slab = coarsening.coarse();
  const std::ptrdiff_t pitch = coarsening.fine().pitch();
  for (Index y = 0; y < slab.sides[1]; ++y, coarse += slab.pitch()) {
    if (coarsening.axis() == 1) {
      restrict_lines(coarsening, 2 * y, z, orientation, fine + 2 * pitch * y, pitch, coarse);
    } else {
      slab.team.kernels->restrict_line(fine + y * pitch,
                                       coarsening.weights(y, z, for_restriction(orientation)),
                                       coarse, slab.sides[0]);
    }
  }
}

void interpolate_within(const Coarsening& coarsening, Index z, Orientation orientation,
                        const float* coarse, bool adds, float* fine) {
  const Slab& slab = coarsening.fine();
  const std::ptrdiff_t pitch = coarsening.coarse().pitch();
  for (Index y = 0; y < slab.sides[1]; ++y, fine += slab.pitch()) {
    if (coarsening.axis() == 1) {
      interpolate_lines(coarsening, y, z, orientation, coarse + y / 2 * pitch,
                        next_along(coarsening, pitch), adds, fine);
    } else {
      slab.team.kernels->interpolate_line(adds ? fine : nullptr, coarse + y * pitch,
                                          coarsening.weights(y, z, orientation), fine,
                                          slab.sides[0]);
    }
  }
}

}  // namespace

Transfer::Transfer(std::vector<Coarsening> coarsenings, const Slab& next, std::size_t blocks)
    : within_(std::move(coarsenings)),
      coarse_(within_.back().coarse()),
      gathers_(next.cuts != coarse_.cuts),
      scratch_(blocks) {
  if (within_.back().axis() == 2) {
    across_ = std::move(within_.back());
    within_.pop_back();
    before_across_ = field_with_ghosts(across_->fine());
    ghosts_before_across_ = ghost_routes(across_->fine());
  }
  for (std::vector<Field>& planes : scratch_) {
    for (const Coarsening& coarsening : within_)
      planes.emplace_back(coarsening.fine(), RowRange{0, 1});
    if (!within_.empty()) planes.emplace_back(within_.back().coarse(), RowRange{0, 1});
  }
  up_ = PlaneRoutes(next, [&](int rank) {
    const RowRange planes = fine().planes_of(rank);
    return across_ && planes.size() > 0 ? RowRange{planes.first / 2, planes.last / 2 + 1} : planes;
  });
  if (gathers_) {
    ungathered_ = field_with_ghosts(coarse_);
    down_ = PlaneRoutes(coarse_, [&](int rank) { return next.planes_of(rank); });
  } else {
    up_.in_place();
  }
}

void Transfer::restrict_plane(int block, Index z, Orientation orientation,
                              const std::function<void(float*)>& write, Field& next_b) {
  std::vector<Field>& planes = scratch_[block];
  float* last = (across_ ? before_across_ : gathers_ ? ungathered_ : next_b).plane(z);
  const auto before = [&](std::size_t step) {
    return step < within_.size() ? planes[step].plane(0) : last;
  };
  write(before(0));
  for (std::size_t step = 0; step < within_.size(); ++step) {
    planes[step].wrap(0);
    restrict_within(within_[step], z, orientation, before(step), before(step + 1));
  }
}

void Transfer::restrict_across(Index z, Orientation orientation, Field& coarse) const {
  for (Index y = 0; y < coarse_.sides[1]; ++y) {
    restrict_lines(*across_, y, 2 * z, orientation, before_across_.line(y, 2 * z),
                   before_across_.distance({0, 0, 1}), coarse.line(y, z));
  }
}

void Transfer::finish_restriction(Orientation orientation, Field& next_b) {
  if (across_) {
    before_across_.fetch(ghosts_before_across_, before_across_);
    for_each_block(coarse_.blocks(), [&](int, RowRange planes) {
      for (Index z = planes.first; z < planes.last; ++z) {
        restrict_across(z, orientation, gathers_ ? ungathered_ : next_b);
      }
    });
  }
  if (gathers_) next_b.fetch(down_, ungathered_);
}

void Transfer::fetch_correction(Field& next_x) {
  (gathers_ ? ungathered_ : next_x).fetch(up_, next_x);
}

void Transfer::interpolate_across(Index z, Orientation orientation, const Field& coarse, bool adds,
                                  float* fine) const {
  const std::ptrdiff_t distance = next_along(*across_, coarse.distance({0, 0, 1}));
  for (Index y = 0; y < coarse_.sides[1]; ++y, fine += coarse_.pitch()) {
    interpolate_lines(*across_, y, z, orientation, coarse.line(y, z / 2), distance, adds, fine);
  }
}

void Transfer::add_interpolated(int block, Index z, Orientation orientation, const Field& next_x,
                                Field& x) {
  const Field& coarse = gathers_ ? ungathered_ : next_x;
  if (within_.empty()) return interpolate_across(z, orientation, coarse, true, x.plane(z));
  std::vector<Field>& planes = scratch_[block];
  if (across_) {
    interpolate_across(z, orientation, coarse, false, planes.back().plane(0));
  } else {
    std::copy_n(coarse.plane(z), coarse_.sides[1] * coarse_.pitch(), planes.back().plane(0));
  }
  for (std::size_t step = within_.size(); step-- > 0;) {
    planes[step + 1].wrap(0);
    interpolate_within(within_[step], z, orientation, planes[step + 1].plane(0), step == 0,
                       step == 0 ? x.plane(z) : planes[step].plane(0));
  }
}

}  // namespace diasolve::multigrid

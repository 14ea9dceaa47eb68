#include "solver/multigrid/level.hpp"

#include "solver/multigrid/galerkin.hpp"
#include "solver/multigrid/strength.hpp"

namespace diasolve::multigrid {
namespace {

/// Whether a plane's residual needs no plane of another block.
bool is_inner(RowRange block, Index z) { return z > block.first && z < block.last - 1; }

void for_each_edge(const std::vector<RowRange>& blocks, const Level::PlaneHook& work) {
  for_each_block(blocks, [&](int block, RowRange planes) {
    work(block, planes.first);
    if (planes.size() > 1) work(block, planes.last - 1);
  });
}

}  // namespace

Level::Level(GridOperator matrix) : matrix_(std::move(matrix)), blocks_(matrix_.slab().blocks()) {
  std::vector<Coarsening> coarsenings;
  std::optional<GridOperator> coarse;
  for (const int axis : axes_to_coarsen(matrix_)) {
    const GridOperator& fine = coarse ? *coarse : matrix_;
    coarse = galerkin_product(fine, coarsenings.emplace_back(fine, axis));
  }
  // The rest is allocated only now that the half-coarsened matrices are gone.
  if (coarse) {
    const Slab gathered = coarse->slab().balanced();
    if (gathered.cuts != coarse->slab().cuts) coarse->move_to(gathered);
    next_ = std::make_unique<Level>(std::move(*coarse));
    transfer_.emplace(std::move(coarsenings), gathered, blocks_.size());
  }
  factors_.emplace(matrix_, blocks_);
  b_ = field_with_ghosts(matrix_.slab());
  x_ = field_with_ghosts(matrix_.slab());
  ghosts_ = ghost_routes(matrix_.slab());
}

const Smoother& Level::smoother_for(Orientation orientation) {
  if (matrix_.symmetric()) orientation = Orientation::plain;
  std::optional<Smoother>& smoother = smoothers_[static_cast<int>(orientation)];
  if (!smoother) smoother.emplace(matrix_, *factors_, orientation, x_);
  return *smoother;
}

void Level::start(Orientation orientation, const PlaneHook& fill) {
  const Smoother& smoother = smoother_for(orientation);
  for_each_block(blocks_, [&](int block, RowRange planes) {
    for (Index z = planes.first; z < planes.last; ++z) {
      fill(block, z);
      smoother.forward(planes, z, b_, x_);
    }
  });
}

void Level::restrict_residual(Orientation orientation) {
  const Smoother& smoother = smoother_for(orientation);
  const auto pass_down = [&](int block, Index z) {
    transfer_->restrict_plane(
        block, z, orientation, [&](float* r) { smoother.residual(z, b_, x_, r); }, next_->b_);
  };
  for_each_block(blocks_, [&](int block, RowRange planes) {
    for (Index z = planes.last - 1; z >= planes.first; --z) {
      smoother.backward(planes, z, x_);
      x_.wrap(z);
      if (is_inner(planes, z + 1)) pass_down(block, z + 1);
    }
  });
  x_.fetch(ghosts_, x_);
  for_each_edge(blocks_, pass_down);
  transfer_->finish_restriction(orientation, next_->b_);
}

void Level::correct(Orientation orientation, const PlaneHook& take) {
  const Smoother& smoother = smoother_for(orientation);
  const auto interpolate = [&](int block, Index z) {
    if (!next_) return;
    transfer_->add_interpolated(block, z, orientation, next_->x_, x_);
    x_.wrap(z);
  };
  for_each_edge(blocks_, interpolate);
  x_.fetch(ghosts_, x_);
  for_each_block(blocks_, [&](int block, RowRange planes) {
    for (Index z = planes.first; z < planes.last; ++z) {
      if (is_inner(planes, z + 1)) interpolate(block, z + 1);
      smoother.residual(z, b_, x_, b_.plane(z));
      smoother.forward(planes, z, b_, b_);
    }
  });
  for_each_block(blocks_, [&](int block, RowRange planes) {
    for (Index z = planes.last - 1; z >= planes.first; --z) {
      smoother.backward(planes, z, b_);
      take(block, z);
    }
  });
}

void Level::solve(Orientation orientation) {
  const Slab& slab = matrix_.slab();
  const auto plane_floats = static_cast<Index>(slab.sides[1] * slab.pitch());
  start(orientation, [](int, Index) {});
  finish(orientation, [&](int, Index z) {
    slab.team.kernels->add_line(x_.plane(z), b_.plane(z), x_.plane(z), plane_floats);
  });
}

void Level::finish(Orientation orientation, const PlaneHook& take) {
  if (next_) {
    restrict_residual(orientation);
    next_->solve(orientation);
    transfer_->fetch_correction(next_->x_);
  }
  correct(orientation, take);
}

void Level::clear() {
  b_.clear();
  x_.clear();
}

}  // namespace diasolve::multigrid

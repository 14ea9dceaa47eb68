#include "solver/multigrid/smoother.hpp"

namespace diasolve::multigrid {

Smoother::Smoother(const GridOperator& matrix, const IncompleteFactors& factors,
                   Orientation orientation, const Field& layout)
    : matrix_(matrix),
      kernels_(*matrix.slab().team.kernels),
      inverse_pivots_(factors.inverse_pivots()),
      sums_(matrix.row_sums()) {
  for (const int slot : matrix.slots()) {
    terms_.push_back({matrix.entries(slot, orientation), layout.distance(step_of(slot))});
  }
  for (Half* half : {&lower_, &upper_}) {
    const int direction = half == &lower_ ? -1 : 1;
    half->along_line = factors.entries(matrix, centre_slot + direction, orientation);
    for (int distance = 2; distance <= centre_slot; ++distance) {
      const int slot = centre_slot + direction * distance;
      if (!holds(matrix.stencil(), slot)) continue;
      half->terms.push_back(
          {factors.entries(matrix, slot, orientation), layout.distance(step_of(slot))});
      if (step_of(slot)[2] == 0) ++half->within_plane;
    }
  }
  if (orientation == Orientation::transposed) {
    column_sums_ = matrix.column_sums();
    sums_ = column_sums_.array(0);
  }
}

Plane Smoother::plane(Index z) const {
  const Slab& slab = matrix_.slab();
  const Index first = matrix_.lines().number(0, z);
  const Index lookahead =
      slab.sides[1] > 1 ? Lines::ghosts : matrix_.lines().number(0, z + 1) - first;
  return {first, slab.sides[1], slab.sides[0], slab.pitch(), lookahead};
}

Triangle Smoother::triangle(const Half& half, bool starts_block) const {
  const std::size_t terms = starts_block ? half.within_plane : half.terms.size();
  return {inverse_pivots_, half.along_line, std::span(half.terms).first(terms)};
}

void Smoother::forward(RowRange block, Index z, const Field& b, Field& x) const {
  x.unwrap(z);
  kernels_.forward(triangle(lower_, z == block.first), plane(z), b.plane(z), x.plane(z));
}

void Smoother::backward(RowRange block, Index z, Field& x) const {
  kernels_.backward(triangle(upper_, z == block.last - 1), plane(z), x.plane(z));
}

void Smoother::residual(Index z, const Field& b, const Field& x, float* r) const {
  kernels_.residual(terms_, sums_, plane(z), b.plane(z), x.plane(z), r);
}

}  // namespace diasolve::multigrid

#pragma once

#include "solver/multigrid/grid_operator.hpp"
#include "solver/multigrid/kernels.hpp"

namespace diasolve::multigrid {

/// Halves one axis: points with even coordinates stay, and each of the others is interpolated from
/// the two beside it, by how hard the matrix ties it to their sides. A level is coarsened by up to
/// three of these in turn.
class Coarsening {
 public:
  Coarsening(const GridOperator& fine, int axis);

  int axis() const { return axis_; }
  const Slab& fine() const { return fine_; }
  const Slab& coarse() const { return coarse_; }

  /// The weights of a line of fine points: along x, one pair for each coarse point. With
  /// Orientation::transposed they are those of R's transpose, and otherwise of P.
  Weights<const float*> weights(Index y, Index z, Orientation orientation) const {
    const float* first = weights_.array(0).on(weights_.number(y, z));
    const std::ptrdiff_t pitch = weights_.slab().pitch();
    if (orientation == Orientation::transposed) first += (weights_.arrays() - 2) * pitch;
    return {first, first + pitch};
  }

  /// Whether the points at a coordinate exist and are interpolated.
  bool is_fine(Index coordinate) const {
    if (coordinate >= 0 && coordinate < fine_.sides[axis_]) return coordinate % 2 == 1;
    return fine_.periodic[axis_] && fine_.wrapped(axis_, coordinate) % 2 == 1;
  }

 private:
  void weigh_planes(const GridOperator& fine, RowRange planes);
  void keep_odd_points(const float* all, float* kept, const Lines::Writer& writer,
                       float* spare) const;

  int axis_;
  Slab fine_;
  Slab coarse_;
  Lines weights_;
};

}  // namespace diasolve::multigrid

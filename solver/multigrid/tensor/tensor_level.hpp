#pragma once

#include "devices/tensor/kernels/formula.hpp"
#include "solver/multigrid/grid_operator.hpp"
#include "solver/system/operators.hpp"

namespace diasolve::multigrid {

/// What all parts of one cycle run on.
struct Workplace {
  MPI_Comm comm;
  DeviceChoice choice;
  std::shared_ptr<tensor::Card> card;
  MultiplyTotals totals;  // nobody reads them: the cost goes to the request's `resident_cost`

  Vector zeros(Index rows) const { return tensor::zeros_on(card, rows); }
  Vector copy_of(std::span<const double> values) const;
};

/// A matrix of the cycle, on the cards of all ranks. Collective.
class CardMatrix {
 public:
  CardMatrix(Workplace& place, const RowBlock& rows, const Share& columns);

  /// `steps` makes y from the product, in the same launch where there is room.
  void multiply(const Vector& x, Vector& y, const tensor::Finish::Steps& steps);
  /// y = A x, which is taken to be of this size.
  void multiply(const Vector& x, Vector& y, double size);

 private:
  const Workplace& place_;
  System system_;
  DeviceOperator operator_;
};

/// One level of the V-cycle on a device of the tensor language, which owns the coarser ones. It is
/// the GPU's cycle, with every part as a sparse multiply. Collective.
class TensorLevel {
 public:
  /// Coarsens until a single point is left.
  TensorLevel(Workplace& place, const GridOperator& matrix, Orientation orientation);

  /// x is about `scale` times the inverse of the matrix times b. `size` is log2 of b's norm, near
  /// which all vectors of the cycle are taken to lie, as the matrix's entries are near 1.
  void solve(const Vector& b, Vector& x, double size, double scale = 1);

  const Slab& slab() const { return slab_; }
  Stencil stencil() const { return stencil_; }
  const TensorLevel* next() const { return next_.get(); }

 private:
  /// From a box to a coarser one, or to the same on fewer ranks.
  struct Stage {
    std::unique_ptr<CardMatrix> down;
    std::unique_ptr<CardMatrix> up;
    Vector coarse;
  };

  void take_jacobi_factors(const GridOperator& matrix);
  void add_stage(const RowBlock& down, const RowBlock& up);
  void relax_from_zero(double weight, const Vector& b, Vector& x, double size, double scale);
  /// x = scale (u + weight D (b - A u)).
  void relax(double weight, const Vector& b, const Vector& u, Vector& x, double size, double scale);
  void find_residual(const Vector& b, const Vector& u, Vector& residual, double size);

  Workplace& place_;
  Slab slab_;
  Stencil stencil_;
  bool symmetric_;
  CardMatrix matrix_;
  Vector factors_;                // D
  std::optional<Vector> in_use_;  // 0 at the points whose rows are empty, if there are any
  Vector u_;
  Vector spare_;
  Vector next_x_;
  std::vector<Stage> stages_;
  std::unique_ptr<TensorLevel> next_;
};

}  // namespace diasolve::multigrid

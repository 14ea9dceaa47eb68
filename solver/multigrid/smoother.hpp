#pragma once

#include "solver/multigrid/factors.hpp"
#include "solver/multigrid/field.hpp"
#include "solver/multigrid/kernels.hpp"

namespace diasolve::multigrid {

/// The passes of a level over one plane, with the matrix or with its transpose.
class Smoother {
 public:
  /// Points into the matrix and the factors. `layout` is any field of the level.
  Smoother(const GridOperator& matrix, const IncompleteFactors& factors, Orientation orientation,
           const Field& layout);

  /// Solves (D + L) x = b, for a block's planes in ascending order. They may be the same field.
  void forward(RowRange block, Index z, const Field& b, Field& x) const;
  /// Finishes the solve in place, for the planes in descending order.
  void backward(RowRange block, Index z, Field& x) const;
  /// r = b - A x. The planes of x around `z` must have their ghosts.
  void residual(Index z, const Field& b, const Field& x, float* r) const;

 private:
  struct Half {
    Diagonal along_line;
    std::vector<Term> terms;  // those within the plane first
    std::size_t within_plane = 0;
  };

  Plane plane(Index z) const;
  Triangle triangle(const Half& half, bool starts_block) const;

  const GridOperator& matrix_;
  const Kernels& kernels_;
  Diagonal inverse_pivots_;
  Half lower_;
  Half upper_;
  std::vector<Term> terms_;
  Lines column_sums_;
  Diagonal sums_;
};

}  // namespace diasolve::multigrid

#pragma once

#include <string>

#include "solver/multigrid/smoother.hpp"
#include "solver/multigrid/transfer.hpp"

namespace diasolve::multigrid {

/// One level of the V-cycle, which owns the coarser ones. It smooths once on the way down and once
/// on the way up. Every call is collective.
class Level {
 public:
  /// Is told of a plane by the thread that works on it.
  using PlaneHook = std::function<void(int block, Index z)>;

  /// Coarsens until a single point is left.
  explicit Level(GridOperator matrix);

  /// Has `fill` write each plane of b just before it is needed, and starts x from it.
  void start(Orientation orientation, const PlaneHook& fill);
  /// Finishes the cycle. `take` is called for each plane as soon as x + b solves it.
  void finish(Orientation orientation, const PlaneHook& take);
  /// Wipes out what a start with numbers that are not finite has left.
  void clear();

  Field& b() { return b_; }
  const Field& x() const { return x_; }
  const GridOperator& matrix() const { return matrix_; }
  const IncompleteFactors& factors() const { return *factors_; }
  std::size_t blocks() const { return blocks_.size(); }
  const Level* next() const { return next_.get(); }

 private:
  const Smoother& smoother_for(Orientation orientation);
  void restrict_residual(Orientation orientation);
  void solve(Orientation orientation);
  void correct(Orientation orientation, const PlaneHook& take);

  GridOperator matrix_;
  std::vector<RowRange> blocks_;
  std::optional<IncompleteFactors> factors_;
  std::array<std::optional<Smoother>, 2> smoothers_;  // by orientation
  Field b_;
  Field x_;
  PlaneRoutes ghosts_;
  std::optional<Transfer> transfer_;
  std::unique_ptr<Level> next_;
};

}  // namespace diasolve::multigrid

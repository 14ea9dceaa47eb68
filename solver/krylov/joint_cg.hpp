#pragma once

#include "solver/system/panel_operator.hpp"

namespace diasolve {

/// Up to eight solves by Cg's one-sweep loop, in step, so that they share each pass over the
/// matrix. It goes by the recurrences alone, and so can call nothing converged: each x is a guess
/// for a checked solve. Collective.
class JointCg {
 public:
  /// `factors` are M⁻¹, by row. `sign` is that of the definite matrix.
  JointCg(Operators& operators, std::vector<double> factors, double sign);

  /// A column steps for as long as its |r| is between these.
  struct Bounds {
    double target = 0;
    double divergence = 0;
  };
  void add_column(std::span<const double> x, std::span<const double> r, Bounds bounds);
  /// Once all columns are there. It or `exchange` comes before the first step.
  void start();
  void step();

  Index columns() const { return columns_; }
  bool is_live(Index column) const;
  Index live_columns() const;
  double residual(Index column) const;
  bool has_broken_down(Index column) const { return broken_[column]; }
  /// Zeros for a column that has broken down.
  void copy_x(Index column, std::span<double> into) const { x_.copy_column(column, into); }

  /// All but x. What is being saved goes into `room`, which must stay until the save returns.
  void exchange(StateArchive& archive, VectorBlock& room);

 private:
  void sweep(const PanelRow& alpha, const PanelRow& beta);

  PanelOperator a_;
  std::vector<double> factors_;
  double sign_;
  Panel x_, r_, p_, q_;
  Index columns_ = 0;
  std::array<Bounds, panel_width> bounds_{};
  std::array<bool, panel_width> broken_{};
  PanelCgSums sums_;
};

}  // namespace diasolve

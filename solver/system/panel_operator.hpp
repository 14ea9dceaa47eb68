#pragma once

#include "devices/host/panel.hpp"
#include "solver/system/operators.hpp"

namespace diasolve {

/// This rank's rows of eight vectors.
class Panel {
 public:
  /// Zeros. Panels that are used together differ in `number`.
  Panel(Index rows, std::size_t number) : room_(std::size_t{panel_width} * rows, number) {}

  double* data() const { return room_.values().data(); }
  void set_column(Index column, std::span<const double> rows);
  void copy_column(Index column, std::span<double> rows) const;

 private:
  LazyZeros room_;
};

/// A System's multiply of a panel, on the host. Its work counts as the fast operator's. Collective.
class PanelOperator {
 public:
  /// Whether the device and its options allow this.
  static bool is_possible(Operators& operators);

  enum class Use { multiply, cg };
  /// Whether a panel of so many columns should take less time than they would one by one.
  static bool pays(Operators& operators, Index columns, Use use);

  explicit PanelOperator(Operators& operators);

  Index rows() const { return operators_.system().rows().size(); }
  // Each counts as `columns` multiplies.
  void multiply(const Panel& x, Panel& y, Index columns);
  PanelCgSums take(const PanelStep& step, Index columns);

 private:
  template <class OwnPart>
  void overlap(const double* x, double* y, Index columns, OwnPart own_part);

  Operators& operators_;
  std::unique_ptr<PanelKernel> kernel_;
  Halo halo_;  // of a panel, seen as one long vector
  std::optional<std::vector<RowRange>> border_;
};

}  // namespace diasolve

#pragma once

#include <array>
#include <memory>
#include <span>

#include "devices/device.hpp"
#include "spmv/block_view.hpp"

// A panel is eight vectors, stored row by row. A multiply reads each entry of the matrix once for
// them all, and one cache line of the panel with it.

namespace diasolve {

constexpr Index panel_width = 8;
using PanelRow = std::array<double, panel_width>;

/// x += alpha p;  r -= alpha q;  p = D r + beta p;  q = A p, for each column of the panels.
struct PanelStep {
  PanelRow alpha{};
  PanelRow beta{};
  const double* factors = nullptr;  // D, by row
  double* x = nullptr;
  double* r = nullptr;
  double* p = nullptr;
  double* q = nullptr;
};

/// CgSums, for each column.
struct PanelCgSums {
  PanelRow rr{};
  PanelRow rz{};
  PanelRow pq{};
  PanelRow zq{};
  PanelRow qq{};
};

/// The host's multiply of a panel.
class PanelKernel {
 public:
  /// The work of one step, around its multiply.
  class StepWork : public SweepWork {
   public:
    /// Over this rank's rows, once the sweep is done.
    virtual PanelCgSums sums() const = 0;
  };

  /// The matrix's arrays must stay.
  static std::unique_ptr<PanelKernel> make(const BlockView& matrix, const KernelRequest& request);
  virtual ~PanelKernel() = default;

  /// y = A x.
  virtual void multiply(const double* x, double* y) const = 0;
  /// y += B x in these rows, for another matrix B.
  virtual void add_product(const CsrView& other, std::span<const Index> rows, const double* x,
                           double* y) const = 0;

  virtual std::unique_ptr<StepWork> work_for(const PanelStep& step) const = 0;
  /// q = A p for a square A, with `work` around each range of rows.
  virtual void sweep(const PanelStep& step, SweepWork& work) const = 0;
};

}  // namespace diasolve

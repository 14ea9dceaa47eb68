#include <fmt/core.h>

#include "devices/host/kernels.hpp"
#include "spmv/merge_path.hpp"

namespace diasolve::host {
namespace {

/// One thread's stretch of the merge path. It owns the rows whose ends it reaches.
struct Stretch {
  MergePoint start;
  MergePoint end;
  bool joins_midway = false;       // it owns a row that earlier threads began
  std::vector<Footprint> stripes;  // the rows that are all its own
  double carry = 0;                // its part of the row in which it stops
};

class MergeKernel final : public Kernel {
 public:
  MergeKernel(const CsrView& matrix, Plan plan, const Execution& execution)
      : matrix_(matrix), plan_(std::move(plan)), execution_(execution) {
    plan_.storage = fmt::format("the assembled rows, not copied; {}", execution.instructions.name);
    for (int thread = 0; thread < execution.threads; ++thread) add_stretch(thread);
  }

  const Plan& plan() const override { return plan_; }

  void multiply(std::span<const double> x, std::span<double> y) override {
    for_each_thread(execution_.threads, [&](int thread) {
      for (const Footprint& stripe : stretches_[thread].stripes) {
        execution_.instructions.multiply_rows(matrix_, stripe.rows, x.data(), y.data());
      }
      sum_split_rows(stretches_[thread], x, y);
    });
    for (int thread = 0; thread < execution_.threads; ++thread) fix_up(thread, y);
  }

  void sweep(std::span<const double> x, std::span<double> y, SweepWork& work) override {
    SweepFront front(footprints_, work);
    for_each_thread(execution_.threads, [&](int thread) {
      for (const Footprint& stripe : stretches_[thread].stripes) {
        front.reach(thread, stripe);
        execution_.instructions.multiply_rows(matrix_, stripe.rows, x.data(), y.data());
        work.after(thread, stripe.rows);
      }
      front.reach(thread, footprints_[thread]);
      sum_split_rows(stretches_[thread], x, y);
    });
    for (int thread = 0; thread < execution_.threads; ++thread) {
      const Stretch& stretch = stretches_[thread];
      fix_up(thread, y);
      if (stretch.joins_midway) work.after(thread, {stretch.start.row, stretch.start.row + 1});
    }
  }

  void refresh(const CsrView& matrix) override { matrix_ = matrix; }

 private:
  void add_stretch(int thread) {
    Stretch stretch{.start = merge_path_start(matrix_, thread, execution_.threads),
                    .end = merge_path_start(matrix_, thread + 1, execution_.threads)};
    const RowRange own{stretch.start.row, stretch.end.row};
    stretch.joins_midway = own.size() > 0 && stretch.start.entry > matrix_.row_starts[own.first];
    const RowRange whole{own.first + (stretch.joins_midway ? 1 : 0), own.last};
    for (const RowRange rows : cut_stripes(matrix_, whole, 1)) {
      stretch.stripes.push_back({rows, columns_read(matrix_, rows)});
    }
    const RowRange touched{own.first, own.last < matrix_.rows ? own.last + 1 : own.last};
    footprints_.push_back({own, columns_read(matrix_, touched)});
    stretches_.push_back(std::move(stretch));
  }

  void sum_split_rows(Stretch& stretch, std::span<const double> x, std::span<double> y) const {
    const auto sum = [&](Index first, Index last) {
      return execution_.instructions.sum_entries(matrix_, first, last, x.data());
    };
    const auto [row, entry] = stretch.start;
    if (stretch.joins_midway) y[row] = sum(entry, matrix_.row_starts[row + 1]);
    stretch.carry = sum(std::max(entry, matrix_.row_starts[stretch.end.row]), stretch.end.entry);
  }

  /// Adds earlier threads' carries to the row that this thread joined midway.
  void fix_up(int thread, std::span<double> y) const {
    if (!stretches_[thread].joins_midway) return;
    const Index row = stretches_[thread].start.row;
    while (--thread >= 0 && stretches_[thread].end.row == row) y[row] += stretches_[thread].carry;
  }

  CsrView matrix_;
  Plan plan_;
  Execution execution_;
  std::vector<Stretch> stretches_;
  std::vector<Footprint> footprints_;
};

}  // namespace

std::unique_ptr<Kernel> make_merge_kernel(const CsrView& matrix, Plan plan,
                                          const Execution& execution) {
  return std::make_unique<MergeKernel>(matrix, std::move(plan), execution);
}

}  // namespace diasolve::host

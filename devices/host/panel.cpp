#include "devices/host/panel.hpp"

#include <algorithm>

#include "devices/host/kernels.hpp"

namespace diasolve {
namespace {

/// Few enough that their rows of four panels stay in a core's own cache.
constexpr Index panel_stripe_rows = 128;

RowRange columns_within(const BlockView& matrix, RowRange rows) {
  RowRange reads;
  if (matrix.diagonals) {
    matrix.for_each_run(rows, [&](RowRange run, std::span<const Strand> strands) {
      if (strands.empty()) return;
      reads = hull(reads, {run.first + strands.front().offset, run.last + strands.back().offset});
    });
    return reads;
  }
  return host::columns_read(matrix.csr, rows);
}

class HostStepWork final : public PanelKernel::StepWork {
 public:
  HostStepWork(const PanelStep& step, const host::Execution& execution)
      : step_(step), loops_(execution.instructions.panels), parts_(execution.threads) {}

  void before(int thread, RowRange rows) override {
    loops_.advance_and_turn(step_, rows, parts_[thread].sums);
  }
  void after(int thread, RowRange rows) override {
    loops_.sum_products(step_, rows, parts_[thread].sums);
  }

  PanelCgSums sums() const override {
    PanelCgSums total;
    for (const Part& part : parts_) {
      for (const auto sum : {&PanelCgSums::rr, &PanelCgSums::rz, &PanelCgSums::pq, &PanelCgSums::zq,
                             &PanelCgSums::qq}) {
        std::ranges::transform(total.*sum, part.sums.*sum, (total.*sum).begin(), std::plus());
      }
    }
    return total;
  }

 private:
  struct alignas(cache_line) Part {  // as every thread writes its own
    PanelCgSums sums;
  };

  PanelStep step_;
  host::PanelLoops loops_;
  std::vector<Part> parts_;
};

class HostPanelKernel final : public PanelKernel {
 public:
  HostPanelKernel(const BlockView& matrix, const host::Execution& execution)
      : matrix_(matrix),
        execution_(execution),
        stripes_(execution.threads),
        footprints_(execution.threads) {
    if (!matrix.diagonals &&
        matrix.nonzeros() >
            host::least_entries_a_block * host::count_blocks(matrix.csr, {0, matrix.rows}))
      blocks_.resize(execution.threads);
    for_each_share(execution.threads, matrix.rows, [&](int thread, RowRange share) {
      if (!matrix.diagonals)
        share = host::rows_of_thread(matrix.csr, thread, execution.threads, host::group_rows);
      if (!blocks_.empty()) blocks_[thread] = host::pack_blocks(matrix.csr, share);
      footprints_[thread].rows = share;
      while (share.size() > 0) {
        const RowRange rows{share.first, share.first + std::min(panel_stripe_rows, share.size())};
        stripes_[thread].push_back({rows, columns_within(matrix, rows)});
        footprints_[thread].reads = hull(footprints_[thread].reads, stripes_[thread].back().reads);
        share.first = rows.last;
      }
    });
  }

  void multiply(const double* x, double* y) const override {
    for_each_thread(execution_.threads, [&](int thread) {
      std::vector<Strand> strands;
      multiply(thread, footprints_[thread].rows, x, y, {y, y, y, y}, strands);
    });
  }

  void add_product(const CsrView& other, std::span<const Index> rows, const double* x,
                   double* y) const override {
    for (const Index row : rows) {
      double* const sums = y + panel_width * std::ptrdiff_t{row};
      other.for_each_in_row(row, [&](std::ptrdiff_t column, double value) {
        for (Index k = 0; k < panel_width; ++k) sums[k] += value * x[panel_width * column + k];
      });
    }
  }

  std::unique_ptr<StepWork> work_for(const PanelStep& step) const override {
    return std::make_unique<HostStepWork>(step, execution_);
  }

  void sweep(const PanelStep& step, SweepWork& work) const override {
    host::SweepFront front(footprints_, work);
    for_each_thread(execution_.threads, [&](int thread) {
      std::vector<Strand> strands;
      for (const host::Footprint& stripe : stripes_[thread]) {
        front.reach(thread, stripe);
        // The multiply waits on arithmetic and the vector work on memory, so one fetches for the
        // other.
        const std::ptrdiff_t lead =
            panel_width * std::ptrdiff_t{std::max(stripe.reads.last - stripe.rows.first, 0)};
        multiply(thread, stripe.rows, step.p, step.q,
                 {step.x + lead, step.r + lead, step.p + lead, step.q + lead}, strands);
        work.after(thread, stripe.rows);
      }
    });
  }

 private:
  void multiply(int thread, RowRange rows, const double* x, double* y,
                const host::PanelsAhead& ahead, std::vector<Strand>& strands) const {
    const host::PanelLoops& loops = execution_.instructions.panels;
    if (!blocks_.empty()) return loops.multiply_groups(blocks_[thread], rows, x, y, ahead);
    if (!matrix_.diagonals) return loops.multiply_csr(matrix_.csr, rows, x, y, ahead);
    while (rows.size() > 0) {
      const RowRange run{rows.first, matrix_.end_of_run(rows)};
      matrix_.find_strands(run.first, strands);
      loops.multiply_run(strands, run, x, y, ahead);
      rows.first = run.last;
    }
  }

  BlockView matrix_;
  host::Execution execution_;
  std::vector<std::vector<host::Footprint>> stripes_;  // of each thread
  std::vector<host::Footprint> footprints_;
  std::vector<host::BlockPart> blocks_;  // of each thread, if compressed rows fill them well
};

}  // namespace

std::unique_ptr<PanelKernel> PanelKernel::make(const BlockView& matrix,
                                               const KernelRequest& request) {
  return std::make_unique<HostPanelKernel>(matrix, host::execution_for(request));
}

}  // namespace diasolve

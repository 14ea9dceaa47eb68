#include <fmt/core.h>

#include "devices/host/kernels.hpp"

namespace diasolve::host {
namespace {

class BlockKernel final : public Kernel {
 public:
  BlockKernel(const CsrView& matrix, Plan plan, const Execution& execution)
      : plan_(std::move(plan)), execution_(execution) {
    plan_.storage = fmt::format("{} rows by 1 column; {}", group_rows, execution.instructions.name);
    refresh(matrix);
  }

  const Plan& plan() const override { return plan_; }

  void multiply(std::span<const double> x, std::span<double> y) override {
    for_each_thread(execution_.threads, [&](int thread) {
      const BlockPart& part = parts_[thread];
      execution_.instructions.multiply_groups(part, part.footprint.rows, x.data(), y.data());
    });
  }

  void sweep(std::span<const double> x, std::span<double> y, SweepWork& work) override {
    SweepFront front(footprints_, work);
    for_each_thread(execution_.threads, [&](int thread) {
      for (const Footprint& stripe : parts_[thread].stripes) {
        front.reach(thread, stripe);
        execution_.instructions.multiply_groups(parts_[thread], stripe.rows, x.data(), y.data());
        work.after(thread, stripe.rows);
      }
    });
  }

  void refresh(const CsrView& matrix) override {
    parts_.assign(execution_.threads, {});
    for_each_thread(execution_.threads, [&](int thread) {
      parts_[thread] =
          pack_blocks(matrix, rows_of_thread(matrix, thread, execution_.threads, group_rows));
    });
    footprints_.clear();
    for (const BlockPart& part : parts_) footprints_.push_back(part.footprint);
  }

 private:
  Plan plan_;
  Execution execution_;
  std::vector<BlockPart> parts_;
  std::vector<Footprint> footprints_;
};

}  // namespace

std::unique_ptr<Kernel> make_block_kernel(const CsrView& matrix, Plan plan,
                                          const Execution& execution) {
  return std::make_unique<BlockKernel>(matrix, std::move(plan), execution);
}

}  // namespace diasolve::host

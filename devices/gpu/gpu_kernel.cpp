#include "devices/gpu/gpu_kernel.hpp"

#include <fmt/core.h>

#include <optional>

#include "devices/gpu/vectors.hpp"

namespace diasolve::gpu {
namespace {

/// The part of a multiply that involves other ranks.
struct Coupling {
  Buffer<Index> sent_rows;
  Buffer<double> sent;
  std::vector<double> sent_on_host;
  Buffer<double> ghosts;
  Buffer<unsigned> late_rows;
  std::unique_ptr<Matrix> foreign;  // only its rows that have entries
};

class GpuKernel final : public Kernel, public ResidentKernel {
 public:
  GpuKernel(Link link, Plan plan, std::optional<Layout> layout)
      : link_(std::move(link)), plan_(std::move(plan)), layout_(std::move(layout)) {}

  const Plan& plan() const override { return plan_; }
  ResidentKernel* resident() override { return this; }

  void take(const PackedDiagonals& packed) {
    own_ = upload_diagonals(link_, packed);
    plan_.bytes = packed.bytes();
    plan_.padding = packed.padding;
    plan_.storage = fmt::format(
        "tiles of {} rows, with {} constant, {} mirrored and {} streamed diagonals, and {} other "
        "entries",
        int{block_rows}, packed.constant, packed.mirrored, packed.streamed,
        packed.remainder_values.size());
  }

  void refresh(const CsrView& matrix) override {
    own_.reset();  // the card need not hold both
    if (layout_) return take(pack_diagonals(matrix, *layout_));
    own_ = upload_rows(link_, matrix);
    plan_.storage =
        fmt::format("compressed rows, {} steps of the merge path a block", int{block_steps});
  }

  void multiply(std::span<const double> x, std::span<double> y) override {
    Vector product(y);
    multiply(read_only(x), product, nullptr, nullptr);
  }

  void couple(const CsrView& foreign, std::span<const Index> sent_rows) override {
    std::vector<Index> names;
    std::vector<Index> starts{0};
    std::vector<unsigned> late(divide_up(foreign.rows, 32));
    for (Index row = 0; row < foreign.rows; ++row) {
      if (foreign.row_length(row) == 0) continue;
      names.push_back(row);
      starts.push_back(foreign.row_starts[row + 1]);
      late[row / 32] |= 1U << row % 32;
    }
    const CsrView compact{static_cast<Index>(names.size()), foreign.columns, starts,
                          foreign.column_indices, foreign.values};
    coupling_ = {.sent_rows = {link_, sent_rows},
                 .sent = {link_, sent_rows.size()},
                 .sent_on_host = std::vector<double>(sent_rows.size()),
                 .late_rows = {link_, late},
                 .foreign = names.empty() ? nullptr : upload_rows(link_, compact, names)};
  }

  void multiply(const Vector& x, Vector& y, const Trade* trade, SweepWork* work) override {
    auto* fused = dynamic_cast<FusedWork*>(work);
    if (work) work->before(0, {0, y.size()});
    Operands operands(link_);
    const Finish finish = fused ? fused->fuse(operands) : Finish();
    const Handle from = operands.read(x);
    const Handle to = operands.overwrite(y);
    if (trade) {
      multiply_and_trade(from, to, finish, *trade);
    } else {
      own_->multiply(from, to, finish);
    }
    operands.hand_back();
    if (fused) return fused->collect();
    link_.queue().wait();
    if (work) work->after(0, {0, y.size()});
  }

 private:
  void multiply_and_trade(Handle x, Handle y, const Finish& finish, const Trade& trade) {
    auto& [sent_rows, sent, sent_on_host, ghosts, late_rows, foreign] = coupling_;
    move(link_, sent.count(), {sent.handle()}, {x, sent_rows.handle()});
    sent.read(sent_on_host);
    Finish early = finish;
    early.late = late_rows.handle();
    own_->multiply(x, y, early);
    link_.queue().flush();
    const std::span<const double> arrived = trade(sent_on_host);
    if (!foreign) return;
    if (ghosts.size() != arrived.size()) ghosts = {link_, arrived.size()};
    ghosts.write(arrived);
    foreign->multiply(ghosts.handle(), y, finish);
  }

  Link link_;
  Plan plan_;
  std::optional<Layout> layout_;  // none for compressed rows
  std::unique_ptr<Matrix> own_;
  Coupling coupling_;
};

}  // namespace

std::unique_ptr<Kernel> make_diagonal_kernel(const Link& link, Plan plan, Layout layout,
                                             const PackedDiagonals& packed) {
  auto kernel = std::make_unique<GpuKernel>(link, std::move(plan), std::move(layout));
  kernel->take(packed);
  return kernel;
}

std::unique_ptr<Kernel> make_merge_kernel(const Link& link, Plan plan, const CsrView& matrix) {
  auto kernel = std::make_unique<GpuKernel>(link, std::move(plan), std::nullopt);
  kernel->refresh(matrix);
  return kernel;
}

}  // namespace diasolve::gpu

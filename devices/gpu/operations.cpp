#include "devices/gpu/operations.hpp"

namespace diasolve::gpu {
namespace {

void launch_move(const Link& link, Index count, Entries to, Entries from, Factors factors,
                 int adds) {
  link.launch("move", blocks_for(count), count, to.vector, to.start, to.list, from.vector,
              from.start, from.list, factors.of_row, factors.of_all, adds);
}

}  // namespace

std::pair<Handle, int> Tally::reserve(int blocks) {
  const auto needed = static_cast<std::size_t>(used_ + blocks) * block_sums;
  if (needed > partials_.size()) {
    Buffer<double> larger(totals_.link(), 2 * needed);
    move(totals_.link(), used_ * block_sums, {larger.handle()}, {partials_.handle()});
    partials_ = std::move(larger);
  }
  return {partials_.handle(), std::exchange(used_, used_ + blocks)};
}

Tally::Sums Tally::take() {
  totals_.link().launch("add_up", 2, partials_.handle(), middle_, used_, totals_.handle());
  clear();
  Sums sums;
  totals_.read(sums);
  return sums;
}

void combine(const Link& link, Index rows, Handle y, Weighted a, Weighted b, Weighted c) {
  link.launch("combine", blocks_for(rows), rows, y, a.weight, a.vector, b.weight, b.vector,
              c.weight, c.vector);
}

void move(const Link& link, Index count, Entries to, Entries from, Factors factors) {
  launch_move(link, count, to, from, factors, 0);
}

void move_and_add(const Link& link, Index count, Entries to, Entries from, Factors factors) {
  launch_move(link, count, to, from, factors, 1);
}

void advance(const Link& link, Index rows, const Advance& step, Tally& tally) {
  const auto [partials, first] = tally.reserve(blocks_for(rows));
  link.launch("advance", blocks_for(rows), rows, step.alpha, step.x, step.r, step.p, step.q,
              int{step.turns}, step.beta, step.d.of_row, step.d.of_all, partials, first);
}

}  // namespace diasolve::gpu

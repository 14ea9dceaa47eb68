#include "devices/host/schedule.hpp"

#include <algorithm>

#include "spmv/merge_path.hpp"

namespace diasolve::host {

std::vector<RowRange> cut_stripes(const CsrView& matrix, RowRange rows, Index step) {
  constexpr Index enough_entries = 1 << 16;
  std::vector<RowRange> stripes;
  for (Index first = rows.first; first < rows.last; first = stripes.back().last) {
    Index last = first;
    while (last < rows.last && last - first < most_stripe_rows &&
           matrix.row_starts[last] - matrix.row_starts[first] < enough_entries) {
      last += std::min(step, rows.last - last);
    }
    stripes.push_back({first, last});
  }
  return stripes;
}

RowRange rows_of_thread(const CsrView& matrix, int thread, int threads, Index step) {
  const auto start = [&](int number) {
    const Index row = merge_path_start(matrix, number, threads).row;
    return number == threads ? row : row / step * step;
  };
  return {start(thread), start(thread + 1)};
}

RowRange columns_read(const CsrView& matrix, RowRange rows) {
  RowRange reads;
  for (Index row = rows.first; row < rows.last; ++row) {
    const auto columns = matrix.columns_of(row);
    if (!columns.empty()) reads = hull(reads, {columns.front(), columns.back() + 1});
  }
  return reads;
}

SweepFront::SweepFront(std::span<const Footprint> threads, SweepWork& work)
    : work_(work), pending_(threads.size()) {
  const auto count = static_cast<int>(threads.size());
  for_each_thread(count, [&](int thread) {
    const RowRange own = threads[thread].rows;
    RowRange unshared = own;
    for (int other = 0; other < count; ++other) {
      const RowRange reads = threads[other].reads;
      if (reads.size() == 0) continue;
      if (other < thread) unshared.first = std::clamp(reads.last, unshared.first, unshared.last);
      if (other > thread) unshared.last = std::clamp(reads.first, unshared.first, unshared.last);
    }
    if (own.first < unshared.first) work.before(thread, {own.first, unshared.first});
    if (unshared.last < own.last) work.before(thread, {unshared.last, own.last});
    pending_[thread].rows = unshared;
  });
}

void SweepFront::reach(int thread, const Footprint& stripe) {
  RowRange& pending = pending_[thread].rows;
  const Index needed = std::min(std::max(stripe.rows.last, stripe.reads.last), pending.last);
  if (needed <= pending.first) return;
  work_.before(thread, {pending.first, needed});
  pending.first = needed;
}

}  // namespace diasolve::host

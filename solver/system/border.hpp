#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "solver/system/system.hpp"
#include "spmv/sweep.hpp"

namespace diasolve {

/// Ascending ranges that cover each row of a square matrix that this rank sends, and each that has
/// entries in other ranks' columns.
inline std::vector<RowRange> border_of(const System& system) {
  // Vector work on a few more rows is cheaper than one more range.
  constexpr Index bridged_gap = 256;
  std::vector<Index> rows(system.coupled_rows().begin(), system.coupled_rows().end());
  rows.insert(rows.end(), system.halo().sent_rows().begin(), system.halo().sent_rows().end());
  std::ranges::sort(rows);
  std::vector<RowRange> ranges;
  for (const Index row : rows) {
    if (ranges.empty() || row - ranges.back().last > bridged_gap) ranges.push_back({row, row});
    ranges.back().last = row + 1;
  }
  return ranges;
}

/// Passes a sweep's work on, except in the border rows: theirs is done before the halo is sent and
/// after it arrives.
class WorkOffBorder final : public SweepWork {
 public:
  WorkOffBorder(SweepWork& work, std::span<const RowRange> border) : work_(work), border_(border) {}

  void before(int thread, RowRange rows) override { pass_on(&SweepWork::before, thread, rows); }
  void after(int thread, RowRange rows) override { pass_on(&SweepWork::after, thread, rows); }

 private:
  void pass_on(void (SweepWork::*stage)(int, RowRange), int thread, RowRange rows) {
    auto next = std::ranges::upper_bound(border_, rows.first, {}, &RowRange::last);
    for (; next != border_.end() && next->first < rows.last; ++next) {
      if (rows.first < next->first) (work_.*stage)(thread, {rows.first, next->first});
      rows.first = next->last;
    }
    if (rows.first < rows.last) (work_.*stage)(thread, rows);
  }

  SweepWork& work_;
  std::span<const RowRange> border_;
};

}  // namespace diasolve

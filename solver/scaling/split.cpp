#include "solver/scaling/split.hpp"

#include <algorithm>

namespace diasolve {
namespace {

std::vector<GlobalIndex> ghosts_of(const RowBlock& block) {
  std::vector<GlobalIndex> ghosts;
  std::ranges::copy_if(block.column_indices, std::back_inserter(ghosts), [&](GlobalIndex column) {
    return column < block.rows.first || column >= block.rows.last;
  });
  // A stencil's come in a few interleaved runs, which quicksort's pivots suit badly.
  std::ranges::stable_sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  return ghosts;
}

}  // namespace

Split::Split(int rank_count, RowsOf rows_of) : rows_of_(std::move(rows_of)) {
  // Owners are known only once every rank has been seen. Until then ghosts are kept as runs.
  struct Run {
    int rank;
    GlobalIndex first;
    GlobalIndex last;
  };
  std::vector<Run> runs;
  for (int rank = 0; rank < rank_count; ++rank) {
    const RowBlock block = rows_of_(rank);
    const std::vector<GlobalIndex> ghosts = ghosts_of(block);
    ranks_.push_back({block.rows, std::ssize(block.values), std::ssize(ghosts)});
    for (const GlobalIndex ghost : ghosts) {
      if (runs.empty() || runs.back().rank != rank || runs.back().last != ghost) {
        runs.push_back({rank, ghost, ghost});
      }
      ++runs.back().last;
    }
  }
  for (auto [rank, first, last] : runs) {
    while (first < last) {
      const auto owner = std::ranges::upper_bound(ranks_, first, {},
                                                  [](const Rank& each) { return each.rows.last; });
      const auto from = static_cast<int>(owner - ranks_.begin());
      if (messages_.empty() || messages_.back().from != from || messages_.back().to != rank) {
        messages_.push_back({from, rank});
      }
      const GlobalIndex end = std::min(last, owner->rows.last);
      messages_.back().bytes += (end - first) * std::int64_t{sizeof(double)};
      first = end;
    }
  }
}

std::vector<Index> Split::sent_rows(int rank) const {
  const Share& own = ranks_[rank].rows;
  std::vector<Index> rows;
  for (const Message& message : messages_) {
    if (message.from != rank) continue;
    for (const GlobalIndex ghost : ghosts_of(rows_of_(message.to))) {
      if (ghost >= own.first && ghost < own.last)
        rows.push_back(static_cast<Index>(ghost - own.first));
    }
  }
  return rows;
}

}  // namespace diasolve

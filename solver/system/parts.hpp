#pragma once

#include <vector>

#include "solver/system/system.hpp"

namespace diasolve {

/// The connected parts of a square matrix's graph. Collective.
class Parts {
 public:
  /// An entry links two rows if it is more than `least_link` of its row's largest.
  explicit Parts(const System& system, double least_link = 0);

  /// Over all ranks.
  GlobalIndex count() const { return count_; }
  /// A row's part, among those that have rows on this rank.
  Index of(Index row) const { return part_of_row_.empty() ? 0 : part_of_row_[row]; }
  /// Whether the row is the first of its part, on any rank.
  bool is_first(Index row) const { return first_rows_[of(row)] == rows_.first + row; }

  /// For each of this rank's parts, the sum of term(row) over its rows on all ranks.
  template <class RowTerm>
  std::vector<double> sums(RowTerm term) const {
    std::vector<double> totals(first_rows_.size());
    if (part_of_row_.empty() && !totals.empty()) {
      double total = 0;
      for (Index row = 0; row < rows_.size(); ++row) total += term(row);
      totals[0] = total;
    } else {
      for (Index row = 0; row < rows_.size(); ++row) totals[of(row)] += term(row);
    }
    add_over_ranks(totals);
    return totals;
  }

 private:
  void add_over_ranks(std::vector<double>& totals) const;

  MPI_Comm comm_;
  Share rows_;
  GlobalIndex count_ = 0;
  std::vector<Index> part_of_row_;       // empty if this rank has one part
  std::vector<GlobalIndex> first_rows_;  // of each of this rank's parts
  // The parts that lie on several ranks are numbered alike on all.
  std::size_t shared_count_ = 0;
  std::vector<std::pair<Index, std::size_t>> shared_numbers_;
};

}  // namespace diasolve

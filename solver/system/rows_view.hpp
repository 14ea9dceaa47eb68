#pragma once

#include <span>

#include "spmv/csr.hpp"

namespace diasolve {

/// One rank's rows of a distributed matrix, in arrays that someone else owns.
struct RowsView {
  Share rows;
  Share columns;    // the entries of x that this rank holds; the same as `rows` in a square matrix
  CsrView own;      // the entries in `columns`, counted from its first
  CsrView foreign;  // the rest, whose column j is ghosts[j]; it has no rows if there are no ghosts
  std::span<const GlobalIndex> ghosts;  // ascending

  std::int64_t nonzeros() const { return std::int64_t{own.nonzeros()} + foreign.nonzeros(); }

  /// Calls visit(global column, value) for one row's entries, its own first.
  template <class Visit>
  void for_each_in_row(Index row, Visit visit) const {
    for (Index entry = own.row_starts[row]; entry < own.row_starts[row + 1]; ++entry) {
      visit(columns.first + own.column_indices[entry], own.values[entry]);
    }
    if (foreign.rows == 0) return;
    for (Index entry = foreign.row_starts[row]; entry < foreign.row_starts[row + 1]; ++entry) {
      visit(ghosts[foreign.column_indices[entry]], foreign.values[entry]);
    }
  }

  /// The same, with columns that count this rank's own and then its ghosts.
  template <class Visit>
  void for_each_local(Index row, Visit visit) const {
    const auto walk = [&](const CsrView& block, Index first_column) {
      for (Index entry = block.row_starts[row]; entry < block.row_starts[row + 1]; ++entry) {
        visit(first_column + block.column_indices[entry], block.values[entry]);
      }
    };
    walk(own, 0);
    if (foreign.rows > 0) walk(foreign, own.columns);
  }

  /// Calls visit(row, global column, value), with rows counted from this rank's first.
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (Index row = 0; row < own.rows; ++row) {
      for_each_in_row(row, [&](GlobalIndex column, double value) { visit(row, column, value); });
    }
  }
};

}  // namespace diasolve

#pragma once

#include <span>
#include <vector>

#include "support/indices.hpp"

namespace diasolve {

/// Names a diagonal: column minus row.
using Offset = Index;

/// Compressed rows that someone else owns. Each row's columns ascend, with no repeats.
struct CsrView {
  Index rows = 0;
  Index columns = 0;
  std::span<const Index> row_starts;  // rows + 1 of them, from 0
  std::span<const Index> column_indices;
  std::span<const double> values;

  Index nonzeros() const { return static_cast<Index>(column_indices.size()); }
  Index row_length(Index row) const { return row_starts[row + 1] - row_starts[row]; }
  std::span<const Index> columns_of(Index row) const {
    return column_indices.subspan(row_starts[row], row_length(row));
  }
  /// The positions of a row's entries in some columns.
  RowRange entries_in(Index row, RowRange among) const;
  /// Where the rows stop having their entries on just the same diagonals as the first of them.
  Index end_of_run(RowRange within) const;

  /// Calls visit(column, value).
  template <class Visit>
  void for_each_in_row(Index row, Visit visit) const {
    for (Index entry = row_starts[row], end = row_starts[row + 1]; entry < end; ++entry)
      visit(column_indices[entry], values[entry]);
  }
};

struct Csr {
  Index rows = 0;
  Index columns = 0;
  std::vector<Index> row_starts{0};
  std::vector<Index> column_indices;
  std::vector<double> values;

  CsrView view() const { return {rows, columns, row_starts, column_indices, values}; }
};

Csr transpose(const CsrView& matrix);

}  // namespace diasolve

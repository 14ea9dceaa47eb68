#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/indices.hpp"

namespace diasolve {

/// This rank's rows of a sparse matrix. Each row's columns ascend, with no repeats.
struct RowBlock {
  Share rows;
  GlobalIndex columns = 0;
  std::vector<Index> row_starts{0};
  std::vector<GlobalIndex> column_indices;
  std::vector<double> values;

  /// Empties it for other rows, and keeps its memory.
  void restart(const Share& other_rows, GlobalIndex other_columns) {
    rows = other_rows;
    columns = other_columns;
    row_starts.assign(1, 0);
    column_indices.clear();
    values.clear();
  }

  /// Calls visit(global row, column, value).
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (Index row = 0; row < rows.size(); ++row) {
      for (Index entry = row_starts[row]; entry < row_starts[row + 1]; ++entry) {
        visit(rows.first + row, column_indices[entry], values[entry]);
      }
    }
  }

  /// Sorts the entries, each a column and a value, and adds them as the next row.
  void append_row(std::vector<std::pair<GlobalIndex, double>>& entries) {
    std::ranges::sort(entries);
    for (const auto& [column, value] : entries) {
      column_indices.push_back(column);
      values.push_back(value);
    }
    row_starts.push_back(static_cast<Index>(values.size()));
  }
};

/// This rank's rows of one or more dense vectors.
using VectorBlock = std::vector<std::vector<double>>;

enum class Partition {
  work,  // rows plus nonzeros
  rows,
};

}  // namespace diasolve

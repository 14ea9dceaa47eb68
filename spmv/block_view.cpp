#include "spmv/block_view.hpp"

#include <algorithm>

namespace diasolve {

void BlockView::find_strands(Index row, std::vector<Strand>& strands) const {
  strands.clear();
  if (!diagonals) {
    for (Index entry = csr.row_starts[row]; entry < csr.row_starts[row + 1]; ++entry)
      strands.push_back({csr.column_indices[entry] - row, &csr.values[entry], csr.row_length(row)});
    return;
  }
  diagonals->for_each_of(diagonals->runs_from(row).front().set, [&](const auto& values) {
    strands.push_back(values.array ? Strand{values.offset, &values.array[row + values.shift], 1}
                                   : Strand{values.offset, &values.constant, 0});
  });
}

CsrView BlockView::compressed(Csr& room) const {
  if (!diagonals) return csr;
  room = {rows, columns};
  reserve_large(room.row_starts, rows + std::size_t{1});
  reserve_large(room.column_indices, nonzeros());
  reserve_large(room.values, nonzeros());
  copy_rows(rows, room);
  return room.view();
}

void BlockView::copy_rows(Index count, Csr& to) const {
  for_each_run({0, count}, [&](RowRange run, std::span<const Strand> strands) {
    std::size_t entry = to.values.size();
    to.values.resize(entry + strands.size() * run.size());
    to.column_indices.resize(to.values.size());
    for (Index i = 0; i < run.size(); ++i) {
      for (const Strand& strand : strands) {
        to.column_indices[entry] = run.first + i + strand.offset;
        to.values[entry++] = strand[i];
      }
      to.row_starts.push_back(static_cast<Index>(entry));
    }
  });
}

void plain_product(const BlockView& matrix, RowRange rows, const double* x, double* y) {
  if (const CsrView csr = matrix.csr; !matrix.diagonals) {
    for (Index row = rows.first; row < rows.last; ++row) {
      double sum = 0;
      csr.for_each_in_row(row, [&](Index column, double value) { sum += value * x[column]; });
      y[row] = sum;
    }
    return;
  }
  matrix.for_each_run(rows, [&](RowRange run, std::span<const Strand> strands) {
    double* const sums = y + run.first;
    std::fill_n(sums, run.size(), 0.0);
    for (const Strand& strand : strands) {
      const double* const window = x + (run.first + strand.offset);
      for_each_value(strand, run.size(),
                     [=](Index i, double value) { sums[i] += value * window[i]; });
    }
  });
}

void add_transposed_product(const BlockView& matrix, const double* x, double* y) {
  if (const CsrView csr = matrix.csr; !matrix.diagonals) {
    for (Index row = 0; row < csr.rows; ++row) {
      const double factor = x[row];
      csr.for_each_in_row(row, [&](Index column, double value) { y[column] += value * factor; });
    }
    return;
  }
  matrix.for_each_run({0, matrix.rows}, [&](RowRange run, std::span<const Strand> strands) {
    const double* const factors = x + run.first;
    // From the last, so that each sum takes its rows in order.
    for (std::size_t k = strands.size(); k-- > 0;) {
      double* const sums = y + (run.first + strands[k].offset);
      for_each_value(strands[k], run.size(),
                     [=](Index i, double value) { sums[i] += value * factors[i]; });
    }
  });
}

}  // namespace diasolve

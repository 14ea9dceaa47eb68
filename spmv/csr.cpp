#include "spmv/csr.hpp"

#include <algorithm>
#include <numeric>

namespace diasolve {

RowRange CsrView::entries_in(Index row, RowRange among) const {
  const auto all = column_indices.begin();
  const auto end = all + row_starts[row + 1];
  const auto first = std::lower_bound(all + row_starts[row], end, among.first);
  return {static_cast<Index>(first - all),
          static_cast<Index>(std::lower_bound(first, end, among.last) - all)};
}

Index CsrView::end_of_run(RowRange within) const {
  const Index length = row_length(within.first);
  const Index* const starts = row_starts.data();
  const Index* const all = column_indices.data();
  // These loops have no early exit, so that the compiler can use vectors.
  const auto repeat = [&](Index first, Index last) {
    Index differences = 0;
    for (Index row = first; row < last; ++row)
      differences |= starts[row + 1] - starts[row] - length;
    if (differences != 0) return false;
    for (Index entry = starts[first], end = starts[last]; entry < end; ++entry)
      differences |= (all[entry] - 1) ^ all[entry - length];
    return differences == 0;
  };
  Index end = within.first + 1;
  // Most rows of a scattered matrix fail at once.
  if (end < within.last &&
      (row_length(end) != length || (length > 0 && all[starts[end]] != all[starts[end - 1]] + 1)))
    return end;
  // The stride grows along the run, and shrinks again to find its end.
  for (Index stride = 1, most = 32; end < within.last && most > 0;
       stride = std::min(stride, most)) {
    const Index next = end + std::min(stride, within.last - end);
    if (repeat(end, next)) {
      end = next;
      stride *= 4;
    } else {
      most = (next - end) / 2;
    }
  }
  return end;
}

Csr transpose(const CsrView& matrix) {
  Csr result{.rows = matrix.columns,
             .columns = matrix.rows,
             .row_starts = std::vector<Index>(matrix.columns + std::size_t{1}),
             .column_indices = std::vector<Index>(matrix.nonzeros()),
             .values = std::vector<double>(matrix.nonzeros())};
  for (const Index column : matrix.column_indices) ++result.row_starts[column + 1];
  std::partial_sum(result.row_starts.begin(), result.row_starts.end(), result.row_starts.begin());
  std::vector<Index> next = result.row_starts;
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      const Index place = next[matrix.column_indices[entry]]++;
      result.column_indices[place] = row;
      result.values[place] = matrix.values[entry];
    }
  }
  return result;
}

}  // namespace diasolve

#include "spmv/rows_view.hpp"

#include <atomic>
#include <cmath>

#include "support/checksum.hpp"
#include "support/threads.hpp"

namespace diasolve {
namespace {

/// Stored files rely on this formula.
std::uint64_t term_of_entry(GlobalIndex row, GlobalIndex column, std::uint64_t columns,
                            double value) {
  return value == 0 ? 0
                    : checksum_term(row * columns + column, std::bit_cast<std::uint64_t>(value));
}

}  // namespace

RowBlock RowsView::as_block() const {
  RowBlock block{.rows = rows, .columns = columns.total};
  reserve_large(block.column_indices, nonzeros());
  reserve_large(block.values, nonzeros());
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (Index row = 0; row < own.rows; ++row) {
    entries.clear();
    for_each_in_row(row,
                    [&](GlobalIndex column, double value) { entries.emplace_back(column, value); });
    block.append_row(entries);
  }
  return block;
}

std::vector<double> RowsView::largest_entries() const {
  auto largest = large_zeros<double>(own.rows);
  for_each_share(threads, own.rows, [&](int, RowRange share) {
    for_each_entry(share, [most = largest.data()](Index row, GlobalIndex, double value) {
      most[row] = std::max(most[row], std::abs(value));
    });
  });
  return largest;
}

void RowsView::copy_diagonal(std::span<double> into) const {
  for_each_share(threads, own.rows, [&](int, RowRange share) {
    std::fill(into.begin() + share.first, into.begin() + share.last, 0.0);
    for_each_entry(share, [=, first = rows.first](Index row, GlobalIndex column, double value) {
      if (column == first + row) into[row] = value;
    });
  });
}

std::vector<double> RowsView::diagonal() const {
  auto entries = large_zeros<double>(own.rows);
  copy_diagonal(entries);
  return entries;
}

std::uint64_t RowsView::checksum() const {
  std::atomic<std::uint64_t> total = 0;
  for_each_share(threads, own.rows, [&](int, RowRange share) {
    std::uint64_t sum = 0;
    const GlobalIndex first = rows.first;
    const GlobalIndex width = columns.total;
    for_each_entry(share, [&](Index row, GlobalIndex column, double value) {
      sum += term_of_entry(first + row, column, width, value);
    });
    total += sum;
  });
  return total;
}

std::uint64_t checksum_of(const RowBlock& block) {
  std::uint64_t sum = 0;
  block.for_each_entry([&](GlobalIndex row, GlobalIndex column, double value) {
    sum += term_of_entry(row, column, block.columns, value);
  });
  return sum;
}

}  // namespace diasolve

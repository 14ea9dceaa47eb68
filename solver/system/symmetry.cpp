#include "solver/system/symmetry.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "support/checksum.hpp"
#include "support/threads.hpp"

namespace diasolve {
namespace {

/// Sums down the columns cannot be shared out by rows, but can go on beside those along the rows.
template <class First, class Second>
void side_by_side(const RowsView& rows, First first, Second second) {
  for_each_thread(std::min(rows.threads, 2), [&](int thread) {
    if (thread == 0) first();
    if (thread == 1 || rows.threads == 1) second();
  });
}

}  // namespace

// A' v = A v for an irregular v only if A' = A (Freivalds' test).
Asymmetry compare_with_columns(const RowsView& rows, Halo& halo, std::span<const double> scales) {
  const Index count = rows.own.rows;
  // Own entries that are known to be symmetric leave only the rows that other ranks touch.
  const bool own_too = !rows.own.diagonals || !rows.own.diagonals->plainly_symmetric();
  std::vector<Index> coupled;
  for (Index row = 0; row < rows.foreign.rows; ++row) {
    if (rows.foreign.row_length(row) > 0) coupled.push_back(row);
  }
  const auto for_each_touched = [&](auto visit) {
    for_each_share(rows.threads, own_too ? count : 0, [&](int, RowRange share) {
      for (Index row = share.first; row < share.last; ++row) visit(row);
    });
    for (const Index row : coupled) visit(row);
    for (const Index row : halo.sent_rows()) visit(row);
  };
  // For this rank's columns and then its ghosts, with 0 in the fixed rows.
  const LazyZeros probe(scales.size() + rows.ghosts.size());
  const std::span<double> v = probe.values();
  for_each_touched(
      [&](Index row) { v[row] = scales[row] < 0 ? 0 : 1 + noise_at(rows.rows.first + row); });
  std::ranges::copy(halo.fetch(v), v.begin() + count);

  const LazyZeros across(count);
  const LazyZeros down(v.size());
  if (own_too) {
    side_by_side(
        rows,
        [&] {
          plain_product(rows.own, {0, count}, v.data(), across.values().data());
        },
        [&] { add_transposed_product(rows.own, v.data(), down.values().data()); });
  }
  for (const Index row : coupled) {
    rows.foreign.for_each_in_row(row, [&](Index ghost, double value) {
      across.values()[row] += value * v[count + ghost];
      down.values()[count + ghost] += value * v[row];
    });
  }
  halo.add_to_owners(down.values().subspan(count), down.values());
  std::atomic<bool> asymmetric = false;
  std::atomic<bool> free_asymmetric = false;
  for_each_touched([&](Index row) {
    if (free_asymmetric) return;
    const double gap = (v[row] == 0 ? 0 : across.values()[row]) - down.values()[row];
    if (std::abs(gap) <= 1e-9 * std::abs(scales[row])) return;
    asymmetric = true;
    if (scales[row] >= 0) free_asymmetric = true;
  });
  return {asymmetric, free_asymmetric};
}

double lopsidedness_of(const RowsView& rows, Halo& halo, std::span<const double> scales) {
  const Index count = rows.own.rows;
  const std::span<const double> ghost_scales = halo.fetch(scales);
  const LazyZeros by_row(count);
  const LazyZeros by_column(count + ghost_scales.size(), 1);
  const std::span<double> across = by_row.values();
  const std::span<double> down = by_column.values();
  // Calls add(row, column, the column's scale, |entry|) in the free rows.
  const auto for_each_size = [&](auto add) {
    const auto size = [=](Index row, double value) {
      return scales[row] < 0 ? 0 : std::abs(value);
    };
    RowsView{.own = rows.own}.for_each_entry([&](Index row, GlobalIndex column, double value) {
      add(row, column, scales[column], size(row, value));
    });
    for (Index row = 0; row < rows.foreign.rows; ++row) {
      rows.foreign.for_each_in_row(row, [&](Index ghost, double value) {
        add(row, count + ghost, ghost_scales[ghost], size(row, value));
      });
    }
  };
  side_by_side(
      rows,
      [&] {
        for_each_size([=](Index row, GlobalIndex, double scale, double size) {
          across[row] += scale < 0 ? 0 : size;
        });
      },
      [&] {
        for_each_size(
            [=](Index, GlobalIndex column, double, double size) { down[column] += size; });
      });
  halo.add_to_owners(down.subspan(count), down);
  double most = 1;
  for (Index row = 0; row < count; ++row) {
    const auto [less, more] = std::minmax(across[row], down[row]);
    if (less > 0 && more > most * less) most = more / less;
  }
  return most;
}

}  // namespace diasolve

#include "solver/system/traits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/checksum.hpp"
#include "support/collective.hpp"
#include "support/huge_pages.hpp"

namespace diasolve {
namespace {

/// Over all rows, the sums of these.
struct Counts {
  double nonzeros = 0, empty = 0, fixed = 0, zero_diagonal = 0, nonzero_sum = 0, floating = 0;
  double free_positive = 0, free_negative = 0, fixed_negative = 0;
  double coupling = 0, opposing = 0;
};

/// Over all rows, the largest of these. A least value is kept negated.
struct Extremes {
  double dominance = 0, largest_scale = 0, lopsidedness = 1;
  double smallest_scale = std::numeric_limits<double>::lowest(), weakest_diagonal = -1;
  double asymmetric = 0, free_asymmetric = 0;
};

/// Gives each row's largest |entry|, negated in a fixed row.
std::vector<double> survey_rows(const RowsView& rows, Traits& traits, Counts& counts,
                                Extremes& extremes) {
  auto scales = large_zeros<double>(rows.own.rows);
  for (Index row = 0; row < rows.own.rows; ++row) {
    double diagonal = 0, sum = 0, others = 0, scale = 0;
    bool reaches_back = false;
    rows.for_each_in_row(row, [&](GlobalIndex column, double value) {
      const GlobalIndex offset = column - rows.rows.first - row;
      diagonal = offset == 0 ? value : diagonal;
      others += offset == 0 ? 0 : std::abs(value);
      reaches_back |= offset < 0 && value != 0;
      sum += value;
      scale = std::max(scale, std::abs(value));
    });
    const bool fixed = others == 0 && diagonal != 0;
    const bool sums_to_zero = std::abs(sum) <= zero_row_sum * scale;
    scales[row] = fixed ? -scale : scale;
    if (fixed) traits.fixed_rows.push_back({row, diagonal});
    counts.empty += scale == 0;
    counts.zero_diagonal += diagonal == 0;
    counts.nonzero_sum += !sums_to_zero;
    // The first row of a connected part has no entry before its diagonal.
    counts.floating += sums_to_zero && !reaches_back;
    (fixed ? counts.fixed_negative : counts.free_negative) += diagonal < 0;
    counts.free_positive += !fixed && diagonal > 0;
    extremes.largest_scale = std::max(extremes.largest_scale, scale);
    if (scale > 0) extremes.smallest_scale = std::max(extremes.smallest_scale, -scale);
    if (diagonal == 0) continue;
    const double share = others / std::abs(diagonal);
    counts.coupling += share;
    counts.opposing += (share - (sum - diagonal) / diagonal) / 2;
    extremes.dominance = std::max(extremes.dominance, share);
    if (scale > std::abs(diagonal)) {
      extremes.weakest_diagonal = std::max(extremes.weakest_diagonal, -std::abs(diagonal) / scale);
    }
  }
  counts.nonzeros = static_cast<double>(rows.nonzeros());
  counts.fixed = static_cast<double>(traits.fixed_rows.size());
  return scales;
}

/// Compares the free rows with their columns. A' v = A v for an irregular v only if A' = A
/// (Freivalds' test). `probe` is v for this rank's columns and its ghosts, with 0 in fixed rows.
void compare_with_columns(const RowsView& rows, Halo& halo, std::span<const double> scales,
                          std::span<const double> probe, Extremes& extremes) {
  const Index count = rows.own.rows;
  auto gaps = large_zeros<double>(probe.size());  // A v - A' v
  for (Index row = 0; row < count; ++row) {
    double product = 0;
    const double factor = probe[row];
    rows.for_each_local(row, [&](Index column, double value) {
      product += value * probe[column];
      gaps[column] -= value * factor;
    });
    if (factor != 0) gaps[row] += product;
  }
  halo.add_to_owners(std::span(gaps).subspan(count), gaps);
  for (Index row = 0; row < count; ++row) {
    if (std::abs(gaps[row]) <= 1e-9 * std::abs(scales[row])) continue;
    extremes.asymmetric = 1;
    if (scales[row] >= 0) extremes.free_asymmetric = 1;
  }
}

double lopsidedness_of(const RowsView& rows, Halo& halo, std::span<const double> probe) {
  const Index count = rows.own.rows;
  std::vector<double> across(count);
  std::vector<double> down(probe.size());
  for (Index row = 0; row < count; ++row) {
    if (probe[row] == 0) continue;
    rows.for_each_local(row, [&](Index column, double value) {
      across[row] += probe[column] == 0 ? 0 : std::abs(value);
      down[column] += std::abs(value);
    });
  }
  halo.add_to_owners(std::span(down).subspan(count), down);
  double most = 1;
  for (Index row = 0; row < count; ++row) {
    if (across[row] > 0 && down[row] > 0)
      most = std::max({most, across[row] / down[row], down[row] / across[row]});
  }
  return most;
}

}  // namespace

Traits examine(MPI_Comm comm, const RowsView& rows, Halo& halo) {
  Traits traits{.rows = rows.rows.total};
  Counts counts;
  Extremes extremes;
  const std::vector<double> scales = survey_rows(rows, traits, counts, extremes);
  auto probe = large_zeros<double>(scales.size() + rows.ghosts.size());
  for (std::size_t row = 0; row < scales.size(); ++row) {
    probe[row] = scales[row] < 0 ? 0 : 1 + noise_at(rows.rows.first + row);
  }
  std::ranges::copy(halo.fetch(probe), probe.begin() + std::ssize(scales));
  compare_with_columns(rows, halo, scales, probe, extremes);
  counts = reduce(comm, MPI_SUM, counts);
  extremes = reduce(comm, MPI_MAX, extremes);

  traits.nonzeros = static_cast<GlobalIndex>(counts.nonzeros);
  traits.empty_rows = static_cast<GlobalIndex>(counts.empty);
  traits.symmetric = extremes.asymmetric == 0;
  traits.free_rows_symmetric = extremes.free_asymmetric == 0;
  traits.zero_on_diagonal = counts.zero_diagonal > 0;
  traits.positive_diagonal =
      counts.zero_diagonal + counts.free_negative + counts.fixed_negative == 0;
  if (!traits.zero_on_diagonal && counts.free_negative * counts.free_positive == 0) {
    traits.diagonal_sign = counts.free_negative > 0 ? -1 : 1;
  }
  traits.fixed_rows_alike = counts.fixed_negative == (traits.diagonal_sign < 0 ? counts.fixed : 0);
  traits.rows_sum_to_zero = counts.nonzero_sum == 0;
  traits.may_float = counts.floating > 0;
  traits.dominance = traits.zero_on_diagonal ? INFINITY : extremes.dominance;
  traits.mean_dominance =
      counts.coupling / std::max(static_cast<double>(traits.rows) - counts.fixed, 1.0);
  traits.opposing_share = counts.coupling > 0 ? counts.opposing / counts.coupling : 0;
  traits.largest_scale = extremes.largest_scale;
  traits.smallest_scale = std::min(-extremes.smallest_scale, extremes.largest_scale);
  traits.weakest_diagonal = -extremes.weakest_diagonal;
  if (!traits.free_rows_symmetric) {
    traits.lopsidedness = reduce(comm, MPI_MAX, lopsidedness_of(rows, halo, probe));
  }
  return traits;
}

}  // namespace diasolve

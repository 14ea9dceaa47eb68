#include "solver/system/traits.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cmath>
#include <limits>

#include "support/checksum.hpp"
#include "support/collective.hpp"
#include "support/huge_pages.hpp"
#include "support/threads.hpp"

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

/// For a struct of doubles.
template <class Numbers, class Operation>
Numbers each_with(const Numbers& a, const Numbers& b, Operation operation) {
  using Array = std::array<double, sizeof(Numbers) / sizeof(double)>;
  auto result = std::bit_cast<Array>(a);
  std::ranges::transform(result, std::bit_cast<Array>(b), result.begin(), operation);
  return std::bit_cast<Numbers>(result);
}

/// What one row's entries come to.
struct RowFacts {
  double diagonal = 0, sum = 0;
  double others = 0;  // the sum of the |entries| off the diagonal
  double behind = 0;  // the same, of those before it
  double scale = 0;   // the largest |entry|

  void add(GlobalIndex offset, double value) {
    diagonal = offset == 0 ? value : diagonal;
    others += offset == 0 ? 0 : std::abs(value);
    behind += offset < 0 ? std::abs(value) : 0;
    sum += value;
    scale = std::max(scale, std::abs(value));
  }
};

/// The same for a run of rows, laid out so that the compiler can use vectors.
struct RunFacts {
  std::array<double, BlockView::longest_run> diagonal, sum, others, behind, scale;

  RunFacts(std::span<const Strand> strands, Index rows) {
    for (auto* facts : {&diagonal, &sum, &others, &behind, &scale})
      std::fill_n(facts->begin(), rows, 0.0);
    for (const Strand& strand : strands) {
      for_each_value(strand, rows, [this](Index i, double value) {
        sum[i] += value;
        scale[i] = scale[i] < std::abs(value) ? std::abs(value) : scale[i];
      });
      if (strand.offset == 0) {
        for_each_value(strand, rows, [this](Index i, double value) { diagonal[i] = value; });
        continue;
      }
      for_each_value(strand, rows, [this](Index i, double value) { others[i] += std::abs(value); });
      if (strand.offset < 0) std::copy_n(others.begin(), rows, behind.begin());
    }
  }

  RowFacts operator[](Index i) const {
    return {diagonal[i], sum[i], others[i], behind[i], scale[i]};
  }
};

struct RowTally {
  Counts counts;
  Extremes extremes;
  std::vector<FixedRow> fixed_rows;

  /// Of rows that are all alike. Gives their scale, negated if they are fixed.
  double note(RowRange rows, const RowFacts& facts) {
    const auto [diagonal, sum, others, behind, scale] = facts;
    const double count = rows.size();
    const bool fixed = others == 0 && diagonal != 0;
    for (Index row = rows.first; fixed && row < rows.last; ++row)
      fixed_rows.push_back({row, diagonal});
    if (!(std::abs(sum) <= zero_row_sum * scale)) {
      counts.nonzero_sum += count;
    } else if (behind == 0) {
      counts.floating +=
          count;  // the first row of a connected part has no entry before its diagonal
    }
    extremes.largest_scale = std::max(extremes.largest_scale, scale);
    if (scale > 0) extremes.smallest_scale = std::max(extremes.smallest_scale, -scale);
    if (diagonal == 0) {
      counts.zero_diagonal += count;
      counts.empty += scale == 0 ? count : 0;
      return scale;
    }
    if (diagonal < 0) (fixed ? counts.fixed_negative : counts.free_negative) += count;
    if (diagonal > 0 && !fixed) counts.free_positive += count;
    const double share = others / std::abs(diagonal);
    counts.coupling += count * share;
    counts.opposing += count * (share - (sum - diagonal) / diagonal) / 2;
    extremes.dominance = std::max(extremes.dominance, share);
    if (scale > std::abs(diagonal))
      extremes.weakest_diagonal = std::max(extremes.weakest_diagonal, -std::abs(diagonal) / scale);
    return fixed ? -scale : scale;
  }

  void join(const RowTally& later) {
    counts = each_with(counts, later.counts, std::plus());
    extremes = each_with(extremes, later.extremes, std::ranges::max);
    fixed_rows.insert(fixed_rows.end(), later.fixed_rows.begin(), later.fixed_rows.end());
  }
};

/// Also sets `scales`: each row's largest |entry|, negated in a fixed row.
RowTally survey_rows(const RowsView& rows, RowRange share, std::span<double> scales) {
  RowTally tally;
  const auto one_by_one = [&](RowRange some) {
    for (Index row = some.first; row < some.last; ++row) {
      RowFacts facts;
      rows.for_each_in_row(row,
                           [&, place = rows.rows.first + row](GlobalIndex column, double value) {
                             facts.add(column - place, value);
                           });
      scales[row] = tally.note({row, row + 1}, facts);
    }
  };
  if (!rows.own.diagonals) {
    one_by_one(share);
    return tally;
  }
  rows.own.for_each_run(share, [&](RowRange run, std::span<const Strand> strands) {
    const std::span<const Index> foreign = rows.foreign.row_starts;
    if (run.size() < 4 || (rows.foreign.rows > 0 && foreign[run.first] != foreign[run.last]))
      return one_by_one(run);
    if (std::ranges::all_of(strands, [](const Strand& strand) { return strand.stride == 0; })) {
      std::fill_n(&scales[run.first], run.size(), tally.note(run, RunFacts(strands, 1)[0]));
      return;
    }
    const RunFacts facts(strands, run.size());
    for (Index row = run.first; row < run.last; ++row)
      scales[row] = tally.note({row, row + 1}, facts[row - run.first]);
  });
  return tally;
}

/// Sums down the columns cannot be shared out by rows, but can go on beside those along the rows.
template <class First, class Second>
void side_by_side(const RowsView& rows, First first, Second second) {
  for_each_thread(std::min(rows.threads, 2), [&](int thread) {
    if (thread == 0) first();
    if (thread == 1 || rows.threads == 1) second();
  });
}

/// Compares the free rows with their columns. A' v = A v for an irregular v only if A' = A
/// (Freivalds' test).
void compare_with_columns(const RowsView& rows, Halo& halo, std::span<const double> scales,
                          Extremes& extremes) {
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
  extremes.asymmetric = asymmetric;
  extremes.free_asymmetric = free_asymmetric;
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

}  // namespace

Traits examine(MPI_Comm comm, const RowsView& rows, Halo& halo) {
  const LazyZeros room(rows.own.rows);
  const std::span<double> scales = room.values();
  std::vector<RowTally> tallies(rows.threads);
  for_each_share(rows.threads, rows.own.rows, [&](int thread, RowRange share) {
    tallies[thread] = survey_rows(rows, share, scales);
  });
  for (const RowTally& later : std::span(tallies).subspan(1)) tallies.front().join(later);
  auto& [counts, extremes, fixed_rows] = tallies.front();
  counts.nonzeros = static_cast<double>(rows.nonzeros());
  counts.fixed = static_cast<double>(fixed_rows.size());
  Traits traits{.rows = rows.rows.total, .fixed_rows = std::move(fixed_rows)};
  compare_with_columns(rows, halo, scales, extremes);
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
    traits.lopsidedness = reduce(comm, MPI_MAX, lopsidedness_of(rows, halo, scales));
  }
  return traits;
}

}  // namespace diasolve

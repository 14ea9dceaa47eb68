#include "solver/system/traits.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "solver/system/symmetry.hpp"
#include "support/collective.hpp"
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
  const Asymmetry asymmetry = compare_with_columns(rows, halo, scales);
  extremes.asymmetric = asymmetry.anywhere;
  extremes.free_asymmetric = asymmetry.among_free_rows;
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

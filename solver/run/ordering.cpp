#include "solver/run/ordering.hpp"

#include <fmt/core.h>

#include <cmath>

#include "solver/petsc/aij.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

std::int64_t size_of_pattern(MPI_Comm comm, std::span<const RowsView> matrices) {
  std::int64_t size = matrices.front().rows.size();
  for (const RowsView& matrix : matrices) size += matrix.nonzeros();
  return reduce(comm, MPI_SUM, size);
}

/// Of the entries off the diagonal in a sample of the rows, which is the same on any ranks.
struct Sample {
  double entries = 0;
  double far = 0;     // from the diagonal, as a random numbering would leave them
  double others = 0;  // the sum of their sizes, each in its row's diagonal
  double rows = 0;
};

template <class Position>
Sample sample_of(MPI_Comm comm, const RowsView& matrix, Position position) {
  constexpr GlobalIndex samples = 1009;
  Sample sample;
  for (GlobalIndex i = 0; i < samples; ++i) {
    const GlobalIndex row = i * matrix.rows.total / samples;
    if (row < matrix.rows.first || row >= matrix.rows.last) continue;
    double diagonal = 0;
    double others = 0;
    matrix.for_each_in_row(
        static_cast<Index>(row - matrix.rows.first), [&](GlobalIndex column, double value) {
          (column == row ? diagonal : others) += std::abs(value);
          sample.entries += column != row;
          sample.far += 16 * std::abs(position(column) - position(row)) > matrix.rows.total;
        });
    sample.others += others < diagonal ? others / diagonal : 1;
    ++sample.rows;
  }
  return reduce(comm, MPI_SUM, sample);
}

}  // namespace

Reordering rcm_order(MPI_Comm comm, std::span<const RowsView> matrices, const RunSettings& settings,
                     RunObserver& observer) {
  if (const std::int64_t size = size_of_pattern(comm, matrices); size > settings.reorder_limit) {
    throw AgreedError(
        ExitCode::bad_input,
        fmt::format(
            "-reorder rcm gathers the pattern on one rank, and its {} rows plus nonzeros are "
            "beyond the limit of {}; raise -reorder_limit, or leave -reorder out",
            size, settings.reorder_limit));
  }
  std::vector<Index> positions = rcm_positions(comm, matrices);
  std::vector<std::int64_t> widths(2);
  for (const RowsView& matrix : matrices) {
    matrix.for_each_entry([&](Index own_row, GlobalIndex column, double) {
      const GlobalIndex row = matrix.rows.first + own_row;
      widths[0] = std::max(widths[0], std::abs(row - column));
      widths[1] = std::max<std::int64_t>(widths[1], std::abs(positions[row] - positions[column]));
    });
  }
  reduce_each(comm, MPI_MAX, widths);
  observer.notice(
      fmt::format("-reorder rcm took the bandwidth from {} to {}", widths[0], widths[1]));
  return {comm, std::move(positions), matrices.front(), settings.partition};
}

Reordering order_that_pays(MPI_Comm comm, const RowsView& matrix, const RunSettings& settings) {
  // Below this, x stays in the cache in any order.
  constexpr GlobalIndex least_rows = 50000;
  const std::array matrices{matrix};
  if (matrix.rows.total < least_rows || size_of_pattern(comm, matrices) > settings.reorder_limit)
    return {};
  const Sample given = sample_of(comm, matrix, std::identity());
  // A dominant diagonal needs too few iterations. A thin grid has up to two thirds of its entries
  // far.
  if (given.far < 0.7 * given.entries || given.others < 0.8 * given.rows) return {};
  std::vector<Index> positions = rcm_positions(comm, matrices);
  if (sample_of(comm, matrix, [&](GlobalIndex row) { return positions[row]; }).far > given.far / 4)
    return {};
  return {comm, std::move(positions), matrix, settings.partition};
}

Reordering in_whole_blocks(MPI_Comm comm, const RowsView& matrix, int block_size,
                           Partition partition) {
  if (!on_any_rank(comm, matrix.rows.first % block_size != 0)) return {};
  std::vector<Index> positions(matrix.rows.total);
  std::iota(positions.begin(), positions.end(), 0);
  return {comm, std::move(positions), matrix, partition, block_size};
}

std::vector<double> reshare(MPI_Comm comm, std::span<const double> rows, const Share& from,
                            const Share& to) {
  std::vector<int> counts;
  GlobalIndex sent = from.first;
  for (const GlobalIndex end : ends_of(comm, to)) {
    const GlobalIndex next = std::clamp(end, from.first, from.last);
    counts.push_back(static_cast<int>(next - std::exchange(sent, next)));
  }
  return deal(comm, rows, counts);
}

InUserOrder::InUserOrder(const Reordering& order)
    : active_(order.active()),
      converting_(
          [&order](const std::string&, std::span<double> rows) { order.to_user_order(rows); },
          [&order](const std::string&, std::span<double> rows) { order.to_solver_order(rows); }) {}

bool pause_in_user_order(RunObserver& observer, const Reordering& order, const OfferState& offer,
                         bool keep) {
  InUserOrder view(order);
  return observer.pause([&](StateArchive& archive) { offer(view.around(archive)); }, keep);
}

}  // namespace diasolve

#include "solver/system/reordering.hpp"

#include <algorithm>

#include "solver/system/system.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

Share share_by_work(MPI_Comm comm, std::span<const Index> positions, const RowsView& matrix) {
  std::vector<GlobalIndex> work(positions.size() + 1);
  for (Index row = 0; row < matrix.rows.size(); ++row) {
    work[positions[matrix.rows.first + row] + 1] = 1 + matrix.row_length(row);
  }
  reduce_each(comm, MPI_SUM, work);
  std::partial_sum(work.begin(), work.end(), work.begin());
  const Share mine = even_share(comm, work.back());
  const auto row_at = [&](GlobalIndex done) {
    return std::ranges::lower_bound(work, done) - work.begin();
  };
  return {row_at(mine.first), row_at(mine.last), std::ssize(positions)};
}

Share in_whole_blocks(const Share& rows, GlobalIndex size) {
  return {rows.first / size * size, rows.last / size * size, rows.total};
}

}  // namespace

Reordering::Reordering(MPI_Comm comm, std::vector<Index> positions, const RowsView& matrix,
                       Partition partition, int block_size)
    : comm_(comm),
      rows_(in_whole_blocks(partition == Partition::work ? share_by_work(comm, positions, matrix)
                                                         : even_share(comm, matrix.rows.total),
                            block_size)),
      ends_(ends_of(comm, rows_)),
      positions_(std::move(positions)),
      origins_(rows_.size()) {
  for (Index row = 0; row < rows_.total; ++row) {
    const Index position = positions_[row];
    if (position >= rows_.first && position < rows_.last) origins_[position - rows_.first] = row;
  }
}

std::uint64_t Reordering::fingerprint() const {
  std::uint64_t sum = 0;
  for (std::size_t row = 0; row < positions_.size(); ++row)
    sum += checksum_term(row, positions_[row]);
  return sum;
}

Reordering::Route Reordering::route_to(std::span<const Index> targets) const {
  Route route{std::vector<Index>(targets.size()), std::vector<int>(ends_.size())};
  const auto owner = [&](Index target) {
    return std::ranges::upper_bound(ends_, target) - ends_.begin();
  };
  for (const Index target : targets) ++route.counts[owner(target)];
  std::vector<int> next = starts_of(route.counts);
  for (Index i = 0; i < std::ssize(targets); ++i) route.order[next[owner(targets[i])]++] = i;
  return route;
}

std::vector<double> Reordering::scatter(std::span<const double> values,
                                        std::span<const Index> targets) const {
  auto [order, counts] = route_to(targets.first(values.size()));
  std::vector<double> pairs;
  for (const Index i : order)
    pairs.insert(pairs.end(), {static_cast<double>(targets[i]), values[i]});
  for (int& count : counts) count *= 2;
  pairs = deal<double>(comm_, pairs, counts);
  std::vector<double> rows(rows_.size());
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    rows[static_cast<GlobalIndex>(pairs[i]) - rows_.first] = pairs[i + 1];
  }
  return rows;
}

RowBlock Reordering::apply(RowBlock matrix, Sides sides) const {
  if (!active()) return matrix;
  if (sides != Sides::rows) {
    for (GlobalIndex& column : matrix.column_indices) column = positions_[column];
  }
  // Each row travels as its new number, its length, and then a column and a value for each entry.
  const bool rows_move = sides != Sides::columns;
  const auto targets = std::span(positions_).subspan(rows_move ? matrix.rows.first : 0);
  Route route;
  if (rows_move) route = route_to(targets.first(matrix.rows.size()));
  std::vector<double> packed;
  packed.reserve(2 * (matrix.values.size() + matrix.rows.size()));
  std::vector<int> counts(ends_.size());
  for (Index i = 0, rank = 0; i < matrix.rows.size(); ++i) {
    const Index row = rows_move ? route.order[i] : i;
    const Index length = matrix.row_starts[row + 1] - matrix.row_starts[row];
    const GlobalIndex target = rows_move ? targets[row] : matrix.rows.first + row;
    packed.insert(packed.end(), {static_cast<double>(target), static_cast<double>(length)});
    for (Index entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      packed.insert(packed.end(),
                    {static_cast<double>(matrix.column_indices[entry]), matrix.values[entry]});
    }
    while (rows_move && route.counts[rank]-- == 0) ++rank;
    counts[rank] += 2 + 2 * length;
  }
  matrix = {.rows = rows_move ? rows_ : matrix.rows, .columns = matrix.columns};
  if (rows_move) packed = deal<double>(comm_, packed, counts);

  std::vector<const double*> arrivals(matrix.rows.size());
  for (std::size_t i = 0; i < packed.size(); i += 2 + 2 * static_cast<std::size_t>(packed[i + 1])) {
    arrivals[static_cast<GlobalIndex>(packed[i]) - matrix.rows.first] = &packed[i + 1];
  }
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (const double* arrival : arrivals) {
    entries.resize(static_cast<std::size_t>(*arrival++));
    for (auto& [column, value] : entries)
      column = static_cast<GlobalIndex>(*arrival++), value = *arrival++;
    matrix.append_row(entries);
  }
  return matrix;
}

void Reordering::renumber(HeldRows& matrix) const {
  if (!active()) return;
  const int threads = matrix.view().threads;
  RowBlock block = matrix.view().as_block();
  matrix = {};
  matrix = hold(comm_, apply(std::move(block)));
  matrix.use_threads(threads);
}

VectorBlock Reordering::apply(VectorBlock vectors, GlobalIndex first) const {
  if (!active()) return vectors;
  for (std::vector<double>& rows : vectors)
    rows = scatter(rows, std::span(positions_).subspan(first));
  return vectors;
}

void Reordering::to_solver_order(std::span<double> rows) const {
  if (!active()) return;
  std::ranges::copy(scatter(rows, std::span(positions_).subspan(rows_.first)), rows.begin());
}

void Reordering::to_user_order(std::span<double> rows) const {
  if (active()) std::ranges::copy(scatter(rows, origins_), rows.begin());
}

}  // namespace diasolve

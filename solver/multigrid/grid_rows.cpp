#include "solver/multigrid/grid_rows.hpp"

#include "support/agreement.hpp"

namespace diasolve::multigrid {
namespace {

/// Has no early exit, so that the compiler can use vectors.
template <class PointOf>
bool repeats(const CsrView& part, RowRange rows, PointOf point_of) {
  const Index* starts = part.row_starts.data();
  const Index length = starts[rows.first] - starts[rows.first - 1];
  Index other_lengths = 0;
  for (Index row = rows.first; row < rows.last; ++row) {
    other_lengths |= starts[row + 1] - starts[row] - length;
  }
  if (other_lengths != 0) return false;
  const Index* columns = part.column_indices.data();
  decltype(point_of(0)) other_columns = 0;
  for (Index entry = starts[rows.first], last = starts[rows.last]; entry < last; ++entry) {
    other_columns |= point_of(columns[entry]) - point_of(columns[entry - length]) - 1;
  }
  return other_columns == 0;
}

template <class ValueAt>
bool has_value(Index count, ValueAt value_at) {
  for (Index i = 0; i < count; ++i) {
    if (value_at(i) != 0) return true;
  }
  return false;
}

}  // namespace

GridRows::GridRows(MPI_Comm comm, const RowsView& rows, std::span<const GlobalIndex> points)
    : comm_(comm), rows_(rows), points_(points) {
  if (on_any_rank(comm, !points.empty())) ghost_points_ = at_ghosts(points);
}

std::pair<Exchange, std::vector<GlobalIndex>> GridRows::ask_owners() const {
  std::vector<GlobalIndex> ends(size_of(comm_));
  MPI_Allgather(&rows_.rows.last, 1, MPI_INT64_T, ends.data(), 1, MPI_INT64_T, comm_);
  std::vector<int> counts(ends.size());
  for (const GlobalIndex ghost : rows_.ghosts) {
    ++counts[std::upper_bound(ends.begin(), ends.end(), ghost) - ends.begin()];
  }
  const Exchange questions(comm_, counts);
  std::vector<GlobalIndex> asked;
  questions.run(std::vector(rows_.ghosts.begin(), rows_.ghosts.end()), asked);
  return {questions.reversed(), std::move(asked)};
}

void GridRows::for_each_run(const Coordinates& sides, RowRange rows,
                            const std::function<void(RowRange, const Coordinates&)>& visit) const {
  for (Index first = rows.first; first < rows.last;) {
    const GlobalIndex index = point_of(first);
    const GlobalIndex line = index / sides[0];
    const Coordinates point{index % sides[0], line % sides[1], line / sides[1]};
    auto length = static_cast<Index>(std::min<GlobalIndex>(rows.last - first, sides[0] - point[0]));
    if (!points_.empty()) {
      const Index longest = std::exchange(length, 1);
      while (length < longest && points_[first + length] == index + length) ++length;
    }
    visit({first, first + length}, point);
    first += length;
  }
}

bool GridRows::repeat_points(RowRange rows, std::span<const Strand> own) const {
  GlobalIndex jumps = 0;
  for (const Strand& strand : points_.empty() ? std::span<const Strand>() : own) {
    for (Index column = rows.first + strand.offset; column < rows.last + strand.offset; ++column)
      jumps |= points_[column] - points_[column - 1] - 1;
  }
  return jumps == 0 && (rows_.foreign.rows == 0 || repeats(rows_.foreign, rows, [&](Index ghost) {
                          return ghost_point(ghost);
                        }));
}

Index GridRows::end_of_group(RowRange rows, std::span<const Strand> own) const {
  rows.last = rows_.own.end_of_run(rows);
  Index end = rows.first + 1;
  if (end == rows.last || !repeat_points({end, end + 1}, own)) return end;
  for (const Index stride : {64, 8, 1}) {
    while (end < rows.last) {
      const Index next = end + std::min(stride, rows.last - end);
      if (!repeat_points({end, next}, own)) break;
      end = next;
    }
  }
  return end;
}

void GridRows::find_slots(const SlotFinder& finder, RowGroup& group) const {
  const Index row = group.rows.first;
  int guess = 0;
  const auto slot_at = [&](GlobalIndex point) {
    const int slot = finder.slot(group.place, point - point_of(row), guess);
    guess = slot + 1;
    return slot;
  };
  group.own_slots.clear();
  for (const Strand& strand : group.own)
    group.own_slots.push_back(slot_at(point_of(row + strand.offset)));
  group.foreign_slots.clear();
  if (rows_.foreign.rows == 0) return;
  for (const Index ghost : rows_.foreign.columns_of(row)) {
    group.foreign_slots.push_back(slot_at(ghost_point(ghost)));
  }
}

void GridRows::for_each_group(const SlotFinder& finder, RowRange rows,
                              const std::function<void(const RowGroup&)>& visit) const {
  RowGroup group;
  const GlobalIndex side = finder.sides()[0];
  for_each_run(finder.sides(), rows, [&](RowRange run, Coordinates point) {
    for (Index first = run.first; first < run.last; first = group.rows.last) {
      const GlobalIndex alike = point[0] == 0 || point[0] == side - 1 ? 1 : side - 1 - point[0];
      const auto limit = static_cast<Index>(std::min<GlobalIndex>(run.last, first + alike));
      rows_.own.find_strands(first, group.own);
      group.rows = {first, end_of_group({first, limit}, group.own)};
      group.place = finder.place_of(point);
      find_slots(finder, group);
      visit(group);
      point[0] += group.rows.size();
    }
  });
}

std::optional<Stencil> GridRows::slots_in_use(const RowGroup& group) const {
  Stencil used = 0;
  const auto add = [&](const std::vector<int>& slots, auto value_at) {
    for (std::size_t position = 0; position < slots.size(); ++position) {
      if (!has_value(group.rows.size(), [&](Index i) { return value_at(position, i); })) continue;
      if (slots[position] == no_slot) return false;
      used |= Stencil{1} << slots[position];
    }
    return true;
  };
  const auto own = [&](std::size_t position, Index i) { return group.own[position][i]; };
  const auto foreign = [&](std::size_t position, Index i) {
    return rows_.foreign.values[rows_.foreign.row_starts[group.rows.first + i] + position];
  };
  if (add(group.own_slots, own) && add(group.foreign_slots, foreign)) return used;
  return std::nullopt;
}

std::vector<RowRange> sample_rows(const Share& rows, GlobalIndex step) {
  if (step == 1) return {{0, rows.size()}};
  constexpr GlobalIndex length = 211;  // a prime, to keep out of step with the lines
  const GlobalIndex period = length * step;
  std::vector<RowRange> stretches;
  for (GlobalIndex start = rows.first / period * period; start < rows.last; start += period) {
    const GlobalIndex first = std::max(start, rows.first) - rows.first;
    const GlobalIndex last = std::min(start + length, rows.last) - rows.first;
    if (first < last) stretches.push_back({static_cast<Index>(first), static_cast<Index>(last)});
  }
  return stretches;
}

}  // namespace diasolve::multigrid

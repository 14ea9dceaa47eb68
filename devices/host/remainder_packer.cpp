#include "devices/host/remainder_packer.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

namespace diasolve::host {
namespace {

using Row = std::span<const Leftover>;

// A long row loses little to its last step, and reads x in order.
constexpr std::size_t always_long = 128;

std::vector<Row> rows_longest_first(std::span<const Leftover> leftovers) {
  std::vector<Row> rows;
  for (auto first = leftovers.begin(); first != leftovers.end();) {
    const auto last = std::find_if(first, leftovers.end(),
                                   [&](const Leftover& entry) { return entry.row != first->row; });
    rows.emplace_back(first, last);
    first = last;
  }
  // A counting sort, in which the long rows share one place and keep their order.
  const auto place_of = [](Row row) { return always_long - std::min(row.size(), always_long); };
  std::array<std::size_t, always_long + 1> next{};
  for (const Row row : rows) ++next[place_of(row)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), std::size_t{0});
  std::vector<Row> sorted(rows.size());
  for (const Row row : rows) sorted[next[place_of(row)]++] = row;
  return sorted;
}

Index steps_when_spread(Row row) { return divide_up(static_cast<Index>(row.size()), slice_rows); }

/// Whether the first of these rows is better on its own than in a group with the next seven.
bool stands_alone(std::span<const Row> rows) {
  Index steps_apart = 0;
  for (const Row row : rows.first(std::min<std::size_t>(rows.size(), slice_rows))) {
    steps_apart += steps_when_spread(row) + 1;  // adding up the lanes costs about a step
  }
  return rows[0].size() >= always_long || steps_apart <= static_cast<Index>(rows[0].size()) + 1;
}

/// Appends so many steps. `entry_of(step, lane)` gives a row and a place in it. Past the row's end
/// that is padding: a zero in its last column, so that it reads nothing new.
template <class EntryOf>
void append_steps(Index steps, const RemainderOfStripe& stripe, Remainder& remainder,
                  EntryOf entry_of) {
  const std::size_t count = std::size_t{slice_rows} * steps;
  std::size_t position = remainder.values.size();
  remainder.values.resize(position + count);
  const auto fill = [&]<class Column>(LargeVector<Column>& columns) {
    columns.resize(columns.size() + count);
    Column* next = &columns[columns.size() - count];
    for (Index step = 0; step < steps; ++step, position += slice_rows) {
      SliceValues values;
      for (Index lane = 0; lane < slice_rows; ++lane) {
        const auto [row, place] = entry_of(step, lane);
        const Leftover& entry = row[std::min<std::size_t>(place, row.size() - 1)];
        values[lane] = place < std::ssize(row) ? entry.value : 0;
        *next++ = static_cast<Column>(entry.column - stripe.reads.first);
      }
      remainder.values.put(position, values);
    }
  };
  stripe.near ? fill(remainder.near_columns) : fill(remainder.far_columns);
}

void append_long_row(Row row, Index first_row, const RemainderOfStripe& stripe,
                     Remainder& remainder) {
  const Index steps = steps_when_spread(row);
  remainder.long_rows.push_back({steps, row[0].row - first_row});
  append_steps(steps, stripe, remainder,
               [&](Index step, Index lane) { return std::pair(row, step * slice_rows + lane); });
}

/// Lanes beyond the last of `rows` add zero to it.
void append_group(std::span<const Row> rows, Index first_row, const RemainderOfStripe& stripe,
                  Remainder& remainder) {
  const auto count = static_cast<Index>(rows.size());
  RowGroup group{.steps = static_cast<Index>(rows[0].size())};
  for (Index lane = 0; lane < slice_rows; ++lane) {
    group.rows[lane] =
        static_cast<std::uint16_t>(rows[std::min(lane, count - 1)][0].row - first_row);
  }
  remainder.groups.push_back(group);
  append_steps(group.steps, stripe, remainder, [&](Index step, Index lane) {
    return lane < count ? std::pair(rows[lane], step) : std::pair(rows.back(), group.steps);
  });
}

}  // namespace

RemainderOfStripe pack_remainder(std::span<const Leftover> leftovers, Index first_row,
                                 Remainder& remainder) {
  RemainderOfStripe stripe{.long_rows = {remainder.long_rows.size()},
                           .groups = {remainder.groups.size()},
                           .first_value = remainder.values.size()};
  const std::vector<Row> sorted = rows_longest_first(leftovers);
  for (const Row row : sorted) {
    stripe.reads = hull(stripe.reads, {row.front().column, row.back().column + 1});
  }
  stripe.near = stripe.reads.size() - 1 <= std::numeric_limits<std::uint16_t>::max();
  stripe.first_column = stripe.near ? remainder.near_columns.size() : remainder.far_columns.size();

  std::span<const Row> rows = sorted;
  for (; !rows.empty() && stands_alone(rows); rows = rows.subspan(1)) {
    append_long_row(rows[0], first_row, stripe, remainder);
  }
  while (!rows.empty()) {
    const std::size_t count = std::min<std::size_t>(rows.size(), slice_rows);
    append_group(rows.first(count), first_row, stripe, remainder);
    rows = rows.subspan(count);
  }
  stripe.long_rows.last = remainder.long_rows.size();
  stripe.groups.last = remainder.groups.size();
  return stripe;
}

}  // namespace diasolve::host

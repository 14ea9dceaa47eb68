#include "spmv/diagonals.hpp"

#include <algorithm>
#include <utility>

namespace diasolve {
namespace {

/// Zeros of opposite signs differ too, so that nothing is lost.
std::uint64_t difference(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) ^ std::bit_cast<std::uint64_t>(b);
}

/// Has no early exit, so that it needs no branch for each row.
bool matches(const Diagonals::Values& held, RowRange rows, const double* given,
             std::ptrdiff_t stride) {
  std::uint64_t differences = 0;
  for (Index row = rows.first; row < rows.last; ++row, given += stride)
    differences |= difference(held.at(row), *given);
  return differences == 0;
}

}  // namespace

// A run costs a kernel about as much as five of its rows.
bool Diagonals::suit(std::int64_t rows, std::int64_t entries, std::size_t diagonals,
                     std::size_t runs) {
  return rows > 0 && diagonals <= most &&
         static_cast<std::int64_t>(diagonals) * rows <= 2 * entries &&
         5 * static_cast<std::int64_t>(runs) <= rows;
}

bool Diagonals::add(const CsrView& piece) {
  constexpr Index cached_rows = 128;  // are read once for each diagonal
  const Index start = runs_.empty() ? 0 : runs_.back().last;
  for (Index first = 0, last = 0; first < piece.rows; first = last) {
    last = piece.end_of_run({first, std::min(piece.rows, first + cached_rows)});
    if (!start_run(start + first, piece.columns_of(first))) return false;
    const RowRange rows{start + first, start + last};
    runs_.back().last = rows.last;
    run_of_stretch_.resize(divide_up<std::int64_t>(rows.last, stretch_rows),
                           static_cast<Index>(runs_.size() - 1));
    // A mirror image may lie in these same rows, so the upper diagonals come first.
    const Index length = piece.row_length(first);
    const double* given = piece.values.data() + piece.row_starts[first] + length;
    for (Set set = runs_.back().set; set != 0; set ^= std::bit_floor(set))
      take(std::bit_width(set) - 1, rows, --given, length);
    nonzeros_ += rows.size() * length;
  }
  return start + piece.rows < rows_ || suit(rows_, nonzeros_, values_.size(), runs_.size());
}

/// Or of the next diagonal up, if there is none at this offset.
std::size_t Diagonals::number_of(Offset offset) const {
  return std::ranges::lower_bound(values_, offset, {}, &Values::offset) - values_.begin();
}

bool Diagonals::start_run(Index row, std::span<const Index> columns) {
  Set set = 0;
  std::size_t number = 0;
  for (const Index column : columns) {
    const Offset offset = column - row;
    while (number < values_.size() && values_[number].offset < offset) ++number;
    if (!has(number, offset)) {
      if (!suit(rows_, most_entries_, values_.size() + 1, 0)) return false;
      values_.insert(values_.begin() + static_cast<std::ptrdiff_t>(number), {offset});
      holdings_.insert(holdings_.begin() + static_cast<std::ptrdiff_t>(number), Holding());
      for (Run& run : runs_) run.set += run.set >> number << number;  // the higher bits move up
    }
    set |= Set{1} << number;
  }
  if (runs_.empty() || runs_.back().set != set) runs_.push_back({row, row, set});
  return suit(rows_, most_entries_, values_.size(), runs_.size());
}

/// Holds the diagonal in the cheapest way that all of its values so far allow.
void Diagonals::take(std::size_t number, RowRange rows, const double* given,
                     std::ptrdiff_t stride) {
  Values& values = values_[number];
  Holding& holding = holdings_[number];
  const bool first = !std::exchange(holding.has_entries, true);
  if (first && values.offset < 0 && has(number_of(-values.offset), -values.offset)) {
    holding.mirrors = true;
    show_to_mirror(number_of(-values.offset));
  }
  if (holding.mirrors && fits_mirror(number, rows, given, stride)) return;
  holding.mirrors = false;
  if (first) {
    values = {.offset = values.offset, .constant = *given};
    show_to_mirror(number);
  }
  if (!values.array && matches(values, rows, given, stride)) return;
  if (!holding.array) give_array(number, first ? 0 : rows.first);
  for (Index row = rows.first; row < rows.last; ++row, given += stride) holding.array[row] = *given;
}

/// Where the upper diagonal has no entry, as in a row that a Dirichlet condition has emptied, its
/// array is free to hold the lower one's.
bool Diagonals::fits_mirror(std::size_t number, RowRange rows, const double* given,
                            std::ptrdiff_t stride) {
  const Values& lower = values_[number];
  if (matches(lower, rows, given, stride)) return true;
  const std::size_t upper = number_of(-lower.offset);
  for (Index row = rows.first; row < rows.last; ++row, given += stride) {
    if (difference(lower.at(row), *given) == 0) continue;
    const Index column = row + lower.offset;
    if (!lower.array || (runs_from(column).front().set >> upper & 1) != 0) return false;
    holdings_[upper].array[column] = *given;
  }
  return true;
}

void Diagonals::give_array(std::size_t number, Index rows_so_far) {
  Values& values = values_[number];
  double* const array = arrays_.emplace_back(rows_, arrays_.size()).values().data();
  for (Index row = std::max(0, -values.offset); row < rows_so_far; ++row)
    array[row] = values.at(row);
  holdings_[number].array = array;
  values = {.offset = values.offset, .array = array};
  show_to_mirror(number);
}

void Diagonals::show_to_mirror(std::size_t number) {
  const Values upper = values_[number];
  const std::size_t lower = number_of(-upper.offset);
  if (upper.offset > 0 && has(lower, -upper.offset) && holdings_[lower].mirrors)
    values_[lower] = {-upper.offset, -upper.offset, upper.array, upper.constant};
}

std::int64_t Diagonals::bytes() const {
  return static_cast<std::int64_t>(sizeof(double) * arrays_.size() * rows_ +
                                   std::span(runs_).size_bytes());
}

/// The rows in which a diagonal has entries, each plus `shift`.
std::vector<RowRange> Diagonals::rows_on(std::size_t number, Offset shift) const {
  std::vector<RowRange> ranges;
  for (const Run& run : runs_) {
    if ((run.set >> number & 1) == 0) continue;
    if (ranges.empty() || ranges.back().last != run.first + shift)
      ranges.push_back({run.first + shift});
    ranges.back().last = run.last + shift;
  }
  return ranges;
}

bool Diagonals::plainly_symmetric() const {
  for (std::size_t lower = 0; lower < values_.size(); ++lower) {
    const std::size_t upper = values_.size() - 1 - lower;
    const Offset offset = values_[lower].offset;
    if (values_[upper].offset != -offset) return false;
    if (offset < 0 && (!holdings_[lower].mirrors || rows_on(lower, offset) != rows_on(upper, 0)))
      return false;
  }
  return true;
}

}  // namespace diasolve

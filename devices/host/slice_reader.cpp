#include "devices/host/slice_reader.hpp"

#include <algorithm>
#include <utility>

#include "support/checksum.hpp"

namespace diasolve::host {

Slice SliceReader::read(Index first_row, std::vector<Leftover>& leftovers) {
  const std::span<const Offset> offsets = offsets_inside(first_row);
  values_.assign(offsets.size() + 1, SliceValues{});
  const Index rows = std::min(slice_rows, matrix_.rows - first_row);
  bool marked = false;
  for (Index row = first_row; row < first_row + rows; ++row) {
    if (offsets.empty() || is_scattered(row)) {
      matrix_.for_each_in_row(row, [&](Index column, double value) {
        leftovers.push_back({row, column, value});
      });
    } else if (!copy_full_row(row, offsets)) {
      if (!std::exchange(marked, true)) mark(offsets, true);
      sort_out_row(row, leftovers);
    }
  }
  if (marked) mark(offsets, false);
  return {first_row, offsets, std::span(values_).subspan(1)};
}

void SliceReader::mark(std::span<const Offset> offsets, bool on) {
  if (places_.empty()) {
    const auto [least, most] = std::ranges::minmax(layout_.offsets);
    least_offset_ = least;
    places_.resize(std::size_t{2} + most - least);
  }
  for (std::size_t k = 0; k < offsets.size(); ++k)
    places_[offsets[k] - std::int64_t{least_offset_}] = on ? static_cast<Index>(k + 1) : 0;
}

bool SliceReader::copy_full_row(Index row, std::span<const Offset> offsets) {
  const auto columns = matrix_.columns_of(row);
  if (columns.size() != offsets.size()) return false;
  Index differences = 0;
  for (std::size_t k = 0; k < columns.size(); ++k) differences |= (columns[k] - row) ^ offsets[k];
  if (differences != 0) return false;
  const double* values = matrix_.values.data() + matrix_.row_starts[row];
  for (SliceValues& term : std::span(values_).subspan(1)) term[row % slice_rows] = *values++;
  return true;
}

void SliceReader::sort_out_row(Index row, std::vector<Leftover>& leftovers) {
  const std::span<const Index> columns = matrix_.columns_of(row);
  const double* const values = matrix_.values.data() + matrix_.row_starts[row];
  const std::size_t length = columns.size();
  if (row_places_.size() < length) row_places_.resize(2 * length);
  Index* const found = row_places_.data();
  const Index* const places = places_.data();
  const std::uint64_t beyond = places_.size() - 1;
  const std::int64_t first_column = std::int64_t{row} + least_offset_;
  // Short loops with no branch are quicker than one that must guess where each entry goes.
  Index left = 0;
  for (std::size_t k = 0; k < length; ++k) {
    found[k] = places[std::min(static_cast<std::uint64_t>(columns[k] - first_column), beyond)];
    left += found[k] == 0 ? 1 : 0;
  }
  SliceValues* const terms = values_.data();
  const Index lane = row % slice_rows;
  for (std::size_t k = 0; k < length; ++k) terms[found[k]][lane] = values[k];
  if (std::exchange(left, 0) == 0) return;
  for (std::size_t k = 0; k < length; ++k) {
    const Index place = found[k];
    found[left] = static_cast<Index>(k);
    left += place == 0 ? 1 : 0;
  }
  const std::size_t first = leftovers.size();
  leftovers.resize(first + left);
  for (Index k = 0; k < left; ++k)
    leftovers[first + k] = {row, columns[found[k]], values[found[k]]};
}

std::span<const Offset> SliceReader::offsets_inside(Index first_row) {
  if (matrix_.rows - first_row < slice_rows) return {};
  while (layout_.pieces[piece_].rows.last <= first_row) ++piece_;
  std::span<const Offset> offsets = layout_.offsets_of(layout_.pieces[piece_]);
  const Offset largest = matrix_.columns - slice_rows - first_row;
  while (!offsets.empty() && offsets.front() < -first_row) offsets = offsets.subspan(1);
  while (!offsets.empty() && offsets.back() > largest) offsets = offsets.first(offsets.size() - 1);
  return offsets;
}

bool SliceReader::is_scattered(Index row) const {
  return std::binary_search(layout_.scattered_rows.begin(), layout_.scattered_rows.end(), row);
}

std::size_t SliceValuesHash::operator()(const SliceValues& values) const {
  std::uint64_t sum = 0;
  for (const double value : values)
    sum = std::rotl(sum, 23) * 5 + std::bit_cast<std::uint64_t>(value);
  return scramble(sum);
}

}  // namespace diasolve::host

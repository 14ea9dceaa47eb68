#include "devices/host/slice_packer.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

namespace diasolve::host {

SlicePacker::SlicePacker(const ValueSurvey& survey, RowRange rows, bool narrow, Index most_slices)
    : rows_(rows),
      most_slices_(most_slices),
      slices_{.pairs = ValueArray(narrow), .stream = ValueArray(narrow)} {
  for (const Offset offset : survey.tabled) routes_[offset] = {Store::table};
  // Arrays a whole number of pages apart would all compete for the same cache sets.
  const std::int64_t pitch = round_up<std::int64_t>(rows.size(), 1024) + 10 * slice_rows;
  std::int64_t position = 0;
  for (const Offset offset : survey.paired) {
    if (survey.folded) {
      routes_[offset] = {Store::folded};
      continue;
    }
    if (position + pitch > std::numeric_limits<Index>::max()) break;
    routes_[offset] = {Store::pairs, static_cast<Index>(position)};
    routes_[-offset] = {Store::pairs, static_cast<Index>(position - offset)};
    position += pitch;
  }
  slices_.pairs.resize(position);
  const std::size_t terms = survey.streamed_terms + (survey.folded ? survey.paired_terms : 0);
  slices_.stream.reserve((terms + terms / 8) * slice_rows);
}

void SlicePacker::add(const Slice& slice) {
  find_routes(slice.offsets);
  const Index row = slice.first_row - rows_.first;
  // A mirror image may lie in this same slice, so the upper diagonals go in first.
  for (std::size_t k = slice.offsets.size(); k-- > 0 && slice.offsets[k] > 0;) {
    const Route& route = *slice_routes_[k];
    if (route.store == Store::pairs) slices_.pairs.put(route.position + row, slice.values[k]);
  }
  list_.assign(list_head_words, 0);
  folded_values_.clear();
  streamed_values_.clear();
  paired_terms_.clear();
  folded_terms_.clear();
  streamed_terms_.clear();
  for (std::size_t k = 0; k < slice.offsets.size(); ++k) add_term(slice, k);
  list_[tabled_terms] = static_cast<Index>((list_.size() - list_head_words) / 2);
  list_[paired_terms] = static_cast<Index>(paired_terms_.size() / 2 + folded_terms_.size());
  list_[streamed_terms] = static_cast<Index>(streamed_terms_.size());
  list_[largest_offset] = slice.offsets.empty() ? 0 : slice.offsets.back();
  list_.insert(list_.end(), paired_terms_.begin(), paired_terms_.end());
  list_.insert(list_.end(), folded_terms_.begin(), folded_terms_.end());
  list_.insert(list_.end(), streamed_terms_.begin(), streamed_terms_.end());

  if (block_slices_ == most_slices_ || list_ != block_list_) end_block();
  ++block_slices_;
  block_list_.swap(list_);
  block_values_.insert(block_values_.end(), folded_values_.begin(), folded_values_.end());
  block_values_.insert(block_values_.end(), streamed_values_.begin(), streamed_values_.end());
}

SlicesOfStripe SlicePacker::end_stripe() {
  end_block();
  const std::size_t blocks = slices_.blocks.size();
  const SlicesOfStripe ended{{stripe_.blocks.first, blocks}, stripe_.first_streamed};
  stripe_ = {{blocks, blocks}, slices_.stream.size()};
  return ended;
}

void SlicePacker::find_routes(std::span<const Offset> offsets) {
  if (std::ranges::equal(offsets, routed_offsets_)) return;
  routed_offsets_.assign(offsets.begin(), offsets.end());
  slice_routes_.clear();
  for (const Offset offset : offsets) {
    const auto found = routes_.find(offset);
    slice_routes_.push_back(found == routes_.end() ? &to_stream_ : &found->second);
  }
}

bool SlicePacker::find_in_table(const SliceValues& values, Route& route) {
  constexpr std::size_t most_table_terms = 1 << 14;  // a megabyte: more would not stay in cache
  LargeVector<double>& table = slices_.table;
  if (!table.empty() && std::equal(values.begin(), values.end(), &table[route.position])) {
    return true;
  }
  if (const auto found = table_positions_.find(values); found != table_positions_.end()) {
    route.position = found->second;
    return true;
  }
  if (table.size() == most_table_terms * slice_rows) return false;
  route.position = static_cast<Index>(table.size());
  table_positions_.emplace(values, route.position);
  table.insert(table.end(), values.begin(), values.end());
  return true;
}

void SlicePacker::add_term(const Slice& slice, std::size_t term) {
  const Index row = slice.first_row - rows_.first;
  const Offset offset = slice.offsets[term];
  const SliceValues& values = slice.values[term];
  Route& route = *slice_routes_[term];
  if (route.store == Store::table && find_in_table(values, route)) {
    list_.push_back(offset);
    list_.push_back(route.position);
  } else if (route.store == Store::pairs &&
             (offset > 0 ||
              (row + offset >= 0 && slices_.pairs.holds(route.position + row, values)))) {
    paired_terms_.push_back(offset);
    paired_terms_.push_back(route.position);
  } else if (route.store == Store::folded && offset <= slice.largest_folded) {
    folded_terms_.push_back(offset);
    folded_values_.push_back(values);
  } else {
    streamed_terms_.push_back(offset);
    streamed_values_.push_back(values);
  }
}

void SlicePacker::end_block() {
  constexpr std::size_t most_remembered_lists = 1 << 12;
  if (block_slices_ == 0) return;
  if (list_positions_.size() == most_remembered_lists) list_positions_.clear();
  LargeVector<Index>& lists = slices_.lists;
  const auto fresh = static_cast<Index>(lists.size());
  const auto known =
      list_positions_
          .try_emplace(
              std::hash<std::string_view>()({reinterpret_cast<const char*>(block_list_.data()),
                                             std::span(block_list_).size_bytes()}),
              fresh)
          .first;
  if (std::ranges::mismatch(block_list_, std::span(lists).subspan(known->second)).in1 !=
      block_list_.end()) {
    known->second = fresh;
    lists.insert(lists.end(), block_list_.begin(), block_list_.end());
  }
  slices_.blocks.push_back({block_slices_, known->second});

  const auto terms = static_cast<Index>(block_values_.size()) / block_slices_;
  std::size_t position = slices_.stream.size();
  slices_.stream.resize(position + block_values_.size() * slice_rows);
  for (Index term = 0; term < terms; ++term) {
    for (Index slice = 0; slice < block_slices_; ++slice, position += slice_rows)
      slices_.stream.put(position, block_values_[slice * terms + term]);
  }
  block_values_.clear();
  block_slices_ = 0;
}

}  // namespace diasolve::host

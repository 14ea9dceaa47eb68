#pragma once

#include <unordered_map>
#include <vector>

#include "devices/host/packed.hpp"
#include "devices/host/slice_reader.hpp"
#include "devices/host/value_survey.hpp"

namespace diasolve::host {

/// Turns one part's slices, in order, into blocks and values.
class SlicePacker {
 public:
  SlicePacker(const ValueSurvey& survey, RowRange rows, bool narrow, Index most_slices);

  void add(const Slice& slice);
  /// Ends the current block, and tells where the slices added since the last call went.
  SlicesOfStripe end_stripe();
  Slices finish() { return std::move(slices_); }

 private:
  enum class Store { table, pairs, folded, stream };

  struct Route {
    Store store = Store::stream;
    Index position = 0;  // of the diagonal in the pairs, or of its latest values in the table
  };

  void find_routes(std::span<const Offset> offsets);
  bool find_in_table(const SliceValues& values, Route& route);
  void add_term(const Slice& slice, std::size_t term);
  void end_block();

  RowRange rows_;
  Index most_slices_;  // in a block
  Slices slices_;
  SlicesOfStripe stripe_;
  std::unordered_map<Offset, Route> routes_;  // a diagonal that is not here is streamed
  Route to_stream_;
  std::unordered_map<SliceValues, Index, SliceValuesHash> table_positions_;
  std::unordered_map<std::size_t, Index> list_positions_;  // by a hash of the list

  // The block in hand.
  Index block_slices_ = 0;
  std::vector<Index> block_list_;
  std::vector<SliceValues> block_values_;  // the folded and streamed ones, slice by slice

  // The slice in hand.
  std::vector<Offset> routed_offsets_;
  std::vector<Route*> slice_routes_;
  std::vector<Index> list_;  // its head and tabled terms, to which the others are then joined
  std::vector<Index> paired_terms_;
  std::vector<Index> folded_terms_;
  std::vector<Index> streamed_terms_;
  std::vector<SliceValues> folded_values_;
  std::vector<SliceValues> streamed_values_;
};

}  // namespace diasolve::host

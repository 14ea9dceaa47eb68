#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>
#include <vector>

#include "devices/host/large_vector.hpp"
#include "devices/host/schedule.hpp"

// The host's own layout of any diagonal format. Rows are taken eight at a time, as a slice. A term
// is one diagonal within one slice: eight values, and eight neighbouring entries of x.

namespace diasolve::host {

constexpr Index slice_rows = 8;
using SliceValues = std::array<double, slice_rows>;

/// Matrix values as double, or as float where that loses nothing.
class ValueArray {
 public:
  ValueArray() = default;
  explicit ValueArray(bool narrow) : narrow_(narrow) {}

  std::size_t size() const { return narrow_ ? floats_.size() : doubles_.size(); }
  std::size_t bytes() const { return size() * (narrow_ ? sizeof(float) : sizeof(double)); }
  void reserve(std::size_t count) { narrow_ ? floats_.reserve(count) : doubles_.reserve(count); }
  void resize(std::size_t count) { narrow_ ? floats_.resize(count) : doubles_.resize(count); }

  void put(std::size_t position, const SliceValues& values) {
    if (narrow_) {
      std::copy(values.begin(), values.end(), floats_.data() + position);
    } else {
      std::copy(values.begin(), values.end(), doubles_.data() + position);
    }
  }
  bool holds(std::size_t position, const SliceValues& values) const {
    return narrow_ ? std::equal(values.begin(), values.end(), floats_.data() + position)
                   : std::equal(values.begin(), values.end(), doubles_.data() + position);
  }

  template <class Value>
  const Value* data() const {
    if constexpr (std::is_same_v<Value, float>) {
      return floats_.data();
    } else {
      return doubles_.data();
    }
  }

 private:
  bool narrow_ = false;
  LargeVector<float> floats_;
  LargeVector<double> doubles_;
};

/// A few neighbouring slices with the same terms, which are multiplied together.
struct Block {
  Index slices = 0;
  Index list = 0;  // where its terms start in Slices::lists
};

/// The words that start a list of terms. After them come an offset and a position for each tabled
/// term, the same for each paired term, and an offset for each streamed term. In a folded part a
/// paired term has an offset alone, and its values are in the stream.
enum ListHead { tabled_terms, paired_terms, streamed_terms, largest_offset, list_head_words };

/// The entries on diagonals. Every term's entries of x are inside x.
struct Slices {
  LargeVector<Block> blocks;
  LargeVector<Index> lists;
  /// Values that recur, as those of a constant diagonal do, once for each pattern of gaps. A term's
  /// values are at its position.
  LargeVector<double> table;
  /// Whole upper diagonals, which their mirror images read too, shifted. A term's values are at its
  /// position plus the slice's first row, counted from the part's.
  ValueArray pairs;
  /// All other values, in the order of their use: by block, then by term, then by slice.
  ValueArray stream;
};

/// Eight rows of like length, one a lane.
struct RowGroup {
  Index steps = 0;
  std::array<std::uint16_t, slice_rows> rows{};  // counted from the stripe's first
};

/// One row, spread over the lanes.
struct LongRow {
  Index steps = 0;
  Index row = 0;  // counted from the stripe's first
};

/// The entries on no diagonal, in steps of eight columns and values: in each stripe the long
/// rows' steps, then the groups'.
struct Remainder {
  LargeVector<LongRow> long_rows;
  LargeVector<RowGroup> groups;
  LargeVector<std::uint16_t> near_columns;
  LargeVector<Index> far_columns;
  ValueArray values;
};

struct SlicesOfStripe {
  Extent blocks;
  std::size_t first_streamed = 0;
};

struct RemainderOfStripe {
  Extent long_rows;
  Extent groups;
  std::size_t first_value = 0;
  std::size_t first_column = 0;  // in near_columns if `near`, else in far_columns
  bool near = false;
  RowRange reads;  // columns are counted from the first of these

  bool empty() const { return reads.size() == 0; }
};

struct Stripe {
  Footprint footprint;
  SlicesOfStripe slices;
  RemainderOfStripe remainder;
};

/// One thread's rows. It packs them itself, so their memory is near it.
struct Part {
  Footprint footprint;
  bool narrow = false;      // its ValueArrays hold floats
  Index folded_reach = 0;   // the largest offset of a folded term; 0 if the pairs are arrays
  Index prefetch_rows = 0;  // how far ahead to ask for x and the pairs; 0 if all stays in cache
  std::vector<Stripe> stripes;
  Slices slices;
  Remainder remainder;
};

}  // namespace diasolve::host

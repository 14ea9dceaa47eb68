#pragma once

#include <span>
#include <vector>

#include "devices/host/packed.hpp"
#include "spmv/layout.hpp"

namespace diasolve::host {

/// An entry that no term holds.
struct Leftover {
  Index row = 0;
  Index column = 0;
  double value = 0;
};

struct Slice {
  Index first_row = 0;
  std::span<const Offset> offsets;      // ascending
  std::span<const SliceValues> values;  // one for each offset
  Offset largest_folded = 0;            // further out, a mirror image would lie beyond the part
};

/// Reads a matrix slice by slice, as a layout with cuts between slices divides it. A diagonal that
/// would read outside x, and a last slice that is short of rows, give leftovers and no terms.
class SliceReader {
 public:
  SliceReader(const CsrView& matrix, const Layout& layout) : matrix_(matrix), layout_(layout) {}

  /// Rows must ascend from call to call. The result is valid until the next.
  Slice read(Index first_row, std::vector<Leftover>& leftovers);

 private:
  std::span<const Offset> offsets_inside(Index first_row);
  /// The quick way, for a row that has just these offsets. False for any other.
  bool copy_full_row(Index row, std::span<const Offset> offsets);
  void mark(std::span<const Offset> offsets, bool on);
  /// By the marked offsets.
  void sort_out_row(Index row, std::vector<Leftover>& leftovers);
  bool is_scattered(Index row) const;

  CsrView matrix_;
  const Layout& layout_;
  std::size_t piece_ = 0;
  std::vector<SliceValues> values_;  // the first takes what belongs to no term
  /// In `values_`, of each offset from the layout's least. The last stands for all beyond them.
  std::vector<Index> places_;
  Offset least_offset_ = 0;
  std::vector<Index> row_places_;
};

/// Mixes the bits of eight values.
struct SliceValuesHash {
  std::size_t operator()(const SliceValues& values) const;
};

}  // namespace diasolve::host

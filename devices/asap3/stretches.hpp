#pragma once

#include <cstdint>
#include <vector>

#include "devices/asap3/mapping.hpp"
#include "spmv/layout.hpp"

namespace diasolve::asap3 {

/// The ring of x that a lane of the diagonal mapping keeps, and the tiles of rows that it serves.
struct Window {
  int lanes_per_memory = 0;  // 0 if the ring is in data memory
  Index words = 0;
  Index tile_rows = 0;
  Offset lowest_offset = 0;
  Index kept_words = 0;  // of the matrix, that have room in the lane's memory after the ring

  /// How many neighbouring offsets one run can serve.
  Index band_width() const { return words - tile_rows + 1; }
};

/// The smallest window that spans the matrix's diagonals, or else the largest there is. One that
/// `keeps` has a shared memory to itself, if that holds more values than a lane reads x twice.
Window choose_window(const CsrView& matrix, const Variants& variants, const Machine& machine,
                     bool keeps);

/// Values that follow one another on a diagonal, inside the matrix and within one tile.
/// An entry of the remainder is a stretch of one.
struct Stretch {
  Index row = 0;
  Index column = 0;
  Index length = 0;
  std::int64_t first_value = 0;  // among the layout's slots and then the remainder's entries
};

/// The stretches that one run multiplies, tile by tile.
using Band = std::vector<Stretch>;

/// The layout's block height is the window's tile height. Empty bands are left out.
std::vector<Band> cut_bands(const Layout& layout, const CsrView& remainder, const Window& window);

}  // namespace diasolve::asap3

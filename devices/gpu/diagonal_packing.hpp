#pragma once

#include "devices/gpu/records.hpp"
#include "spmv/layout.hpp"

namespace diasolve::gpu {

/// A matrix as kernels/diagonals.cl reads it. Within a tile, a diagonal of a few distinct values is
/// a constant and a mask for each; one that equals its mirror image reads that one's values; any
/// other is streamed.
struct PackedDiagonals {
  Index rows = 0;
  std::vector<DiagonalTile> tiles;
  std::vector<TermGroup> groups;
  std::vector<char16_t> masks;  // each distinct set once
  std::vector<double> values;
  std::vector<Index> remainder_starts;
  std::vector<Index> remainder_columns;
  std::vector<double> remainder_values;

  // How many of the tiles' diagonals are of each kind.
  std::int64_t constant = 0;
  std::int64_t mirrored = 0;
  std::int64_t streamed = 0;
  std::int64_t padding = 0;  // stored zeros

  std::int64_t bytes() const;
};

/// Which diagonals each tile keeps.
Layout cut_into_tiles(const CsrView& matrix);

PackedDiagonals pack_diagonals(const CsrView& matrix, const Layout& layout);

}  // namespace diasolve::gpu

#pragma once

#include <vector>

#include "devices/host/large_vector.hpp"
#include "devices/host/schedule.hpp"

// Rows are taken four at a time, as a group. A block is one column within one group: four values,
// and one entry of x. Where a node has several unknowns, its rows share their columns, and the
// blocks are nearly full however the nodes are numbered.

namespace diasolve::host {

constexpr Index group_rows = 4;

/// One thread's rows.
struct BlockPart {
  Footprint footprint;
  std::vector<Footprint> stripes;
  LargeVector<Index> group_starts;  // in blocks, with one more for the end
  LargeVector<Index> columns;
  LargeVector<double> values;
};

/// Finds the blocks of groups that come in ascending order.
class BlockFinder {
 public:
  explicit BlockFinder(const CsrView& matrix) : matrix_(matrix), block_of_(matrix.columns, -1) {}

  /// Of the groups so far.
  Index blocks() const { return blocks_; }

  /// Calls visit(block, lane, entry) for the entries of the group that starts at this row.
  template <class Visit>
  void add_group(Index first_row, Visit visit) {
    const Index first_block = blocks_;
    Index next = blocks_;
    const Index* const columns = matrix_.column_indices.data();
    for (Index lane = 0; lane < std::min(group_rows, matrix_.rows - first_row); ++lane) {
      const Index end = matrix_.row_starts[first_row + lane + 1];
      for (Index entry = matrix_.row_starts[first_row + lane]; entry < end; ++entry) {
        Index& block = block_of_[columns[entry]];
        // Whether a column is new cannot be predicted, so there is no branch on it.
        const Index is_new = block < first_block ? 1 : 0;
        block += is_new * (next - block);
        next += is_new;
        visit(block, lane, entry);
      }
    }
    blocks_ = next;
  }
  void count_group(Index first_row) {
    add_group(first_row, [](Index, Index, Index) {});
  }

 private:
  CsrView matrix_;
  std::vector<Index> block_of_;  // each column's latest
  Index blocks_ = 0;
};

/// Thinner blocks have so many bytes that they would not stay in the cache.
constexpr double least_entries_a_block = 2.5;

// The rows start with a group.
Index count_blocks(const CsrView& matrix, RowRange rows);
BlockPart pack_blocks(const CsrView& matrix, RowRange rows);

}  // namespace diasolve::host

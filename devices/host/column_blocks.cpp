#include "devices/host/column_blocks.hpp"

namespace diasolve::host {

Index count_blocks(const CsrView& matrix, RowRange rows) {
  BlockFinder finder(matrix);
  for (Index group = 0; group < divide_up(rows.size(), group_rows); ++group)
    finder.count_group(rows.first + group * group_rows);
  return finder.blocks();
}

BlockPart pack_blocks(const CsrView& matrix, RowRange rows) {
  BlockPart part{.footprint = {rows}};
  part.columns.resize(count_blocks(matrix, rows));
  part.values.resize(group_rows * part.columns.size());
  part.group_starts.push_back(0);
  BlockFinder finder(matrix);
  for (Index group = 0; group < divide_up(rows.size(), group_rows); ++group) {
    finder.add_group(rows.first + group * group_rows, [&](Index block, Index lane, Index entry) {
      part.columns[block] = matrix.column_indices[entry];
      part.values[std::size_t{group_rows} * block + lane] = matrix.values[entry];
    });
    part.group_starts.push_back(finder.blocks());
  }
  for (const RowRange stripe : cut_stripes(matrix, rows, group_rows)) {
    part.stripes.push_back({stripe, columns_read(matrix, stripe)});
    part.footprint.reads = hull(part.footprint.reads, part.stripes.back().reads);
  }
  return part;
}

}  // namespace diasolve::host

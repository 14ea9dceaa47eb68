#include "inputs/assemble.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace diasolve {
namespace {

/// Sorts each row by column and adds its duplicates, closing the gaps that they leave.
void merge_rows(const std::string& name, RowBlock& block) {
  auto& columns = block.column_indices;
  auto& values = block.values;
  std::vector<std::pair<GlobalIndex, double>> sorted;
  Index kept = 0;
  for (Index row = 0, first = 0; row < block.rows.size(); ++row) {
    const Index last = block.row_starts[row + 1];
    const auto end = columns.begin() + last;
    if (kept == first &&
        std::adjacent_find(columns.begin() + first, end, std::greater_equal()) == end) {
      kept = first = last;
      continue;
    }
    sorted.clear();
    for (; first < last; ++first) sorted.emplace_back(columns[first], values[first]);
    std::sort(sorted.begin(), sorted.end());
    for (const auto& [column, value] : sorted) {
      if (kept == block.row_starts[row] || columns[kept - 1] != column) {
        columns[kept] = column;
        values[kept++] = value;
      } else if (values[kept - 1] += value; !std::isfinite(values[kept - 1])) {
        refuse(name, fmt::format("the duplicates in row {}, column {} add up to infinity; scale "
                                 "the values down",
                                 block.rows.first + row + 1, column + 1));
      }
    }
    block.row_starts[row + 1] = kept;
  }
  columns.resize(kept);
  values.resize(kept);
}

/// Fills the block's rows, and releases the chunks that have no entry beyond them.
void fill_block(const std::string& name, Pile& pile, RowBlock& block) {
  const GlobalIndex first = block.rows.first;
  const auto rows = static_cast<std::uint64_t>(block.rows.size());
  std::vector<StoredChunk*> chunks;
  for (StoredChunk& chunk : pile.chunks) {
    if (chunk.reaches(first, block.rows.last)) chunks.push_back(&chunk);
  }
  const auto for_each_inside = [=](const StoredChunk& chunk, auto visit) {
    chunk.for_each([&](const Entry& entry) {
      if (const auto row = static_cast<std::uint64_t>(entry.row - first); row < rows)
        visit(row, entry);
    });
  };
  // Place r + 1 counts row r, then marks where its next entry goes, and so ends as its end.
  reserve_large(block.row_starts, rows + 1);
  block.row_starts.assign(rows + 1, 0);
  Index* const next = block.row_starts.data() + 1;
  for (const StoredChunk* chunk : chunks)
    for_each_inside(*chunk, [next](std::uint64_t row, const Entry&) { ++next[row]; });
  Index entries = 0;
  for (std::uint64_t row = 0; row < rows; ++row) entries += std::exchange(next[row], entries);
  reserve_large(block.column_indices, entries);
  reserve_large(block.values, entries);
  for (StoredChunk* chunk : chunks) {
    // Most files go through the matrix in order, so the rows grow only as the pile shrinks.
    const GlobalIndex end = chunk->end_row();
    const auto reach =
        static_cast<std::size_t>(end < block.rows.last ? next[end - first] : entries);
    block.values.resize(std::max(block.values.size(), reach));
    block.column_indices.resize(block.values.size());
    for_each_inside(*chunk, [next, columns = block.column_indices.data(),
                             values = block.values.data()](std::uint64_t row, const Entry& entry) {
      const Index place = next[row]++;
      columns[place] = entry.column;
      values[place] = entry.value;
    });
    if (end <= block.rows.last) chunk->release();
  }
  merge_rows(name, block);
}

/// Where the pieces end. Each sees off a few chunks, and enough that a chunk is read about twice at
/// most.
std::vector<GlobalIndex> ends_of_pieces(const Share& rows, const Pile& pile) {
  std::vector<GlobalIndex> chunk_ends;
  for (const StoredChunk& chunk : pile.chunks) {
    if (chunk.size() > 0) chunk_ends.push_back(chunk.end_row());
  }
  std::ranges::sort(chunk_ends);
  for (std::size_t step = 2;; step *= 2) {
    std::vector<GlobalIndex> ends;
    for (std::size_t k = step; k < chunk_ends.size(); k += step) ends.push_back(chunk_ends[k - 1]);
    ends.push_back(rows.last);
    ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    std::size_t readings = 0;
    for (GlobalIndex first = rows.first; const GlobalIndex last : ends) {
      for (const StoredChunk& chunk : pile.chunks) readings += chunk.reaches(first, last) ? 1 : 0;
      first = last;
    }
    if (readings <= 2 * chunk_ends.size()) return ends;
  }
}

}  // namespace

RowBlock assemble_rows(const std::string& name, const Share& rows, Pile pile) {
  RowBlock block{.rows = rows, .columns = pile.shape.columns};
  fill_block(name, pile, block);
  block.column_indices.shrink_to_fit();
  block.values.shrink_to_fit();
  return block;
}

void assemble_in_pieces(const std::string& name, const Share& rows, Pile pile,
                        const std::function<void(const RowBlock&)>& take) {
  RowBlock piece{.rows = {rows.first, rows.first, rows.total}, .columns = pile.shape.columns};
  for (const GlobalIndex end : ends_of_pieces(rows, pile)) {
    piece.rows.first = std::exchange(piece.rows.last, end);
    fill_block(name, pile, piece);
    take(piece);
  }
}

}  // namespace diasolve

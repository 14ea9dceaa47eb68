#include "inputs/assemble.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

namespace diasolve {
namespace {

using Places = std::map<std::pair<GlobalIndex, GlobalIndex>, double>;

/// A band in rows [100, 3100), less some rows at its end. Its diagonal comes in two parts.
Chunk band_by_rows() {
  Chunk entries;
  for (std::uint32_t row = 100; row < 3000; ++row) {
    for (const std::uint32_t column : {row - 30, row, row, row + 1})
      entries.push_back({row, column, static_cast<double>(entries.size())});
  }
  return entries;
}

/// Checks what the pieces hold, and gives their number.
int pieces_from(const Chunk& entries) {
  Places expected;
  for (const Entry& entry : entries) expected[{entry.row, entry.column}] += entry.value;
  Pile pile{.shape = {4000, 4000}};
  for (auto first = entries.begin(); first != entries.end(); first += 400)
    pile.add({first, first + 400});
  Places found;
  GlobalIndex next_row = 100;
  int pieces = 0;
  assemble_in_pieces("band", {100, 3100, 4000}, std::move(pile), [&](const RowBlock& piece) {
    ++pieces;
    EXPECT_EQ(std::exchange(next_row, piece.rows.last), piece.rows.first);
    piece.for_each_entry([&](GlobalIndex row, GlobalIndex column, double value) {
      EXPECT_TRUE(found.empty() || found.rbegin()->first < std::pair(row, column));
      found[{row, column}] = value;
    });
  });
  EXPECT_EQ(next_row, 3100);
  EXPECT_EQ(found, expected);
  return pieces;
}

TEST(Assembly, GivesTheSameRowsFromAnyOrderAndShortPiecesFromAGoodOne) {
  Chunk entries = band_by_rows();
  EXPECT_GE(pieces_from(entries), 10);
  std::ranges::sort(entries, {}, &Entry::column);
  EXPECT_GE(pieces_from(entries), 10);
  std::ranges::reverse(entries);
  EXPECT_GE(pieces_from(entries), 10);
  std::ranges::shuffle(entries, std::mt19937(1));
  EXPECT_LE(pieces_from(entries), 2);
}

}  // namespace
}  // namespace diasolve

// Rows that are held by their diagonals lose nothing, and take no more room than they must.

#include "spmv/held_rows.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>
#include <random>

namespace diasolve {
namespace {

using EntryAt = std::function<std::optional<double>(GlobalIndex row, GlobalIndex column)>;

RowBlock block_with(const Share& rows, const std::vector<int>& offsets, const EntryAt& entry_at) {
  RowBlock block{.rows = rows, .columns = rows.total};
  for (GlobalIndex row = rows.first; row < rows.last; ++row) {
    std::vector<std::pair<GlobalIndex, double>> entries;
    for (const int offset : offsets) {
      const GlobalIndex column = row + offset;
      const auto value = column >= 0 && column < rows.total ? entry_at(row, column) : std::nullopt;
      if (value) entries.emplace_back(column, *value);
    }
    block.append_row(entries);
  }
  return block;
}

double coupling(GlobalIndex a, GlobalIndex b) {
  return std::sin(static_cast<double>(3 * std::min(a, b) + 7 * std::max(a, b)));
}

const std::vector<int> five_points{-40, -1, 0, 1, 40};

/// With no entry from the end of one line to the start of the next.
RowBlock plane_with(const EntryAt& entry_at) {
  return block_with({0, 4000, 4000}, five_points, [&](GlobalIndex row, GlobalIndex column) {
    return std::abs(row - column) == 1 && row / 40 != column / 40 ? std::nullopt
                                                                  : entry_at(row, column);
  });
}

void expect_same_rows(const RowBlock& found, const RowBlock& expected) {
  EXPECT_EQ(found.row_starts, expected.row_starts);
  EXPECT_EQ(found.column_indices, expected.column_indices);
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  EXPECT_TRUE(std::ranges::equal(found.values, expected.values, {}, bits, bits));
}

/// How many arrays it takes, or -1 if it is held as compressed rows.
int arrays_for(const RowBlock& block) {
  const HeldRows held(block);
  expect_same_rows(held.view().as_block(), block);
  const BlockView own = held.view().own;
  return own.diagonals ? static_cast<int>(own.bytes() / 8 / own.rows) : -1;
}

bool is_plainly_symmetric(const RowBlock& block) {
  return HeldRows(block).view().own.diagonals->plainly_symmetric();
}

TEST(HeldRows, TakeAnArrayOnlyForWhatVariesAndHasNoMirrorImage) {
  EXPECT_EQ(arrays_for(plane_with([](auto i, auto j) { return i == j ? 4 : i < j ? -1 : -2; })), 0);
  EXPECT_EQ(arrays_for(plane_with([](auto i, auto j) { return i == j ? coupling(i, j) : -1; })), 1);
  EXPECT_EQ(arrays_for(plane_with(coupling)), 3);
  EXPECT_EQ(arrays_for(plane_with([](auto i, auto j) { return coupling(i, 2 * j); })), 5);
  // The last lower entry alone breaks its mirror.
  EXPECT_EQ(arrays_for(plane_with(
                [](auto i, auto j) { return i == 3999 && j == 3998 ? 1 : coupling(i, j); })),
            4);
  EXPECT_EQ(
      arrays_for(plane_with([](auto i, auto j) { return i == 700 && j == 700 ? -0.0 : 0.0; })), 1);
}

TEST(HeldRows, ShareTheirMirrorsBesideRowsOfTheIdentity) {
  const RowBlock block = plane_with([](GlobalIndex i, GlobalIndex j) -> std::optional<double> {
    const bool fixed = i < 40 || i >= 3960 || i % 40 == 0 || i % 40 == 39;
    return !fixed ? coupling(i, j) : i == j ? std::optional(1.0) : std::nullopt;
  });
  EXPECT_EQ(arrays_for(block), 3);
  EXPECT_FALSE(is_plainly_symmetric(block));
  EXPECT_TRUE(is_plainly_symmetric(plane_with(coupling)));
  EXPECT_FALSE(is_plainly_symmetric(plane_with([](auto i, auto j) { return i < j ? 1 : 2; })));
  EXPECT_FALSE(is_plainly_symmetric(plane_with(
      [](auto i, auto j) { return i == 500 && j == 460 ? std::nullopt : std::optional(1.0); })));
}

TEST(HeldRows, GoBackToCompressedRowsHoweverLateThePatternScatters) {
  std::vector<int> offsets;
  for (int offset = -70; offset <= 1; ++offset) offsets.push_back(offset);
  const RowBlock block = block_with({0, 20000, 20000}, offsets, [](GlobalIndex i, GlobalIndex j) {
    return i == 19990 || std::abs(i - j) <= 1 ? std::optional(coupling(i, j)) : std::nullopt;
  });
  EXPECT_EQ(arrays_for(block), -1);
}

TEST(HeldRows, StoreAZeroWhereTheDiagonalHasNoEntry) {
  const auto with_gaps = [](std::optional<double> gap) {
    return plane_with([=](GlobalIndex i, GlobalIndex j) {
      return i == j && (i < 2 || i % 999 == 3) ? gap : coupling(i, j);
    });
  };
  HeldRows held(with_gaps(std::nullopt));
  held.store_whole_diagonal();
  expect_same_rows(held.view().as_block(), with_gaps(0.0));
}

TEST(HeldRows, AreRefusedIfTheyDifferFromTheirSource) {
  // A column that comes twice breaks the rule that the packing relies on.
  RowBlock block = plane_with(coupling);
  block.column_indices[block.row_starts[900] + 1] = block.column_indices[block.row_starts[900]];
  EXPECT_THROW(HeldRows{block}, std::logic_error);
}

TEST(HeldRows, GiveBackAndMultiplyAnyBandInAnyPieces) {
  std::mt19937 random(5);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  int by_diagonals = 0;
  for (int trial = 0; trial < 300; ++trial) {
    SCOPED_TRACE(trial);
    const int total = 200 + below(600);
    const int far = 2 + below(50);
    // Each diagonal has a kind of values, or no entries, for some rows, and then another.
    std::map<GlobalIndex, std::array<int, 3>> kinds;
    for (const int offset : {-far, -1, 0, 1, far})
      kinds[offset] = {below(4), below(total), below(4)};
    const auto entry_at = [&, gap = 25 + below(40)](GlobalIndex i,
                                                    GlobalIndex j) -> std::optional<double> {
      const auto [first, change, second] = kinds[j - i];
      const int kind = i < change ? first : second;
      if (i != j && ((kind == 3 && i / gap % 2 == 0) || i % gap == 3)) return {};
      return kind == 0 ? 1 : kind == 1 && trial % 2 == 0 ? coupling(i, 2 * j) : coupling(i, j);
    };
    const Share rows =
        trial % 3 == 0 ? Share{below(50), total - below(50), total} : Share{0, total, total};
    const std::vector offsets{-far, -1, 0, 1, far};
    const RowBlock whole = block_with(rows, offsets, entry_at);
    RowGatherer gatherer(rows, rows, whole.row_starts.back());
    for (GlobalIndex first = rows.first, last = 0; first < rows.last; first = last) {
      last = std::min(rows.last, first + below(150));
      gatherer.add(block_with({first, last, total}, offsets, entry_at));
    }
    const HeldRows held = gatherer.finish();
    expect_same_rows(held.view().as_block(), whole);
    by_diagonals += held.view().own.diagonals ? 1 : 0;

    std::vector<double> x(rows.size());
    for (double& value : x) value = below(1000) / 7.0;
    std::vector<double> product(x.size());
    std::vector<double> transposed(x.size());
    whole.for_each_entry([&](GlobalIndex i, GlobalIndex j, double value) {
      if (j < rows.first || j >= rows.last) return;
      product[i - rows.first] += value * x[j - rows.first];
      transposed[j - rows.first] += value * x[i - rows.first];
    });
    std::vector<double> y(x.size());
    add_transposed_product(held.view().own, x.data(), y.data());
    EXPECT_EQ(y, transposed);
    plain_product(held.view().own, {0, rows.size()}, x.data(), y.data());
    EXPECT_EQ(y, product);
  }
  EXPECT_GT(by_diagonals, 250);
}

}  // namespace
}  // namespace diasolve

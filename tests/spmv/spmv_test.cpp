#include <gtest/gtest.h>

#include <limits>
#include <map>

#include "spmv/layout.hpp"
#include "spmv/merge_path.hpp"
#include "spmv/planner.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

using Values = std::vector<double>;
using Lists = std::vector<std::vector<Offset>>;

Csr from_dense(const std::vector<Values>& dense) {
  Csr matrix{.rows = static_cast<Index>(dense.size()),
             .columns = static_cast<Index>(dense.front().size())};
  for (const Values& row : dense) {
    for (Index column = 0; column < matrix.columns; ++column) {
      if (row[column] == 0) continue;
      matrix.column_indices.push_back(column);
      matrix.values.push_back(row[column]);
    }
    matrix.row_starts.push_back(static_cast<Index>(matrix.values.size()));
  }
  return matrix;
}

// The two examples of the MLU paper, section III.A.
Csr paper_a() {
  return from_dense({{1, 2, 0, 0, 3, 0},
                     {0, 4, 5, 0, 0, 6},
                     {7, 0, 8, 9, 0, 0},
                     {0, 10, 0, 11, 12, 0},
                     {0, 0, 13, 0, 14, 15},
                     {0, 0, 0, 16, 0, 17}});
}

Csr paper_b() {
  return from_dense({{1, 0, 2, 0, 0, 0},
                     {3, 4, 0, 5, 0, 0},
                     {0, 0, 6, 7, 0, 0},
                     {0, 0, 0, 8, 0, 0},
                     {0, 0, 0, 0, 9, 10},
                     {0, 0, 0, 0, 0, 11}});
}

struct Stored {
  Layout layout;
  LayoutValues values;
  Lists lists;
  std::vector<Index> first_rows;
  std::vector<Index> list_of_piece;
};

Stored store(const Csr& matrix, const Cutting& cutting) {
  Stored stored{.layout = cut(matrix.view(), analyse(matrix.view()), cutting)};
  stored.values = fill(stored.layout, matrix.view());
  stored.lists.resize(stored.layout.list_starts.size() - 1);
  for (const Piece& piece : stored.layout.pieces) {
    const auto offsets = stored.layout.offsets_of(piece);
    stored.lists[piece.list].assign(offsets.begin(), offsets.end());
    stored.first_rows.push_back(piece.rows.first);
    stored.list_of_piece.push_back(piece.list);
  }
  return stored;
}

TEST(Structure, CountsDiagonalsAndRows) {
  const Structure structure = analyse(paper_a().view());
  EXPECT_EQ(structure.diagonals, (std::vector<Diagonal>{{-2, 4}, {0, 6}, {1, 5}, {4, 2}}));
  EXPECT_EQ(structure.lower_bandwidth, 2);
  EXPECT_EQ(structure.upper_bandwidth, 4);
  EXPECT_EQ(structure.longest_row, 3);
  EXPECT_EQ(structure.run_starts, (std::vector<Index>{0, 2, 5, 6}));
}

TEST(Structure, TellsThePapersThreeTypes) {
  const Csr tridiagonal = from_dense({{2, 1, 0}, {1, 2, 1}, {0, 1, 2}});
  const auto type_of = [](const Csr& matrix) {
    return numeral(classify(matrix.view(), analyse(matrix.view())));
  };
  EXPECT_EQ(type_of(tridiagonal), "I");
  EXPECT_EQ(type_of(paper_a()), "II");
  EXPECT_EQ(type_of(paper_b()), "III");
  EXPECT_EQ(type_of(from_dense({{1, 0, 0}, {0, 0, 0}, {0, 0, 1}})), "I");
  EXPECT_EQ(type_of(from_dense({{1, 0, 0}, {0, 0, 0}, {0, 0, 0}})), "III");
  EXPECT_EQ(type_of(from_dense({{0, 0, 0}, {0, 0, 0}, {0, 0, 1}})), "III");
}

TEST(Layout, DiaGivesThePapersArrays) {
  const Stored a = store(paper_a(), {Format::dia, 2});
  EXPECT_EQ(a.lists, (Lists{{-2, 0, 1, 4}}));
  EXPECT_EQ(a.values.diagonals, (Values{0, 0, 7, 10, 13, 16, 1, 4, 8, 11, 14, 17,
                                        2, 5, 9, 12, 15, 0,  3, 6, 0, 0,  0,  0}));
  const Stored b = store(paper_b(), {Format::dia, 2});
  EXPECT_EQ(b.lists, (Lists{{-1, 0, 1, 2}}));
  EXPECT_EQ(b.values.diagonals,
            (Values{0, 3, 0, 0, 0, 0, 1, 4, 6, 8, 9, 11, 0, 0, 7, 0, 10, 0, 2, 5, 0, 0, 0, 0}));
  EXPECT_EQ(b.layout.padding, 13);
}

TEST(Layout, BrcsdGivesThePapersArrays) {
  const Stored a = store(paper_a(), {Format::brcsd, 2});
  EXPECT_EQ(a.first_rows, (std::vector<Index>{0, 2}));
  EXPECT_EQ(a.lists, (Lists{{0, 1, 4}, {-2, 0, 1}}));
  EXPECT_EQ(a.values.diagonals,
            (Values{1, 4, 2, 5, 3, 6, 7, 10, 13, 16, 8, 11, 14, 17, 9, 12, 15, 0}));
  const Stored b = store(paper_b(), {Format::brcsd, 2});
  EXPECT_EQ(b.first_rows, (std::vector<Index>{0, 4}));
  EXPECT_EQ(b.lists, (Lists{{-1, 0, 1, 2}, {0, 1}}));
  EXPECT_EQ(b.values.diagonals,
            (Values{0, 3, 0, 0, 1, 4, 6, 8, 0, 0, 7, 0, 2, 5, 0, 0, 9, 11, 10, 0}));
  EXPECT_EQ(b.layout.padding, 9);  // as in the printed array; the paper's text says 11
}

TEST(Layout, Brcsd2GivesThePapersArrays) {
  const Stored b = store(paper_b(), {Format::brcsd2, 2});
  EXPECT_EQ(b.lists, (Lists{{-1, 0, 2}, {0, 1}}));
  EXPECT_EQ(b.list_of_piece, (std::vector<Index>{0, 1, 1}));
  EXPECT_EQ(b.values.diagonals, (Values{0, 3, 1, 4, 2, 5, 6, 8, 7, 0, 9, 11, 10, 0}));
  EXPECT_EQ(b.layout.padding, 3);
}

TEST(Layout, HdiMergesNoLists) {
  EXPECT_EQ(store(paper_b(), {Format::hdi, 2}).lists, (Lists{{-1, 0, 2}, {0, 1}, {0, 1}}));
}

TEST(Layout, CrsdMovesScatteredRowsToTheRemainder) {
  const Stored b = store(paper_b(), {Format::crsd, 2});
  EXPECT_EQ(b.layout.scattered_rows, (std::vector<Index>{1, 2, 4}));
  EXPECT_EQ(b.lists, (Lists{{0, 2}, {0}}));
  EXPECT_EQ(b.values.diagonals, (Values{1, 0, 2, 0, 0, 8, 0, 11}));
  EXPECT_EQ(b.values.remainder.values, (Values{3, 4, 5, 6, 7, 9, 10}));
  EXPECT_EQ(b.layout.remainder_entries, 7);
}

TEST(Layout, ThinDiagonalsGoToTheRemainder) {
  const Stored b = store(paper_b(), {Format::dia, 2, 0.5});
  EXPECT_EQ(b.lists, (Lists{{0}}));
  EXPECT_EQ(b.values.remainder.row_starts, (std::vector<Index>{0, 1, 3, 4, 4, 5, 5}));
  EXPECT_EQ(b.values.remainder.column_indices, (std::vector<Index>{2, 0, 3, 3, 5}));
  EXPECT_EQ(b.values.remainder.values, (Values{2, 3, 5, 7, 10}));
}

TEST(Layout, HybridJoinsEqualNeighbours) {
  const Stored b = store(paper_b(), {Format::hybrid, 2, 1.0});
  EXPECT_EQ(b.first_rows, (std::vector<Index>{0, 2}));
  EXPECT_EQ(b.lists, (Lists{{0, 2}, {0}}));
  EXPECT_EQ(b.values.diagonals, (Values{1, 4, 2, 5, 6, 8, 9, 11}));
  EXPECT_EQ(b.values.remainder.values, (Values{3, 7, 10}));
}

TEST(Structure, ListsManyDiagonalsInOrder) {
  constexpr Index size = 700;
  std::vector<Values> dense(size, Values(size));
  std::map<Offset, Index> counts;
  for (Index row = 0; row < size; ++row) {
    dense[row][row * 331 % size] = 1;
    ++counts[row * 331 % size - row];
  }
  std::vector<Diagonal> expected;
  expected.reserve(counts.size());
  for (const auto& [offset, entries] : counts) expected.push_back({offset, entries});
  ASSERT_GT(expected.size(), 100U);
  EXPECT_EQ(analyse(from_dense(dense).view()).diagonals, expected);
}

TEST(MergePath, SearchFindsEachPointOfAStepwiseMerge) {
  const Csr matrix = from_dense({{1, 0, 1, 0}, {0, 0, 0, 0}, {0, 0, 3, 3}, {4, 4, 4, 4}});
  const std::vector<MergePoint> path{{0, 0}, {0, 1}, {0, 2}, {1, 2}, {2, 2}, {2, 3}, {2, 4},
                                     {3, 4}, {3, 5}, {3, 6}, {3, 7}, {3, 8}, {4, 8}};
  for (Index steps = 0; steps <= 12; ++steps) {
    EXPECT_EQ(merge_path_search(matrix.view(), steps), path[steps]) << steps;
  }
  EXPECT_EQ(merge_path_start(matrix.view(), 2, 3), path[8]);
}

/// Bids each published format's bytes for the paper's second example.
Plan plan_by_size(const std::string& kernel, std::int64_t capacity) {
  const Csr matrix = paper_b();
  std::vector<Bid> bids;
  for (const Format format : all_formats()) {
    const std::int64_t bytes = cut(matrix.view(), analyse(matrix.view()), {format, 2}).bytes(8);
    bids.push_back({{std::string(name_of(format)), bytes, 0, refusal_by_size(bytes, capacity)},
                    static_cast<double>(bytes)});
  }
  return choose_kernel(bids, kernel, "storage");
}

TEST(Planner, ChoosesTheSmallestFormat) {
  const Plan plan = plan_by_size("auto", 1000);
  EXPECT_EQ(plan.kernel, "brcsd2");
  EXPECT_EQ(plan.bytes, 14 * 8 + (5 + 2 * 2) * 4);
  EXPECT_EQ(plan.candidates.size(), 5U);
}

TEST(Planner, GivesItsMarginOverTheNextKernel) {
  const auto reason = [](double next) {
    const std::vector<Bid> bids{{{"dia"}, 200}, {{"hdi"}, next}};
    return choose_kernel(bids, "auto", "work").reason;
  };
  EXPECT_EQ(reason(200), "the least work, tied with hdi");
  EXPECT_EQ(reason(201), "the least work; the next, hdi, needs 0.5% more");
  EXPECT_EQ(reason(500), "the least work; the next, hdi, needs 2.50 times as much");
  EXPECT_EQ(reason(std::numeric_limits<double>::infinity()), "the least work, by far");
}

std::string refusal(const std::string& kernel, std::int64_t capacity) {
  try {
    plan_by_size(kernel, capacity);
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

TEST(Planner, RefusesWithTheSizeOrTheNearestName) {
  EXPECT_NE(refusal("dia", 200).find("needs 216 B"), std::string::npos);
  EXPECT_NE(refusal("brcsd3", 200).find("did you mean brcsd"), std::string::npos);
  EXPECT_NE(refusal("auto", 100).find("the smallest, brcsd2, needs 148 B"), std::string::npos);
  EXPECT_EQ(refusal("auto", 200), "");
}

}  // namespace
}  // namespace diasolve

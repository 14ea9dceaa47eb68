#include "solver/multigrid/find_grid.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/agreement.hpp"
#include "tests/solver/multigrid/models.hpp"
#include "tests/solver/multigrid/shared_matrix.hpp"

namespace diasolve::checks {
namespace {

std::optional<Lattice> found_in(Csr csr) {
  return find_grid(MPI_COMM_WORLD, SharedMatrix(MPI_COMM_WORLD, std::move(csr)).view());
}

void expect_found(const Model& model) {
  const Lattice found = found_in(model.matrix()).value_or(Lattice{{0, 0, 0}});
  EXPECT_EQ(found.sides, model.lattice.sides);
  EXPECT_EQ(found.periodic, model.lattice.periodic) << testing::PrintToString(found.sides);
}

TEST(FindGrid, FindsAwkwardShapesWithEveryStencil) {
  for (const Point sides : {Point{12, 1, 1},
                            {2, 2, 1},
                            {2, 9, 1},
                            {9, 2, 1},
                            {3, 8, 1},
                            {13, 7, 1},
                            {6, 6, 1},
                            {2, 2, 5},
                            {3, 3, 3},
                            {2, 5, 3},
                            {7, 2, 4},
                            {11, 13, 2},
                            {4, 6, 8},
                            {23, 22, 21}}) {
    for (const auto weight : {Model::faces, Model::all_neighbours}) {
      expect_found({.lattice = {sides}, .weight = weight});
    }
  }
  expect_found({.lattice = {{5, 6, 7}}, .weight = Model::hexahedra});
  expect_found({.lattice = {{5, 6, 7}}, .stores_zeros = true});
  expect_found({.lattice = {{8, 9, 1}}, .weight = Model::triangles});
}

TEST(FindGrid, FindsEachChoiceOfPeriodicSides) {
  for (int choice = 0; choice < 8; ++choice) {
    const std::array periodic{(choice & 1) != 0, (choice & 2) != 0, (choice & 4) != 0};
    expect_found({.lattice = {{3, 4, 5}, periodic}});
    expect_found({.lattice = {{6, 5, 4}, periodic}, .weight = Model::all_neighbours});
  }
  expect_found({.lattice = {{24, 1, 1}, {true, false, false}}});
}

TEST(FindGrid, FindsTheGridAroundFewActiveCells) {
  for (const Role outside : {Role::fixed, Role::inactive}) {
    expect_found({.lattice = {{31, 37, 29}}, .role = [&](const Point& point) {
                    const auto near = [](GlobalIndex at) { return at >= 10 && at < 13; };
                    return near(point[0]) && near(point[1]) && near(point[2]) ? Role::free
                                                                              : outside;
                  }});
  }
}

TEST(FindGrid, RejectsAShuffledGrid) {
  const Model model{{{12, 11, 10}}};
  std::vector<GlobalIndex> points = box_numbering(model.lattice, {1, 1, 1});
  std::shuffle(points.begin(), points.end(), std::mt19937(1));
  EXPECT_FALSE(found_in(model.matrix(points)));
}

TEST(FindGrid, RejectsOneDistantEntryUnlessItIsZero) {
  Csr csr = Model{{{150, 140, 1}}}.matrix();
  const Index entry = csr.row_starts[10'300 + 1] - 1;
  csr.column_indices[entry] += 40;
  EXPECT_FALSE(found_in(csr));
  csr.values[entry] = 0;
  EXPECT_EQ(found_in(csr), (Lattice{{150, 140, 1}}));
}

TEST(FitGrid, ChecksTheGivenSidesInABoxNumbering) {
  const Model model{{{8, 6, 5}, {false, true, false}}};
  const std::vector<GlobalIndex> points = box_numbering(model.lattice, {5, 3, 2});
  const SharedMatrix matrix(MPI_COMM_WORLD, model.matrix(points));
  const RowsView& rows = matrix.view();
  const auto own = std::span(points).subspan(rows.rows.first, rows.rows.size());
  EXPECT_EQ(fit_grid(MPI_COMM_WORLD, rows, {8, 6, 5}, own), model.lattice);
  EXPECT_FALSE(fit_grid(MPI_COMM_WORLD, rows, {8, 6, 5}));
  EXPECT_FALSE(fit_grid(MPI_COMM_WORLD, rows, {6, 8, 5}, own));
  EXPECT_FALSE(fit_grid(MPI_COMM_WORLD, rows, {8, 6, 6}, own));
  EXPECT_FALSE(fit_grid(MPI_COMM_WORLD, rows, {0, 6, 5}, own));
}

}  // namespace
}  // namespace diasolve::checks

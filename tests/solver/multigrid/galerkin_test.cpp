#include "solver/multigrid/galerkin.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "solver/multigrid/intake.hpp"
#include "tests/solver/multigrid/models.hpp"
#include "tests/solver/multigrid/shared_matrix.hpp"

namespace diasolve::multigrid {
namespace {

using checks::Model;
using Dense = std::vector<std::vector<double>>;
using Place = std::array<Index, 3>;

Dense zeros(GlobalIndex rows, GlobalIndex columns) {
  return Dense(rows, std::vector<double>(columns));
}

Place place_of(const Slab& slab, Index index) {
  const auto [x, y, z] = slab.sides;
  return {index % x, index / x % y, index / x / y};
}

Index index_of(const Slab& slab, const Place& place) {
  return slab.wrapped(0, place[0]) +
         slab.sides[0] * (slab.wrapped(1, place[1]) + slab.sides[1] * slab.wrapped(2, place[2]));
}

Dense dense(const GridOperator& matrix) {
  const Slab& slab = matrix.slab();
  Dense result = zeros(slab.points(), slab.points());
  for (Index row = 0; row < slab.points(); ++row) {
    const auto [x, y, z] = place_of(slab, row);
    const Index line = matrix.lines().number(y, z);
    result[row][row] = matrix.row_sums().on(line)[x];
    for (const int slot : matrix.slots()) {
      const auto [dx, dy, dz] = step_of(slot);
      const double entry = matrix.entries(slot).on(line)[x];
      result[row][index_of(slab, {x + dx, y + dy, z + dz})] += entry;
      result[row][row] -= entry;
    }
  }
  return result;
}

Dense dense(const Coarsening& coarsening, Orientation orientation) {
  const int axis = coarsening.axis();
  Dense result = zeros(coarsening.fine().points(), coarsening.coarse().points());
  for (Index row = 0; row < std::ssize(result); ++row) {
    const Place fine = place_of(coarsening.fine(), row);
    Place coarse = fine;
    coarse[axis] /= 2;
    const auto [before, after] = coarsening.weights(fine[1], fine[2], orientation);
    const bool kept = fine[axis] % 2 == 0;
    const Index x = coarse[0];
    result[row][index_of(coarsening.coarse(), coarse)] = kept ? 1 : before[x];
    ++coarse[axis];
    if (!kept) result[row][index_of(coarsening.coarse(), coarse)] += after[x];
  }
  return result;
}

/// The transpose of a, times b.
Dense inner(const Dense& a, const Dense& b) {
  Dense result = zeros(std::ssize(a[0]), std::ssize(b[0]));
  for (std::size_t k = 0; k < a.size(); ++k) {
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (a[k][i] == 0) continue;
      for (std::size_t j = 0; j < b[k].size(); ++j) result[i][j] += a[k][i] * b[k][j];
    }
  }
  return result;
}

double largest_difference(const Dense& a, const Dense& b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < a.size(); ++j) {
      if (!(std::abs(a[i][j] - b[i][j]) <= largest)) largest = std::abs(a[i][j] - b[i][j]);
    }
  }
  return largest;
}

/// Coarsens the axes in turn, down to one point.
void expect_triple_products(const Model& model, bool symmetric) {
  const Csr csr = model.matrix();
  const checks::SharedMatrix shared(MPI_COMM_SELF, csr);
  const GridRows rows(MPI_COMM_SELF, shared.view(), {});
  const Placement placement({.comm = MPI_COMM_SELF, .kernels = &kernels_for("auto")}, rows,
                            model.lattice);
  auto [matrix, scale, isolated] = take_in(rows, placement, symmetric);
  Dense expected = zeros(csr.rows, csr.rows);
  shared.view().for_each_entry([&, factor = scale](Index row, GlobalIndex column, double value) {
    expected[row][column] = factor * value;
  });
  EXPECT_LT(largest_difference(dense(matrix), expected), 1e-6);
  for (int axis = 1; matrix.slab().points() > 1; axis = (axis + 2) % 3) {
    if (matrix.slab().sides[axis] == 1) continue;
    const Coarsening coarsening(matrix, axis);
    const Dense restriction = dense(coarsening, Orientation::transposed);
    expected = inner(inner(expected, restriction), dense(coarsening, Orientation::plain));
    matrix = galerkin_product(matrix, coarsening);
    ASSERT_LT(largest_difference(dense(matrix), expected), 1e-4)
        << "at " << testing::PrintToString(matrix.slab().sides);
  }
}

TEST(Galerkin, LevelsEqualTheDenseTripleProduct) {
  for (const Lattice& lattice : {Lattice{{6, 5, 4}},
                                 {{5, 4, 7}},
                                 {{6, 4, 6}, {true, true, true}},
                                 {{5, 7, 3}, {true, true, true}},
                                 {{34, 5, 1}, {true, false, false}}}) {
    for (const auto weight : {Model::faces, Model::all_neighbours}) {
      Model model{.lattice = lattice, .weight = weight, .conductivity = checks::rough(10)};
      expect_triple_products(model, true);
      model.wind = [](const checks::Point& point, int axis) { return 3.0 - point[(axis + 1) % 3]; };
      expect_triple_products(model, false);
    }
  }
}

}  // namespace
}  // namespace diasolve::multigrid

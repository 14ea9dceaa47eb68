// What a solve does when no solver is named.

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

Solved checked(const Whole& matrix, const SolveSettings& settings = {}) {
  const Values b = noise(matrix.size(), 1);
  Solved found = solved(matrix, b, settings);
  EXPECT_TRUE(found.converged) << found.advice;
  EXPECT_LE(error(matrix.times(found.x), b), 1e-8);
  return found;
}

std::string names(const Solved& found) { return found.solver + " " + found.preconditioner; }

Whole negated(const Whole& matrix) {
  return matrix.scaled(Values(matrix.size(), -1.0), Values(matrix.size(), 1.0));
}

const Whole& plane() {
  static const Whole matrix = diffusion({{130, 110, 1}});
  return matrix;
}

TEST(Default, IsMultigridOnAGrid) {
  const Solved found = checked(plane());
  EXPECT_EQ(names(found), "diacg diamg");
  EXPECT_EQ(found.grid, "130x110");
  EXPECT_LE(found.iterations, 14);
  EXPECT_EQ(names(checked(negated(plane()))), "diacg diamg");
  EXPECT_EQ(names(checked(diffusion({.sides = {130, 110, 1}, .drift = 0.5}))), "diabcgs diamg");
}

TEST(Diamg, ConvergesWhereTheStrongDirectionLiesBetweenTheAxes) {
  Whole matrix = diffusion({{150, 150, 1}});
  for (GlobalIndex row = 0; row < matrix.size(); ++row) {
    for (const int across : {-1, 1}) {
      for (const int up : {-1, 1}) {
        const GlobalIndex x = row % 150 + across;
        const GlobalIndex y = row / 150 + up;
        if (std::min(x, y) < 0 || std::max(x, y) == 150) continue;
        matrix.rows[row][x + 150 * y] = -0.49 * across * up;
      }
    }
  }
  const Solved found = checked(matrix, {.solver = {"diacg", "diamg"}});
  EXPECT_LE(found.iterations, 18);
}

TEST(Default, PacksTheMatrixOnlyForALongSolve) {
  EXPECT_TRUE(checked(plane()).storage.starts_with("5 whole diagonals"));
  EXPECT_TRUE(checked(diffusion({.sides = {130, 110, 1}, .leak = 0.3}))
                  .storage.starts_with("8-row slices"));
}

TEST(Default, KeepsWholeDiagonalsInAnyUnits) {
  const Whole tiny = plane().scaled(Values(plane().size(), 1e-13), Values(plane().size(), 1.0));
  EXPECT_TRUE(checked(tiny).storage.starts_with("5 whole diagonals"));
}

TEST(Default, PivotsOnceAMatrixWithAPositiveDiagonalProvesIndefinite) {
  const Solved found = checked(diffusion({.sides = {130, 110, 1}, .leak = -0.3}));
  // Some Cholesky factorisations take an indefinite matrix too.
  EXPECT_TRUE(found.preconditioner == "lu" || found.preconditioner == "cholesky");
  EXPECT_LT(found.iterations, 40);
}

TEST(Default, DoesNotFactoriseAMildlyIndefiniteSolid) {
  // The least eigenvalue without the leak is about 0.04.
  const Solved found = checked(diffusion({.sides = {28, 27, 26}, .leak = -0.1}));
  EXPECT_TRUE(found.solver == "minres" || names(found) == "diabcgs diamg") << names(found);
}

TEST(Default, IsJacobiWhereTheDiagonalDominates) {
  EXPECT_EQ(names(checked(diffusion({.sides = {130, 110, 1}, .leak = 4}))), "diacg jacobi");
  EXPECT_EQ(names(checked(diffusion({.sides = {130, 110, 1}, .leak = 4, .drift = 1}))),
            "diabcgs jacobi");
}

TEST(Default, KeepsTheWorkOnASimulatedDevice) {
  const Solved found = checked(diffusion({{30, 30, 1}}), {{device_named("zcu102")}});
  EXPECT_EQ(names(found), "diacg jacobi");
  EXPECT_GE(found.multiplies, found.iterations);
}

TEST(Default, IsCgWhereOnlyFixedRowsBreakTheSymmetry) {
  for (const Whole& free :
       {plane(), negated(plane()), diffusion({{130, 2, 1}}), negated(diffusion({{130, 2, 1}}))}) {
    Whole matrix = free;
    for (GlobalIndex row = 0; row < matrix.size(); row += 130) matrix.rows[row] = {{row, 1}};
    const Solved found = checked(matrix);
    EXPECT_EQ(found.solver, "diacg");
    EXPECT_EQ(found.x[130], noise(matrix.size(), 1)[130]);
    EXPECT_EQ(checked(matrix, {.solver = {.preconditioner = "sor"}}).solver, "diacg");
  }
}

TEST(Default, FactorisesASaddlePoint) {
  Whole matrix = diffusion({{20, 20, 1}});
  for (GlobalIndex row = 0; row < 400; row += 37) {
    matrix.rows[row][matrix.size()] = 1;
    matrix.rows.push_back({{row, 1}});
  }
  const Solved found = checked(matrix);
  EXPECT_EQ(found.preconditioner, "lu");
  EXPECT_LE(found.iterations, 2);
}

TEST(Default, HandsOverFromASlowSolverAndLogsIt) {
  // Flipping every other sign hides the Laplacian, so Jacobi gets its try.
  const Whole chain = diffusion({{3000, 1, 1}});
  Values signs(3000);
  for (int row = 0; row < 3000; ++row) signs[row] = row % 2 == 0 ? 1 : -1;
  const Solved found = checked(chain.scaled(signs, signs));
  EXPECT_EQ(names(found), "diacg cholesky");
  EXPECT_LT(found.iterations, 300);
  EXPECT_EQ(
      std::ranges::count_if(
          found.log, [](const LogEntry& entry) { return entry.iteration.event == Event::restart; }),
      1);
  for (std::size_t i = 0; i < found.log.size(); ++i) EXPECT_EQ(found.log[i].iteration.number, i);
}

TEST(Default, NeverReplacesWhatIsNamed) {
  EXPECT_EQ(names(checked(plane(), {.solver = {.preconditioner = "jacobi"}})), "diacg jacobi");
  EXPECT_EQ(checked(plane(), {.solver = {.method = "cg"}}).solver, "cg");
}

TEST(Default, ReordersAScrambledGridAndTakesAlgebraicMultigrid) {
  const Whole grid = diffusion({{38, 38, 36}});
  std::vector<GlobalIndex> places(grid.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937(1));
  Whole matrix;
  matrix.rows.resize(grid.size());
  for (GlobalIndex row = 0; row < grid.size(); ++row) {
    for (const auto& [column, value] : grid.rows[row])
      matrix.rows[places[row]][places[column]] = value;
  }
  const Solved found = checked(matrix);
  EXPECT_TRUE(found.reordered);
  EXPECT_EQ(found.grid, "");
  EXPECT_LT(found.iterations, 200);
}

TEST(NullSpace, IsFoundForEachFloatingPart) {
  for (const GlobalIndex side : {5, 90}) {
    const Whole floating = diffusion({.sides = {side, side, 1}, .walls = false});
    const Whole matrix = floating.beside(diffusion({{side, side, 1}})).beside(floating);
    const GlobalIndex part = side * side;
    Values x = noise(matrix.size(), 1);
    for (const auto first : {x.begin(), x.end() - part}) {
      const double mean = std::reduce(first, first + part) / part;
      std::for_each_n(first, part, [&](double& value) { value -= mean; });
    }
    Values b = matrix.times(x);
    EXPECT_LT(error(solved(matrix, b).x, x), 1e-5);
    for (double& value : b) value = static_cast<float>(value);
    const Solved rounded = solved(matrix, b, {.solver = {.tolerances = {.rtol = 1e-11}}});
    EXPECT_TRUE(rounded.converged);
    EXPECT_LT(error(rounded.x, x), 1e-5);
    // The whole still sums to zero.
    b.front() += 1;
    b.back() -= 1;
    EXPECT_EQ(solved(matrix, b).reason, "no_solution");
  }
}

/// A cantilever truss of unit cubes: each node has bars to its 26 neighbours.
Whole truss(const std::array<GlobalIndex, 3>& sides, Values& coordinates) {
  Whole matrix;
  const GlobalIndex nodes = sides[0] * sides[1] * sides[2];
  matrix.rows.resize(3 * nodes);
  for (GlobalIndex node = 0; node < nodes; ++node) {
    const std::array place{node % sides[0], node / sides[0] % sides[1], node / sides[0] / sides[1]};
    coordinates.insert(coordinates.end(), place.begin(), place.end());
    for (int slot = 0; slot < slot_count; ++slot) {
      const auto bar = step_of(slot);
      bool inside = true;
      for (int axis = 0; axis < 3; ++axis)
        inside &= place[axis] + bar[axis] >= 0 && place[axis] + bar[axis] < sides[axis];
      if (!inside && place[2] + bar[2] >= 0) continue;
      const GlobalIndex other = node + bar[0] + sides[0] * (bar[1] + sides[1] * bar[2]);
      for (int i = 0; i < 3; ++i) {
        for (int j = 0; j < 3; ++j) {
          matrix.rows[3 * node + i][3 * node + j] += bar[i] * bar[j];
          if (inside) matrix.rows[3 * node + i][3 * other + j] -= bar[i] * bar[j];
        }
      }
    }
  }
  return matrix;
}

TEST(Elasticity, HasItsBlocksFoundAndGainsFromItsCoordinates) {
  Values coordinates;
  const Whole matrix = truss({4, 5, 41}, coordinates);
  EXPECT_EQ(block_size_of(MPI_COMM_WORLD, HeldRows(matrix.mine()).view()), 3);
  EXPECT_EQ(block_size_of(MPI_COMM_WORLD, HeldRows(diffusion({{12, 12, 12}}).mine()).view()), 1);
  checked(matrix);

  const Values b = noise(matrix.size(), 1);
  const SolveSettings settings{.solver = {.preconditioner = "gamg"}};
  const Solved with = solved(
      {MPI_COMM_WORLD, HeldRows(matrix.mine()), {share_of(b)}, {}, coordinates, 3}, settings);
  EXPECT_LE(error(matrix.times(with.x), b), 1e-8);
  EXPECT_LT(2 * with.iterations, solved(matrix, b, settings).iterations);
}

}  // namespace
}  // namespace diasolve

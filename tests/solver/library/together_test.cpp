// Right-hand sides that step together get what they would have got alone.

#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

/// A chain in which each point is tied to its twelve nearest, at no fixed distances if `ragged`.
Whole wide_chain(GlobalIndex size, double leak, bool ragged = false) {
  Whole matrix{decltype(Whole::rows)(size)};
  const Values weights = noise(size + 6, 3);
  for (GlobalIndex row = 0; row < size; ++row) {
    matrix.rows[row][row] += leak;
    for (GlobalIndex step = 1; step <= 6; ++step) {
      const GlobalIndex other = row + step * step + (ragged ? row * 7 % 23 : 0);
      if (other >= size) continue;
      const double weight = 2 + weights[row + step];
      for (const auto& [i, j] : {std::pair(row, other), {other, row}}) {
        matrix.rows[i][i] += weight;
        matrix.rows[i][j] -= weight;
      }
    }
  }
  return matrix;
}

struct SolvedTogether : SolveSummary {
  std::vector<Values> x;
  bool shared_multiplies = false;
};

SolvedTogether solved_together(const Whole& matrix, const std::vector<Values>& loads,
                               SolveSettings settings) {
  LinearSystem system{MPI_COMM_WORLD, HeldRows(matrix.mine())};
  for (const Values& b : loads) system.b.push_back(share_of(b));
  if (!settings.device.device) settings.device = device_named("host");
  RunObserver nobody;
  const RunResult result = solve(std::move(system), settings, nobody);
  SolvedTogether found{*result.solve};
  for (const Vector& x : result.vectors) found.x.push_back(gathered(x));
  found.shared_multiplies = result.device.plan.storage.ends_with("eight at a time");
  return found;
}

std::vector<Values> loads_on(const Whole& matrix, int count) {
  std::vector<Values> loads(count);
  for (int k = 0; k < count; ++k) loads[k] = matrix.times(noise(matrix.size(), k));
  return loads;
}

/// Gives the iterations.
double expect_solved_together(const Whole& matrix, const std::vector<Values>& loads,
                              const SolveSettings& settings) {
  const SolvedTogether found = solved_together(matrix, loads, settings);
  EXPECT_TRUE(found.converged) << found.advice;
  EXPECT_TRUE(found.shared_multiplies);
  for (std::size_t k = 0; k < loads.size(); ++k) {
    const Values product = matrix.times(found.x[k]);
    if (product != loads[k]) {
      EXPECT_LE(error(product, loads[k]), 1e-8) << "column " << k;
    }
  }
  return static_cast<double>(found.iterations);
}

const SolveSettings by_jacobi{.solver = {.preconditioner = "jacobi"}};

TEST(Together, TakeAsManyIterationsAsTheyWouldAlone) {
  for (const bool ragged : {false, true}) {
    const Whole matrix = wide_chain(700, 0.01, ragged);
    const std::vector<Values> loads = loads_on(matrix, 15);
    SolveSettings settings = by_jacobi;
    settings.device = device_named("host");
    settings.device.request.threads = ragged ? 1 : 2;
    const double together = expect_solved_together(matrix, loads, settings);
    settings.solver.in_turn = true;
    const SolvedTogether alone = solved_together(matrix, loads, settings);
    EXPECT_FALSE(alone.shared_multiplies);
    EXPECT_NEAR(together, static_cast<double>(alone.iterations), 15);
  }
}

TEST(Together, MayBeZeroOrOfAnySize) {
  const Whole matrix = wide_chain(700, 0.01);
  std::vector<Values> loads = loads_on(matrix, 8);
  for (const auto& [column, size] : {std::pair(0, 0.0), {2, 1e-120}, {3, 1e120}, {5, 1e-30}}) {
    for (double& value : loads[column]) value *= size;
  }
  expect_solved_together(matrix, loads, by_jacobi);
}

TEST(Together, SolveSingularNegativeAndPoorlyScaledSystems) {
  const Whole floating = wide_chain(700, 0);
  expect_solved_together(floating, loads_on(floating, 8), by_jacobi);
  const Whole negative = wide_chain(700, 0.01).scaled(Values(700, -1e-12), Values(700, 1.0));
  expect_solved_together(negative, loads_on(negative, 8), {.solver = {.preconditioner = "none"}});
  Whole fixed = wide_chain(700, 0);
  fixed.rows[0] = {{0, 1}};
  fixed.rows[400] = {{400, -3}};
  expect_solved_together(fixed, loads_on(fixed, 8), by_jacobi);
}

TEST(Together, FollowTheFirstColumnIfNoSolverIsNamed) {
  const Whole matrix = wide_chain(3000, 20);
  expect_solved_together(matrix, loads_on(matrix, 9), {});
}

TEST(Together, ClaimNothingOnAnIndefiniteMatrixOrBeyondRounding) {
  const SolveSettings by_cg{.solver = {"diacg", "jacobi"}};
  const Whole indefinite = wide_chain(700, -3);
  EXPECT_EQ(solved_together(indefinite, loads_on(indefinite, 8), by_cg).reason,
            solved(indefinite, loads_on(indefinite, 1)[0], by_cg).reason);
  const Whole matrix = wide_chain(700, 0.01);
  const SolvedTogether found = solved_together(matrix, loads_on(matrix, 8),
                                               {.solver = {"diacg", "jacobi", {.rtol = 1e-19}}});
  EXPECT_TRUE(found.shared_multiplies);
  EXPECT_EQ(found.reason, "tolerance_out_of_reach");
}

}  // namespace
}  // namespace diasolve

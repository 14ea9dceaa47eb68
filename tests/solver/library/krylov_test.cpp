// The methods alone, with no PETSc. Each expected value is worked by hand.

#include <cmath>

#include "solver/krylov/bicgstab.hpp"
#include "solver/krylov/cg.hpp"
#include "solver/krylov/refinement.hpp"
#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

struct Scaling final : Preconditioner {
  Scaling(Space& vectors, const Values& whole, bool fuses)
      : space(vectors), factors(vectors.copy_of(share_of(whole))), fused(fuses) {}
  void apply(const Vector& r, Vector& z) override { space.scale_rows(z, {&factors}, r); }
  std::optional<RowFactors> row_factors() override {
    return fused ? std::optional(RowFactors{&factors}) : std::nullopt;
  }

  Space& space;
  Vector factors;
  bool fused;
};

struct ByHand : SolveObserver {
  ByHand(const Whole& matrix, const Values& right_side, const Limits& limits)
      : system(MPI_COMM_WORLD, matrix.mine()),
        operators(system, device_named("host")),
        space(operators.space()),
        b(space.copy_of(share_of(right_side))),
        x(space.zeros()),
        criterion(space, b, weights, 1e-12, 0),
        equations{space, &operators.fast(), operators.exact(), b, x, criterion},
        monitor(equations, limits, *this, nullptr) {}

  Outcome run(Method& method, const Values& factors, bool fused = false) {
    Scaling scaling(space, factors, fused);
    return Recurrence(method, monitor).solve(scaling, true);
  }
  void iterated(const Iteration& iteration) override { residuals.push_back(iteration.residual); }

  System system;
  Operators operators;
  Space& space;
  Vector b;
  Vector x;
  RowWeights weights;
  Criterion criterion;
  Equations equations;
  Monitor monitor;
  Values residuals;
};

const Whole symmetric = dense({{4, 1}, {1, 3}});

class BothCgLoops : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(, BothCgLoops, testing::Bool());

TEST_P(BothCgLoops, StepAlongTheResidualFirst) {
  // r = (1, 2) and A r = (6, 7), so α = 5/20, and r becomes (-1/2, 1/4).
  ByHand run(symmetric, {1, 2}, {.iterations = 1});
  Cg cg(run.space);
  const Outcome outcome = run.run(cg, {1, 1}, GetParam());
  EXPECT_EQ(outcome.ending, Ending::iteration_limit);
  EXPECT_EQ(gathered(run.x), (Values{0.25, 0.5}));
  EXPECT_DOUBLE_EQ(outcome.residual, 0.25);
}

TEST_P(BothCgLoops, StepAlongThePreconditionedResidualFirst) {
  // z = (1/4, 2/3), r·z = 19/12 and z·Az = 23/12.
  ByHand run(symmetric, {1, 2}, {.iterations = 1});
  Cg cg(run.space);
  run.run(cg, {1.0 / 4, 1.0 / 3}, GetParam());
  EXPECT_LT(error(gathered(run.x), {19.0 / 92, 38.0 / 69}), 1e-15);
}

TEST_P(BothCgLoops, EndAtTheSecondStepWithBothEigenvalues) {
  ByHand run(symmetric, {1, 2}, {});
  Cg cg(run.space);
  cg.lanczos.emplace();
  const Outcome outcome = run.run(cg, {1, 1}, GetParam());
  EXPECT_TRUE(outcome.converged());
  EXPECT_EQ(outcome.iterations, 2);
  EXPECT_LT(error(gathered(run.x), {1.0 / 11, 7.0 / 11}), 1e-15);
  EXPECT_NEAR(cg.lanczos->eigenvalue(0), (7 - std::sqrt(5)) / 2, 1e-14);
  EXPECT_NEAR(cg.lanczos->eigenvalue(1), (7 + std::sqrt(5)) / 2, 1e-14);
}

TEST_P(BothCgLoops, StopWhereTheCurvatureChangesSign) {
  // p·Ap is 3 for p = (2, 1), and then -1200/81 for p = (20/9, 40/9).
  ByHand run(dense({{1, 0}, {0, -1}}), {2, 1}, {});
  Cg cg(run.space);
  EXPECT_EQ(run.run(cg, {1, 1}, GetParam()).ending, Ending::indefinite_matrix);
  EXPECT_LT(error(gathered(run.x), {10.0 / 3, 5.0 / 3}), 1e-15);
}

TEST(Bicgstab, TakesItsTwoHalfSteps) {
  // v = (2, -1) and α = 1/2 leave s = (0, 1/2). t = (1/2, 3/2), so ω = 3/10.
  const Whole matrix = dense({{2, 1}, {-1, 3}});
  ByHand first(matrix, {1, 0}, {.iterations = 1});
  Bicgstab method(first.space);
  EXPECT_NEAR(first.run(method, {1, 1}).residual, std::sqrt(10) / 20, 1e-15);
  EXPECT_LT(error(gathered(first.x), {0.5, 0.15}), 1e-15);
  ByHand whole(matrix, {1, 0}, {});
  EXPECT_EQ(whole.run(method, {1, 1}).iterations, 2);
  EXPECT_LT(error(gathered(whole.x), {3.0 / 7, 1.0 / 7}), 1e-15);
}

TEST(Bicgstab, BreaksDownOnARotation) {
  ByHand run(dense({{0, 1}, {-1, 0}}), {1, 0}, {});
  Bicgstab method(run.space);
  EXPECT_EQ(run.run(method, {1, 1}).ending, Ending::breakdown);
  EXPECT_EQ(gathered(run.x), (Values{0, 0}));
}

struct Dividing final : InnerSolver {
  Dividing(Space& vectors, double by) : space(vectors), divisor(by) {}
  Ending solve(const Vector& r, Vector& d, std::int64_t, const Watch&) override {
    space.combine(d, 1 / divisor * r);
    return Ending::converged;
  }
  void build_solution(Vector&) override { FAIL(); }
  bool has_true_norm() const override { return true; }
  std::string name() const override { return "dividing"; }

  Space& space;
  double divisor;
};

TEST(Refinement, GainsAFifthAPassFromAnInnerSolverThatIsAFifthOff) {
  ByHand run(dense({{4}}), {1}, {});
  Dividing inner(run.space, 5);
  // 5^-17 is 1.3e-12.
  EXPECT_EQ(Refinement(run.space).solve(inner, run.monitor, true).iterations, 18);
  EXPECT_LT(error(run.residuals, {1, 0.2, 0.04, 0.008}), 1e-15);
}

TEST(Refinement, KeepsNoCorrectionThatDoesHarm) {
  ByHand run(dense({{4}}), {1}, {});
  Dividing inner(run.space, 1);
  EXPECT_EQ(Refinement(run.space).solve(inner, run.monitor, true).ending, Ending::stagnated);
  EXPECT_EQ(gathered(run.x), Values{0});
}

TEST(Monitor, HandsOverOnceTheRestWouldCostMoreThanItsBudget) {
  // Halving, 1e-12 takes 39.9 iterations.
  for (const auto& [budget, iterations] : {std::pair{28, 7}, std::pair{32, 40}}) {
    ByHand run(dense({{4}}), {1}, {.budget = budget, .trial = budget / 4});
    Dividing inner(run.space, 8);
    const Outcome outcome = Refinement(run.space).solve(inner, run.monitor, true);
    EXPECT_EQ(outcome.ending, budget == 28 ? Ending::too_slow : Ending::converged);
    EXPECT_EQ(outcome.iterations, iterations);
  }
}

TEST(Criterion, DoesNotLetAPenaltyRowPassForTheOthers) {
  ByHand run(dense({{1e20, 0}, {0, 1}}), {1e20, 1}, {});
  const Vector residual = run.space.copy_of(share_of(Values{0, 1}));
  const RowWeights weights(run.system);
  const ResidualSize size = Criterion(run.space, run.b, weights, 1e-8, 0).measure(residual);
  EXPECT_DOUBLE_EQ(size.relative, 1e-20);
  // Evened out, b is (1, 1), and 1000 times the tolerance is allowed.
  EXPECT_NEAR(size.excess, 1e5 / std::sqrt(2), 1e-6);
}

}  // namespace
}  // namespace diasolve

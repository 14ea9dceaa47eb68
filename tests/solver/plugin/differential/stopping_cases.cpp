// When a solve stops, and the reason that it gives.

#include "solver/petsc/versions.hpp"
#include "tests/solver/plugin/differential/solver_cases.hpp"

namespace {

/// A program whose b is changed first, and that looks only at why the solve stopped.
std::function<void(Trial&)> failing(const std::function<void(Mat, Vec)>& spoil) {
  return [=](Trial& trial) {
    Mat matrix = trial.symmetric();
    Vec b = trial.load(matrix);
    spoil(matrix, b);
    KSP ksp = trial.solver_for(matrix);
    const PetscErrorCode error = KSPSolve(ksp, b, trial.zero_input(matrix));
    trial.record_reason(error);
    if (!error) trial.record_stop(ksp);
  };
}

void nan_in_b(Mat, Vec b) { set_first(b, NAN); }

void infinity_in_b(Mat, Vec b) { set_first(b, INFINITY); }

void indefinite(Mat matrix, Vec) { ok(MatShift(matrix, -6)); }

void zero_pivots(Mat matrix, Vec) { ok(MatZeroEntries(matrix)); }

void nan_in_matrix(Mat matrix, Vec) {
  ok(MatSetValue(matrix, 0, 1, NAN, INSERT_VALUES));
  Trial::assemble(matrix);
}

void zero_b(Trial& trial) {
  Mat matrix = trial.symmetric();
  trial.record_solve(trial.solver_for(matrix), trial.zero_output(matrix), trial.load(matrix));
}

void zero_b_from_a_guess(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  Vec x = trial.load(matrix);
  ok(KSPSolve(ksp, trial.zero_output(matrix), x));
  // Ours give x = 0 at once, which meets the absolute tolerance.
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  ok(KSPGetConvergedReason(ksp, &reason));
  trial.record_reason(reason > 0);
  ok(VecShift(x, 1));
  trial.record(x);
}

void from_a_near_guess(Trial& trial) {
  Mat matrix = trial.symmetric();
  Vec x = trial.load(matrix);
  Vec b = trial.product(matrix, x);
  ok(VecAXPY(x, 1e-4, trial.load(matrix, 0.1)));
  trial.record_solve(trial.solver_for(matrix), b, x);
}

void own_test(Trial&, KSP ksp, Mat) {
  const auto after_six = [](KSP, PetscInt iteration, PetscReal, KSPConvergedReason* reason, void*) {
    *reason = iteration >= 6 ? KSP_CONVERGED_STEP_LENGTH : KSP_CONVERGED_ITERATING;
    return diasolve::petsc_success;
  };
  ok(KSPSetConvergenceTest(ksp, after_six, nullptr, nullptr));
}

/// Stops on the largest entry of the residual, which it has PETSc build.
void own_test_of_the_residual(Trial&, KSP ksp, Mat) {
  const auto test = [](KSP solver, PetscInt, PetscReal, KSPConvergedReason* reason, void*) {
    return callback([&] {
      Vec residual = nullptr;
      double largest = 0;
      ok(KSPBuildResidual(solver, nullptr, nullptr, &residual));
      ok(VecNorm(residual, NORM_INFINITY, &largest));
      ok(VecDestroy(&residual));
      *reason = largest < 1e-9 ? KSP_CONVERGED_ATOL : KSP_CONVERGED_ITERATING;
    });
  };
  ok(KSPSetConvergenceTest(ksp, test, nullptr, nullptr));
}

std::vector<Case> stopping_cases() {
  const std::string guess = "-ksp_initial_guess_nonzero ";
  return {
    stepwise("iteration_limit", solve_symmetric, true_norm + "-ksp_max_it 5"),
        stepwise("limit_counts_as_converged", solve_symmetric,
                 true_norm + "-ksp_max_it 5 -ksp_converged_maxits"),
        stepwise("skipped_test", solve_symmetric,
                 true_norm + "-ksp_max_it 5 -ksp_convergence_test skip"),
        stepwise("no_norm", solve_symmetric, jacobi + "-ksp_max_it 5 -ksp_norm_type none"),
        stepwise("preconditioned_norm", solve_symmetric,
                 jacobi + "-ksp_rtol 1e-3 -ksp_norm_type preconditioned"),
        stepwise("natural_norm", solve_symmetric, jacobi + "-ksp_rtol 1e-3 -ksp_norm_type natural",
                 diacg),
        stepwise("absolute_tolerance", solve_symmetric, true_norm + "-ksp_atol 1e-2"),
        stepwise("late_first_check", solve_symmetric,
                 true_norm + "-ksp_rtol 0.5 -ksp_check_norm_iteration 7", diacg),
#if PETSC_VERSION_GE(3, 20, 0)
        stepwise("least_iterations", solve_symmetric, true_norm + "-ksp_rtol 0.5 -ksp_min_it 7"),
#endif
        unaided(stepwise("good_guess", from_a_near_guess, true_norm + guess + "-ksp_rtol 1e-2")),
        stepwise("relative_to_the_guess", from_a_near_guess,
                 true_norm + guess + "-ksp_rtol 1e-2 -ksp_converged_use_initial_residual_norm"),
        stepwise("relative_to_the_smaller", from_a_near_guess,
                 true_norm + guess + "-ksp_rtol 1e-2 -ksp_converged_use_min_initial_residual_norm"),
        solved("relative_to_the_guess_by_default", from_a_near_guess,
               guess + "-ksp_rtol 1e-5 -ksp_converged_use_initial_residual_norm"),
        unaided(stepwise("divergence_tolerance", solve_symmetric, true_norm + "-ksp_divtol 0.5")),
#if PETSC_VERSION_GE(3, 20, 0)
        stepwise("negative_curvature", failing(indefinite),
                 "-ksp_type @ -pc_type none -ksp_converged_neg_curve", diacg),
#endif
        solved("lagged_norm", solve_symmetric, "-ksp_lag_norm", methods),
        stepwise("own_test", after(own_test), true_norm),
        solved("own_test_of_the_residual", after(own_test_of_the_residual)),
        unaided(solved("zero_b", zero_b)),
        unaided(solved("zero_b_from_a_guess", zero_b_from_a_guess, guess)),
        unaided(solved("nan_in_b", failing(nan_in_b))),
        unaided(solved("infinity_in_b", failing(infinity_in_b))),
        unaided(solved("nan_in_matrix", failing(nan_in_matrix))),
        unaided(solved("nan_as_an_error", failing(nan_in_b), "-ksp_error_if_not_converged")),
        unaided({"failed_preconditioner", failing(zero_pivots), "-ksp_type @ -pc_type bjacobi",
                 methods}),
        {"indefinite", failing(indefinite), "-ksp_type @ -pc_type none", diacg},
  };
}

INSTANTIATE_TEST_SUITE_P(Stopping, Trial, testing::ValuesIn(stopping_cases()), name_of);

}  // namespace

// The KSP functions and options that reach a Krylov method.

#include "solver/petsc/versions.hpp"
#include "tests/solver/plugin/differential/trial.hpp"

namespace {

using diasolve::as_operation;

/// A program that prepares its solver, and then solves once.
std::function<void(Trial&)> after(const std::function<void(Trial&, KSP, Mat)>& prepare) {
  return [=](Trial& trial) {
    Mat matrix = trial.symmetric();
    KSP ksp = trial.solver_for(matrix);
    prepare(trial, ksp, matrix);
    trial.record_solve(ksp, trial.load(matrix));
  };
}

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

void set_first(Vec vector, double value) {
  ok(VecSetValue(vector, 0, value, INSERT_VALUES));
  ok(VecAssemblyBegin(vector));
  ok(VecAssemblyEnd(vector));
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
  trial.record_stop(ksp);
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

void in_place(Trial& trial) {
  Mat matrix = trial.symmetric();
  Vec both = trial.load(matrix);
  trial.record_solve(trial.solver_for(matrix), both, both);
}

void several_loads(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  for (const double frequency : {0.7, 0.1, 0.7001})
    trial.record_solve(ksp, trial.load(matrix, frequency));
}

void block_of_loads(Trial& trial) {
  Mat matrix = trial.symmetric();
  constexpr PetscInt rows = Trial::side * Trial::side;
  Mat loads = nullptr;
  Mat answers = nullptr;
  ok(MatCreateDense(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, 2, nullptr, &loads));
  Trial::for_each_row(trial.keep(loads), [&](PetscInt row) {
    for (const PetscInt column : {0, 1}) {
      ok(MatSetValue(loads, row, column, std::sin(row * (column + 1.0)), INSERT_VALUES));
    }
  });
  ok(MatDuplicate(Trial::assemble(loads), MAT_DO_NOT_COPY_VALUES, &answers));
  KSP ksp = trial.solver_for(matrix);
  ok(KSPMatSolve(ksp, loads, trial.keep(answers)));
  trial.record_stop(ksp);
  trial.record(answers);
}

/// Nonsymmetric, so that CG, which is cut short, tells A from its transpose.
void transposed_then_plain(Trial& trial) {
  Mat matrix = trial.drifting();
  KSP ksp = trial.solver_for(matrix);
  Vec x = trial.zero_input(matrix);
  ok(KSPSolveTranspose(ksp, trial.load(matrix), x));
  trial.record_stop(ksp);
  trial.record(x);
  trial.record_solve(ksp, trial.load(matrix));
}

void reused_after_changes(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  trial.record_solve(ksp, trial.load(matrix));
  Vec more = trial.load(matrix, 0.2);
  ok(MatDiagonalScale(matrix, more, more));
  trial.record_solve(ksp, trial.load(matrix));
  Mat other = trial.symmetric();
  ok(KSPSetOperators(ksp, other, matrix));
  trial.record_solve(ksp, trial.load(matrix));
  ok(KSPReset(ksp));
  Mat small = trial.diffusion({.type = nullptr, .points = 5, .leak = 2});
  ok(KSPSetOperators(ksp, small, small));
  trial.record_solve(ksp, trial.load(small));
}

void another_preconditioner(Trial& trial, KSP ksp, Mat matrix) {
  trial.record_solve(ksp, trial.load(matrix, 0.1));
  PC pc = nullptr;
  ok(PCCreate(PETSC_COMM_WORLD, &pc));
  ok(PCSetType(trial.keep(pc), PCSOR));
  ok(PCSetOperators(pc, matrix, matrix));
  ok(KSPSetPC(ksp, pc));
}

void another_method_between(Trial& trial, KSP ksp, Mat matrix) {
  trial.record_solve(ksp, trial.load(matrix, 0.1));
  ok(KSPSetType(ksp, KSPBCGS));
  trial.record_solve(ksp, trial.load(matrix, 0.2));
  ok(KSPSetFromOptions(ksp));
}

void negated(Trial&, KSP, Mat matrix) { ok(MatScale(matrix, -1)); }

void fewer_rows_than_ranks(Trial& trial) {
  Mat matrix = trial.empty_matrix(nullptr, 2, 2);
  Trial::for_each_row(matrix, [&](PetscInt row) {
    ok(MatSetValue(matrix, row, row, 3.0 + row, INSERT_VALUES));
    ok(MatSetValue(matrix, row, 1 - row, 1, INSERT_VALUES));
  });
  KSP ksp = trial.solver_for(Trial::assemble(matrix));
  Vec x = trial.zero_input(matrix);
  ok(KSPSolve(ksp, trial.load(matrix), x));
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  ok(KSPGetConvergedReason(ksp, &reason));
  // Rounding decides whether the last residual is zero, and so which tolerance it meets.
  trial.record_reason(reason > 0);
  trial.record(x);
}

/// y = (A + I) x, through the operation for MatMultAdd, which the program leaves as it is.
void own_multiply(Trial&, KSP, Mat matrix) {
  const auto multiply = +[](Mat a, Vec x, Vec y) {
    diasolve::AnyOperation add = nullptr;
    ok(MatGetOperation(a, MATOP_MULT_ADD, &add));
    return reinterpret_cast<decltype(&MatMultAdd)>(reinterpret_cast<void (*)()>(add))(a, x, x, y);
  };
  ok(MatSetOperation(matrix, MATOP_MULT, as_operation(multiply)));
}

void own_multiply_later(Trial& trial, KSP ksp, Mat matrix) {
  trial.record_solve(ksp, trial.load(matrix));
  own_multiply(trial, ksp, matrix);
}

void own_multiply_on_one_block(Trial& trial, KSP ksp, Mat matrix) {
  Mat block = nullptr;
  ok(MatGetDiagonalBlock(matrix, &block));
  if (trial.rank_ == trial.ranks_ - 1) own_multiply(trial, ksp, block);
}

void require_ghosts(Vec vector) {
  Vec local = nullptr;
  ok(VecGhostGetLocalForm(vector, &local));
  if (!local) throw std::runtime_error("not a ghosted vector");
  ok(VecGhostRestoreLocalForm(vector, &local));
}

PetscErrorCode copy_ghosted(PC, Vec from, Vec to) {
  return callback([&] {
    for (Vec vector : {from, to}) require_ghosts(vector);
    ok(VecCopy(from, to));
  });
}

PetscErrorCode multiply_ghosted(Mat wrapper, Vec x, Vec y) {
  return callback([&] {
    for (Vec vector : {x, y}) require_ghosts(vector);
    Mat matrix = nullptr;
    ok(MatShellGetContext(wrapper, &matrix));
    ok(MatMult(matrix, x, y));
  });
}

void ghosted(Trial& trial, bool matrix_free) {
  Mat matrix = trial.symmetric();
  PetscInt rows = 0;
  ok(MatGetLocalSize(matrix, &rows, nullptr));
  Mat applied = matrix;
  if (matrix_free) {
    ok(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DECIDE, PETSC_DECIDE, matrix, &applied));
    ok(MatShellSetOperation(trial.keep(applied), MATOP_MULT, as_operation(multiply_ghosted)));
  }
  KSP ksp = trial.solver(applied, matrix, "");
  PC pc = nullptr;
  ok(KSPGetPC(ksp, &pc));
  ok(PCShellSetApply(pc, copy_ghosted));
  const PetscInt ghost = 0;
  Vec b = nullptr;
  ok(VecCreateGhost(PETSC_COMM_WORLD, rows, PETSC_DECIDE, 1, &ghost, &b));
  trial.record_solve(ksp, Trial::varied(trial.keep(b)));
}

/// `excess` is added to each entry of a b that is in the matrix's range.
std::function<void(Trial&)> singular(double excess, bool both_sides) {
  return [=](Trial& trial) {
    Mat matrix = trial.diffusion({.type = nullptr, .points = 10, .leak = 0});
    MatNullSpace constants = nullptr;
    ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, &constants));
    ok(MatSetNullSpace(matrix, trial.keep(constants)));
    if (both_sides) ok(MatSetTransposeNullSpace(matrix, constants));
    Vec b = trial.product(matrix, trial.load(matrix));
    ok(VecShift(b, excess));
    trial.record_solve(trial.solver_for(matrix), b);
  };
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

/// Records the first iterates as a monitor sees them.
void watches_iterates(Trial& trial, KSP ksp, Mat) {
  const auto monitor = [](KSP solver, PetscInt iteration, PetscReal size, void* context) {
    return callback([&] {
      if (iteration > 3) return;
      Trial& watcher = *static_cast<Trial*>(context);
      Vec x = nullptr;
      Vec residual = nullptr;
      PetscInt counted = 0;
      ok(KSPBuildSolution(solver, nullptr, &x));
      watcher.record(x);
      ok(KSPBuildResidual(solver, nullptr, nullptr, &residual));
      watcher.record(watcher.keep(residual));
      ok(KSPGetIterationNumber(solver, &counted));
      watcher.record_reason(static_cast<int>(counted));
      watcher.record(size);
    });
  };
  ok(KSPMonitorSet(ksp, monitor, &trial, nullptr));
}

void reads_the_history(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  ok(KSPSetResidualHistory(ksp, nullptr, PETSC_DECIDE, PETSC_TRUE));
  trial.record_solve(ksp, trial.load(matrix));
  const PetscReal* history = nullptr;
  PetscInt length = 0;
  PetscInt iterations = 0;
  double last = 0;
  ok(KSPGetResidualHistory(ksp, &history, &length));
  ok(KSPGetIterationNumber(ksp, &iterations));
  ok(KSPGetResidualNorm(ksp, &last));
  trial.record_reason(static_cast<int>(length - iterations));
  for (PetscInt i = 0; i < length; ++i) trial.record(history[i]);
  trial.record(last);
}

void reads_the_spectrum(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  ok(KSPSetComputeEigenvalues(ksp, PETSC_TRUE));
  for (const double frequency : {0.7, 0.1}) {
    trial.record_solve(ksp, trial.load(matrix, frequency));
    double largest = 0;
    double smallest = 0;
    ok(KSPComputeExtremeSingularValues(ksp, &largest, &smallest));
    constexpr PetscInt room = 30;
    std::vector<double> real(room);
    std::vector<double> imaginary(room);
    PetscInt found = 0;
    ok(KSPComputeEigenvalues(ksp, room, real.data(), imaginary.data(), &found));
    real.resize(found);
    real.insert(real.end(), {largest, smallest});
    for (const double value : real) trial.record(value);
  }
}

void calls_cgs_own_functions(Trial&, KSP ksp, Mat) {
  ok(KSPCGSetType(ksp, KSP_CG_SYMMETRIC));
  ok(KSPCGUseSingleReduction(ksp, PETSC_TRUE));
}

void duplicates_its_operator(Trial& trial) {
  Mat matrix = trial.symmetric();
  Mat original = trial.multiplier(matrix);
  ok(MatScale(original, 2));
  Mat copy = nullptr;
  ok(MatDuplicate(original, MAT_COPY_VALUES, &copy));
  ok(MatShift(trial.keep(copy), 1));
  trial.record(original);
  trial.record(copy);
  trial.record_solve(trial.solver(copy, copy, ""), trial.load(matrix));
}

void uses_its_operator(Trial& trial) {
  Mat matrix = trial.drifting();
  Mat applied = trial.multiplier(matrix);
  Vec sum = trial.load(matrix, 0.1);
  ok(MatMultAdd(applied, trial.load(matrix), sum, sum));
  ok(MatMultTransposeAdd(applied, trial.load(matrix), sum, sum));
  trial.record(sum);
  ok(MatDiagonalScale(applied, trial.load(matrix, 0.2), trial.load(matrix, 0.3)));
  ok(MatDiagonalSet(applied, trial.load(matrix), ADD_VALUES));
  ok(MatGetDiagonal(applied, sum));
  trial.record(sum);
  trial.record(applied);
}

const std::string jacobi = "-ksp_type @ -pc_type jacobi ";
// With these, PETSc's methods measure what ours do by default.
const std::string true_norm = jacobi + "-ksp_norm_type unpreconditioned ";

Case solved(const std::string& name, const std::function<void(Trial&)>& program,
            const std::string& options = "", unsigned ways = methods | float32) {
  return {name, program, jacobi + options, ways};
}

/// One whose iterations must match PETSc's step for step.
Case stepwise(const std::string& name, const std::function<void(Trial&)>& program,
              const std::string& options, unsigned ways = methods) {
  return {.name = name, .program = program, .options = options, .ways = ways, .same_steps = true};
}

/// One that may end before any multiply, or on the program's own.
Case unaided(Case one) {
  one.idle = one.ways;
  return one;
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
                 true_norm + "-ksp_rtol 0.5 -ksp_check_norm_iteration 7"),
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
        stepwise("own_test", after(own_test), jacobi),
        solved("own_test_of_the_residual", after(own_test_of_the_residual)),
        unaided(solved("zero_b", zero_b)),
        solved("zero_b_from_a_guess", zero_b_from_a_guess, guess),
        unaided(solved("nan_in_b", failing(nan_in_b))),
        unaided(solved("infinity_in_b", failing(infinity_in_b))),
        unaided(solved("nan_in_matrix", failing(nan_in_matrix))),
        unaided(solved("nan_as_an_error", failing(nan_in_b), "-ksp_error_if_not_converged")),
        unaided({"failed_preconditioner", failing(zero_pivots), "-ksp_type @ -pc_type bjacobi",
                 methods}),
        stepwise("indefinite", failing(indefinite), "-ksp_type @ -pc_type none", diacg),
  };
}

std::vector<Case> interface_cases() {
  constexpr unsigned all = aijdia | methods;
  return {
      solved("in_place", in_place),
      solved("block_of_loads", block_of_loads, "", all),
      solved("fischer_guess", several_loads, "-ksp_guess_type fischer"),
      solved("pod_guess", several_loads, "-ksp_guess_type pod"),
      solved("knoll_guess", solve_symmetric, "-ksp_knoll"),
      solved("diagonal_scaling", several_loads, "-ksp_diagonal_scale -ksp_diagonal_scale_fix", all),
      stepwise("transposed_steps", transposed_then_plain, true_norm + "-ksp_max_it 4",
               diacg | shell),
      solved("transposed", transposed_then_plain, "", aijdia | diarefine | shell | float32),
      solved("explicitly_transposed", transposed_then_plain, "-ksp_use_explicittranspose",
             aijdia | diarefine),
      solved("left_side", solve_drifting, "-ksp_pc_side left", diarefine),
      solved("right_side", solve_drifting, "-ksp_pc_side right", diarefine),
      solved("reused_after_changes", reused_after_changes, "", all | shell | float32),
      stepwise("kept_preconditioner", reused_after_changes,
               true_norm + "-ksp_reuse_preconditioner -ksp_max_it 5", diacg),
      solved("another_preconditioner", after(another_preconditioner)),
      solved("another_method_between", after(another_method_between)),
      solved("negative_definite", after(negated)),
      solved("fewer_rows_than_ranks", fewer_rows_than_ranks),
      unaided(solved("own_multiply", after(own_multiply), "", all | shell)),
      solved("own_multiply_later", after(own_multiply_later), "", all | shell),
      unaided(solved("own_multiply_on_one_block", after(own_multiply_on_one_block), "", all)),
      {"ghosted", [](Trial& trial) { ghosted(trial, false); }, "-ksp_type @ -pc_type shell"},
      {"ghosted_and_matrix_free", [](Trial& trial) { ghosted(trial, true); },
       "-ksp_type @ -pc_type shell", all, methods},
      solved("null_space", singular(0, false), "", methods | shell | float32),
      solved("null_space_and_b_outside_the_range", singular(1, true)),
      {.name = "null_space_and_b_slightly_outside",
       .program = singular(1e-7, false),
       .options = jacobi,
       .ways = methods | float32,
       .tolerance = 1e-5},
      stepwise("monitor", after(watches_iterates), true_norm),
      stepwise("history", reads_the_history, true_norm + "-ksp_rtol 1e-4"),
      stepwise("spectrum", reads_the_spectrum, jacobi + "-ksp_max_it 8"),
      solved("stock_monitors", solve_symmetric,
             "-ksp_monitor_true_residual -ksp_monitor_singular_value -ksp_view -ksp_converged_rate "
             "-ksp_converged_reason -ksp_view_final_residual -ksp_view_eigenvalues"),
      solved("cgs_own_functions", after(calls_cgs_own_functions), "", diacg),
      solved("duplicated_operator", duplicates_its_operator, "", all | shell),
      {"operator_functions", uses_its_operator, "", aijdia | shell},
  };
}

INSTANTIATE_TEST_SUITE_P(Stopping, Trial, testing::ValuesIn(stopping_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Interface, Trial, testing::ValuesIn(interface_cases()), name_of);

}  // namespace

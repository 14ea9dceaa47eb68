// The KSP functions and options that reach a Krylov method.

#include "solver/petsc/versions.hpp"
#include "tests/solver/plugin/differential/solver_cases.hpp"

namespace {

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
      // PETSc keeps a vector's norm until it is told of a change.
      double length = 0;
      ok(VecNorm(x, NORM_2, &length));
      watcher.record(length);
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

void monitor_fails(Trial& trial) {
  Mat matrix = trial.symmetric();
  KSP ksp = trial.solver_for(matrix);
  const auto monitor = [](KSP, PetscInt iteration, PetscReal, void*) {
    return iteration == 3 ? PETSC_ERR_USER : diasolve::petsc_success;
  };
  ok(KSPMonitorSet(ksp, monitor, nullptr, nullptr));
  trial.record_reason(KSPSolve(ksp, trial.load(matrix), trial.zero_input(matrix)));
}

void viewed_and_set_up_first(Trial&, KSP ksp, Mat) {
  ok(KSPView(ksp, nullptr));
  ok(KSPSetUp(ksp));
  ok(KSPView(ksp, nullptr));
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
      stepwise("monitor", after(watches_iterates), true_norm),
      stepwise("history", reads_the_history, true_norm + "-ksp_rtol 1e-4"),
      stepwise("spectrum", reads_the_spectrum, true_norm + "-ksp_max_it 8"),
      solved("stock_monitors", solve_symmetric,
             "-ksp_monitor_true_residual -ksp_monitor_singular_value -ksp_view -ksp_converged_rate "
             "-ksp_converged_reason -ksp_view_final_residual -ksp_view_eigenvalues"),
      solved("cgs_own_functions", after(calls_cgs_own_functions), "", diacg),
      solved("monitor_fails", monitor_fails, "", methods),
      solved("viewed_and_set_up_first", after(viewed_and_set_up_first), "", methods),
  };
}

INSTANTIATE_TEST_SUITE_P(Interface, Trial, testing::ValuesIn(interface_cases()), name_of);

}  // namespace

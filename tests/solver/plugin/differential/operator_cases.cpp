// Operators, vectors and null spaces that are not the plainest kind.

#include "solver/petsc/versions.hpp"
#include "tests/solver/plugin/differential/solver_cases.hpp"

namespace {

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
  ok(MatSetOperation(matrix, MATOP_MULT, diasolve::as_operation(multiply)));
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
    ok(MatShellSetOperation(trial.keep(applied), MATOP_MULT,
                            diasolve::as_operation(multiply_ghosted)));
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

/// Divides by r's norm as PETSc has kept it, and multiplies by the one that r has.
void preconditioner_with_norms(Trial&, KSP ksp, Mat) {
  PC pc = nullptr;
  ok(KSPGetPC(ksp, &pc));
  ok(PCShellSetApply(pc, [](PC, Vec r, Vec z) {
    return callback([&] {
      double kept = 0;
      double square = 0;
      ok(VecNorm(r, NORM_2, &kept));
      ok(VecDot(r, r, &square));
      if (std::abs(kept - std::sqrt(square)) > 1e-10 * kept) throw std::runtime_error("stale norm");
      ok(VecCopy(r, z));
    });
  }));
}

void other_formats(Trial& trial) {
  for (const char* type : {MATBAIJ, MATSBAIJ, MATSELL, MATAIJPERM}) {
    Mat matrix = trial.symmetric();
    ok(MatSetOption(matrix, MAT_SYMMETRIC, PETSC_TRUE));
    Mat other = nullptr;
    ok(MatConvert(matrix, type, MAT_INITIAL_MATRIX, &other));
    trial.record_solve(trial.solver_for(trial.keep(other)), trial.load(matrix));
  }
}

/// PETSc's Jacobi takes a zero on the diagonal for a one.
void zero_in_the_preconditioner(Trial& trial, KSP ksp, Mat matrix) {
  Mat rough = trial.symmetric();
  ok(MatSetValue(rough, 0, 0, 0, INSERT_VALUES));
  ok(KSPSetOperators(ksp, matrix, Trial::assemble(rough)));
}

/// Holds the first unknown at zero, by a null space that is a function of the program's.
void null_space_by_function(Trial& trial, KSP, Mat matrix) {
  const PetscInt first = 0;
  ok(MatZeroRowsColumns(matrix, 1, &first, 0, nullptr, nullptr));
  MatNullSpace space = nullptr;
  ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 0, nullptr, &space));
  const auto remove = [](MatNullSpace, Vec vector, void*) {
    return callback([&] { set_first(vector, 0); });
  };
  ok(MatNullSpaceSetFunction(trial.keep(space), remove, nullptr));
  ok(MatSetNullSpace(matrix, space));
  ok(MatSetTransposeNullSpace(matrix, space));
}

std::vector<Case> operator_cases() {
  constexpr unsigned all = aijdia | methods;
  return {
      solved("negative_definite", after(negated)),
      solved("fewer_rows_than_ranks", fewer_rows_than_ranks),
      unaided(solved("own_multiply", after(own_multiply), "", all)),
      solved("own_multiply_later", after(own_multiply_later), "", all),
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
       .tolerance = 1e-5,
       .stock_method = "gmres"},
      {"preconditioner_with_norms", after(preconditioner_with_norms), "-ksp_type @ -pc_type shell",
       methods},
      unaided(solved("other_formats", other_formats, "", methods)),
      stepwise("zero_in_the_preconditioner", after(zero_in_the_preconditioner),
               true_norm + "-ksp_max_it 5", diacg),
      solved("null_space_by_function", after(null_space_by_function)),
      solved("duplicated_operator", duplicates_its_operator, "", all | shell),
      {"operator_functions", uses_its_operator, "", aijdia | shell},
  };
}

INSTANTIATE_TEST_SUITE_P(Operator, Trial, testing::ValuesIn(operator_cases()), name_of);

}  // namespace

// Mat functions and preconditioners that look at a matrix's type or inside it.

#include "tests/solver/plugin/differential/trial.hpp"

namespace {

/// A program that makes one matrix from another, and multiplies by both.
std::function<void(Trial&)> deriving(const std::function<void(Trial&, Mat, Mat*)>& derive) {
  return [=](Trial& trial) {
    Mat matrix = trial.drifting();
    trial.record(matrix);
    Mat derived = nullptr;
    derive(trial, matrix, &derived);
    trial.record(trial.keep(derived));
  };
}

IS own_rows(Trial& trial, Mat matrix) {
  IS rows = nullptr;
  ok(MatGetOwnershipIS(matrix, &rows, nullptr));
  return trial.keep(rows);
}

void local_rows(Trial&, Mat matrix, Mat* local) { ok(MatAIJGetLocalMat(matrix, local)); }

void redundant_copy(Trial& trial, Mat matrix, Mat* copy) {
  ok(MatCreateRedundantMatrix(matrix, trial.ranks_, MPI_COMM_NULL, MAT_INITIAL_MATRIX, copy));
}

void permuted(Trial& trial, Mat matrix, Mat* result) {
  PetscInt first = 0;
  PetscInt last = 0;
  ok(MatGetOwnershipRange(matrix, &first, &last));
  IS backwards = nullptr;
  ok(ISCreateStride(PETSC_COMM_WORLD, last - first, last - 1, -1, &backwards));
  ok(ISSetPermutation(trial.keep(backwards)));
  ok(MatPermute(matrix, backwards, backwards, result));
}

void submatrix_reused(Trial& trial, Mat matrix, Mat* part) {
  IS rows = nullptr;
  ok(ISOnComm(own_rows(trial, matrix), PETSC_COMM_WORLD, PETSC_COPY_VALUES, &rows));
  ok(MatCreateSubMatrix(matrix, trial.keep(rows), rows, MAT_INITIAL_MATRIX, part));
  trial.record(*part);
  ok(MatShift(matrix, 1));
  ok(MatCreateSubMatrix(matrix, rows, rows, MAT_REUSE_MATRIX, part));
}

void transpose_reused(Trial& trial, Mat matrix, Mat* transpose) {
  ok(MatTranspose(matrix, MAT_INITIAL_MATRIX, transpose));
  trial.record(*transpose);
  ok(MatShift(matrix, 1));
  ok(MatTranspose(matrix, MAT_REUSE_MATRIX, transpose));
}

void nest_made_aij(Trial& trial, Mat matrix, Mat* whole) {
  const std::vector<Mat> blocks{matrix, nullptr, matrix, matrix};
  Mat nest = nullptr;
  ok(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks.data(), &nest));
  ok(MatConvert(trial.keep(nest), MATAIJ, MAT_INITIAL_MATRIX, whole));
}

void several_unknowns(Trial& trial, Mat matrix, Mat* whole) {
  Mat repeated = nullptr;
  ok(MatCreateMAIJ(matrix, 2, &repeated));
  ok(MatConvert(trial.keep(repeated), MATAIJ, MAT_INITIAL_MATRIX, whole));
}

void kronecker(Trial&, Mat matrix, Mat* result) {
  const std::vector<double> small{1, 2, 3, 4};
  ok(MatCreateKAIJ(matrix, 2, 2, small.data(), small.data(), result));
}

void products_reused(Trial& trial) {
  using Product = PetscErrorCode (*)(Mat, Mat, MatReuse, PetscReal, Mat*);
  Mat matrix = trial.drifting();
  Mat other = trial.symmetric();
  for (const Product multiply : {MatMatMult, MatTransposeMatMult, MatPtAP}) {
    Mat result = nullptr;
    for (const MatReuse reuse : {MAT_INITIAL_MATRIX, MAT_REUSE_MATRIX}) {
      ok(multiply(matrix, other, reuse, PETSC_DEFAULT, &result));
      trial.record(result);
      trial.record(matrix);
      ok(MatShift(matrix, 1));
    }
    trial.keep(result);
  }
}

void asks_for_the_type(Trial& trial) {
  Mat matrix = trial.drifting();
  PetscBool is_aij = PETSC_FALSE;
  ok(PetscObjectTypeCompareAny(reinterpret_cast<PetscObject>(matrix), &is_aij, MATSEQAIJ, MATMPIAIJ,
                               ""));
  trial.record_reason(is_aij);
  ok(MatSetType(matrix, MATAIJ));
  ok(MatSetFromOptions(matrix));
  trial.record(matrix);
}

void preallocates_before_reading_options(Trial& trial) {
  constexpr PetscInt rows = 7000;
  Mat matrix = nullptr;
  ok(MatCreateAIJ(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, rows, rows, 1, nullptr, 0, nullptr,
                  &matrix));
  for (int twice = 0; twice < 2; ++twice) ok(MatSetFromOptions(matrix));
  Trial::for_each_row(trial.keep(matrix), [&](PetscInt row) {
    ok(MatSetValue(matrix, row, row, 1.0 + row, INSERT_VALUES));
  });
  trial.record(Trial::assemble(matrix));
}

Case of_matrix(const std::string& name, const std::function<void(Trial&)>& program) {
  return {.name = name, .program = program, .ways = aijdia, .tolerance = 1e-13};
}

std::vector<Case> matrix_cases() {
  return {of_matrix("local_rows", deriving(local_rows)),
          of_matrix("redundant_copy", deriving(redundant_copy)),
          of_matrix("permuted", deriving(permuted)),
          of_matrix("submatrix_reused", deriving(submatrix_reused)),
          of_matrix("transpose_reused", deriving(transpose_reused)),
          of_matrix("nest_made_aij", deriving(nest_made_aij)),
          of_matrix("several_unknowns", deriving(several_unknowns)),
          of_matrix("kronecker", deriving(kronecker)),
          of_matrix("products_reused", products_reused),
          of_matrix("asks_for_the_type", asks_for_the_type),
          of_matrix("preallocates_before_reading_options", preallocates_before_reading_options)};
}

Case preconditioned(const std::string& name, const std::string& options, unsigned ways = aijdia,
                    int only_on_ranks = 0) {
  return {.name = name,
          .program = solve_symmetric,
          .options = "-ksp_type @ -pc_type " + options,
          .ways = ways,
          .only_on_ranks = only_on_ranks};
}

/// One that solves in a single iteration, which is too few for aijdia to pack.
Case exact(const std::string& name, const std::string& options, int only_on_ranks = 0) {
  Case one = preconditioned(name, options, aijdia | methods, only_on_ranks);
  one.idle = aijdia;
  return one;
}

std::vector<Case> preconditioner_cases() {
  constexpr unsigned all = aijdia | methods;
  Case eisenstat = preconditioned("eisenstat", "eisenstat", all, 1);
  eisenstat.idle = all;
  return {
      preconditioned("none", "none", all | shell | float32),
      preconditioned("jacobi", "jacobi", all | shell | float32),
      preconditioned("jacobi_row_maxima", "jacobi -pc_jacobi_type rowmax", all),
      preconditioned("jacobi_row_sums", "jacobi -pc_jacobi_type rowsum -pc_jacobi_abs", all),
      preconditioned("pbjacobi", "pbjacobi", all),
      preconditioned("sor", "sor", all | shell),
      preconditioned("bjacobi", "bjacobi -pc_bjacobi_blocks 6", all | float32),
      preconditioned("asm", "asm -pc_asm_type basic", all),
      preconditioned("gasm", "gasm", aijdia | diarefine),
      preconditioned("gamg", "gamg", all | shell),
      preconditioned("kaczmarz", "kaczmarz -ksp_max_it 500", aijdia, 1),
      preconditioned("composite", "composite -pc_composite_pcs jacobi,sor", all),
      preconditioned("cp", "cp -ksp_max_it 20", aijdia, 1),
      preconditioned("icc", "icc", all, 1),
      eisenstat,
      exact("redundant", "redundant"),
      exact("cholesky", "cholesky", 1),
      exact("telescope", "telescope -pc_telescope_reduction_factor 3 -telescope_pc_type lu", 3)};
}

INSTANTIATE_TEST_SUITE_P(Matrix, Trial, testing::ValuesIn(matrix_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Preconditioner, Trial, testing::ValuesIn(preconditioner_cases()), name_of);

}  // namespace

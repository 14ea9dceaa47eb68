// The shell and our KSP types, against PETSc's own AIJ and CG.

#include "solver/petsc/versions.hpp"
#include "tests/solver/plugin/host_program.hpp"

namespace {

class Shell : public HostProgram {
 protected:
  Mat shell_of(Mat matrix) {
    Mat shell = nullptr;
    ok(DiasolveMatCreateShell(matrix, &shell));
    return keep(shell);
  }
};

TEST_F(Shell, MultipliesTransposesAndGivesItsDiagonal) {
  set_options("-dia_view");
  Mat matrix = diffusion({.drift = 1});
  Mat shell = shell_of(matrix);
  Vec x = varied(zero_input(matrix));
  EXPECT_LT(error(product(shell, x), product(matrix, x)), 1e-14);
  Vec found = zero_input(matrix);
  Vec expected = zero_input(matrix);
  ok(MatMultTranspose(shell, x, found));
  ok(MatMultTranspose(matrix, x, expected));
  EXPECT_LT(error(found, expected), 1e-14);
  ok(MatGetDiagonal(shell, found));
  ok(MatGetDiagonal(matrix, expected));
  EXPECT_EQ(error(found, expected), 0);
  EXPECT_EQ(only_view().multiplies, 2);
}

TEST_F(Shell, TakesARectangle) {
  Mat matrix = empty_matrix(MATAIJ, 50, 131);
  for_each_row(matrix, [&](PetscInt row) {
    for (const PetscInt column : {row, 130 - row}) {
      ok(MatSetValue(matrix, row, column, 1.0 + row + column, ADD_VALUES));
    }
  });
  Mat shell = shell_of(assemble(matrix));
  Vec x = varied(zero_input(matrix));
  Vec y = product(matrix, x);
  EXPECT_LT(error(product(shell, x), y), 1e-14);
  Vec found = zero_input(matrix);
  ok(MatMultTranspose(shell, y, found));
  ok(MatMultTranspose(matrix, y, x));
  EXPECT_LT(error(found, x), 1e-14);
}

TEST_F(Shell, RefusesWhatIsNotAnAssembledAijMatrix) {
  Mat shell = nullptr;
  EXPECT_NE(DiasolveMatCreateShell(nullptr, &shell), 0);
  EXPECT_NE(DiasolveMatCreateShell(empty_matrix(MATAIJ, 4, 4), &shell), 0);
  EXPECT_EQ(times_printed("not an unassembled matrix"), 1);
  EXPECT_NE(DiasolveMatCreateShell(assemble(empty_matrix(MATDENSE, 4, 4)), &shell), 0);
  EXPECT_EQ(times_printed("dense"), 1);
  set_options("-dia_device mlu27");
  EXPECT_NE(DiasolveMatCreateShell(diffusion({}), &shell), 0);
  EXPECT_EQ(times_printed("did you mean mlu270"), 1);
  EXPECT_EQ(shell, nullptr);
}

TEST_F(Shell, RefusesAMatrixWithAMultiplyOfItsOwn) {
  Mat matrix = diffusion({});
  Mat shell = nullptr;
  ok(DiasolveMatCreateShell(matrix, &shell));
  keep(shell);
  const auto copy = +[](Mat, Vec x, Vec y) { return VecCopy(x, y); };
  ok(MatSetOperation(matrix, MATOP_MULT, diasolve::as_operation(copy)));
  EXPECT_NE(MatMult(shell, zero_input(matrix), zero_output(matrix)), 0);
  EXPECT_NE(DiasolveMatCreateShell(matrix, &shell), 0);
  EXPECT_EQ(times_printed("a multiply of its own"), 2);
}

TEST_F(Shell, IsSolvedAsShiftedAndScaledWithoutChangingItsMatrix) {
  for (const std::string device : {"host", "mlu270"}) {
    set_options("-dia_device " + device);
    Mat matrix = diffusion({});
    Mat shell = shell_of(matrix);
    Mat shifted = diffusion({});
    for (Mat changed : {shell, shifted}) {
      ok(MatScale(changed, 2));
      ok(MatShift(changed, 0.5));
    }
    for (const std::string type : {"diacg", "diarefine"}) {
      expect_converged(solve(solver(shell, matrix, "-pc_type jacobi -ksp_type " + type), shifted));
    }
    Vec x = varied(zero_input(matrix));
    EXPECT_EQ(error(product(matrix, x), product(diffusion({}), x)), 0);
  }
}

TEST_F(Shell, WarnsOnceOfFloat32UnderABareKsp) {
  set_options("-dia_device mlu270");
  Mat matrix = diffusion({});
  Mat shell = shell_of(matrix);
  expect_converged(solve(solver(shell, matrix, "-ksp_type diacg -pc_type jacobi"), matrix));
  expect_converged(solve(solver(shell, matrix, "-ksp_type diarefine"), matrix));
  EXPECT_EQ(times_printed("warning"), 0);
  const Solved bare = solve(solver(shell, matrix, "-ksp_type cg"), matrix);
  EXPECT_GT(bare.residual, 1e-9);
  EXPECT_EQ(times_printed("multiplies in float32"), rank_ == 0 ? 1 : 0);
}

TEST_F(Shell, VerifyStopsEveryRankAfterOneWroteThroughAKeptPointer) {
  set_options("-dia_verify -dia_kernel dia");
  Mat matrix = diffusion({});
  Mat block = nullptr;
  ok(MatGetDiagonalBlock(matrix, &block));
  double* values = nullptr;
  ok(MatSeqAIJGetArray(block, &values));
  double* kept = values;
  ok(MatSeqAIJRestoreArray(block, &values));
  Mat shell = shell_of(matrix);
  product(shell, varied(zero_input(matrix)));
  if (rank_ == 0) kept[0] += 1e-6;
  EXPECT_NE(MatMult(shell, varied(zero_input(matrix)), zero_output(matrix)), 0);
  EXPECT_EQ(times_printed("-dia_verify: local row 0"), 1);
  Vec x = varied(zero_input(matrix));
  Vec expected = product(assemble(matrix), x);
  EXPECT_LT(error(product(shell, x), expected), 1e-14);
}

TEST_F(Shell, ServesAStockKspOnTheHostWithoutAWarning) {
  Mat matrix = diffusion({.drift = 1});
  KSP ksp = solver(shell_of(matrix), matrix, "-ksp_type bicg -pc_type jacobi");
  expect_converged(solve(ksp, matrix), 1e-8);
  finalize();
  EXPECT_EQ(printed(), "");
}

using Diacg = HostProgram;

TEST_F(Diacg, FollowsPetscsCgInEveryNorm) {
  Mat matrix = diffusion({});
  for (const std::string preconditioner : {"none", "jacobi", "bjacobi"}) {
    for (const std::string norm : {"unpreconditioned", "preconditioned", "natural"}) {
      SCOPED_TRACE(testing::Message() << preconditioner << " " << norm);
      set_options("-pc_type " + preconditioner);
      set_options("-ksp_norm_type " + norm);
      std::vector<std::vector<double>> histories;
      for (const std::string type : {"cg", "diacg"}) {
        KSP ksp = solver(matrix, matrix, "-ksp_type " + type);
        const auto record = [](KSP, PetscInt, PetscReal size, void* history) {
          static_cast<std::vector<double>*>(history)->push_back(size);
          return static_cast<PetscErrorCode>(0);
        };
        ok(KSPMonitorSet(ksp, record, &histories.emplace_back(), nullptr));
        const Solved solved = solve(ksp, matrix);
        expect_converged(solved, 1e-8);
        EXPECT_EQ(histories.back().size(), solved.iterations + 1);
      }
      EXPECT_NEAR(histories[1].size(), histories[0].size(), 2);
      for (int i = 0; i < 20; ++i) EXPECT_NEAR(histories[1].at(i) / histories[0].at(i), 1, 1e-8);
    }
  }
}

TEST_F(Diacg, RunsAFixedCountWithNoNorm) {
  Mat matrix = diffusion({});
  set_options("-pc_type jacobi -ksp_norm_type none -ksp_max_it 7");
  const Solved stock = solve(solver(matrix, matrix, "-ksp_type cg"), matrix);
  const Solved ours = solve(solver(matrix, matrix, "-ksp_type diacg"), matrix);
  EXPECT_EQ(ours.reason, stock.reason);
  EXPECT_EQ(ours.iterations, 7);
  EXPECT_LT(error(ours.x, stock.x), 1e-12);
}

TEST_F(Diacg, ReadsItsOptionsUnderItsPrefix) {
  Mat matrix = diffusion({});
  set_options("-dia_view -dia_device mlu270 -pc_type jacobi");
  KSP ksp = solver(matrix, matrix,
                   "-p_ksp_type diacg -p_pc_type jacobi -p_dia_device host -p_dia_kernel csr_merge",
                   "p_");
  expect_converged(solve(ksp, matrix));
  EXPECT_NE(only_view().line.find("csr_merge on host"), std::string::npos);
  EXPECT_EQ(times_printed("-dia_device mlu270 was never used"), rank_ == 0 ? 1 : 0);
  EXPECT_EQ(times_printed("-p_dia_device"), 0);
}

TEST_F(Diacg, WarnsOfADeviceThatNoRankWasDealt) {
  Mat matrix = diffusion({});
  KSP ksp = solver(matrix, matrix, "-ksp_type diacg -pc_type jacobi -dia_device host,mlu270");
  expect_converged(solve(ksp, matrix));
  finalize();
  EXPECT_EQ(times_printed("never used"), ranks_ == 1 ? 1 : 0);
}

TEST_F(Diacg, ReachesDoubleAccuracyOnAFloat32DeviceInAnyNorm) {
  Mat matrix = diffusion({});
  set_options("-ksp_type diacg -pc_type jacobi -dia_device mlu270 -dia_view");
  expect_converged(solve(solver(matrix, matrix, ""), matrix));
  expect_converged(solve(solver(matrix, matrix, "-ksp_norm_type preconditioned"), matrix), 3e-10);
  for (const Viewed& view : views()) EXPECT_GT(view.multiplies, 9 * view.host_multiplies);
  EXPECT_EQ(times_printed("on mlu270"), 2);
  EXPECT_EQ(times_printed("warning"), 0);
}

TEST_F(Diacg, StartsFromAGuessAndSolvesAgainOnOnePlan) {
  Mat matrix = diffusion({});
  KSP ksp = solver(matrix, matrix, "-ksp_type diacg -pc_type jacobi -dia_view -ksp_rtol 1e-5");
  const Solved rough = solve(ksp, matrix);
  ok(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  const Solved cold = solve(ksp, matrix);
  ok(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  const Solved warm = solve(ksp, matrix, nullptr, rough.x);
  expect_converged(warm);
  EXPECT_LT(warm.iterations, 0.8 * cold.iterations);
  EXPECT_EQ(solve(ksp, matrix, nullptr, warm.x).iterations, 0);
  ok(MatShift(matrix, 1));
  expect_converged(solve(ksp, matrix, varied(zero_output(matrix), 0.1), warm.x));
  const Viewed view = only_view();
  EXPECT_EQ(view.plans, 1);
  EXPECT_EQ(view.refreshes, 1);
}

TEST_F(Diacg, TakesAnotherMatrixAndAnotherSize) {
  Mat first = diffusion({});
  KSP ksp = solver(first, first, "-ksp_type diacg -pc_type jacobi");
  expect_converged(solve(ksp, first));
  Mat second = diffusion({.leak = 1});
  ok(KSPSetOperators(ksp, second, first));
  expect_converged(solve(ksp, second));
  Mat third = diffusion({.points = 9});
  ok(KSPReset(ksp));
  ok(KSPSetOperators(ksp, third, third));
  expect_converged(solve(ksp, third));
}

TEST_F(Diacg, LeavesOutAnAttachedNullSpace) {
  for (const std::string device : {"host", "mlu270"}) {
    Mat matrix = diffusion({.leak = 0});
    MatNullSpace constants = nullptr;
    ok(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, nullptr, &constants));
    ok(MatSetNullSpace(matrix, keep(constants)));
    ok(MatSetTransposeNullSpace(matrix, constants));
    Vec expected = varied(zero_input(matrix));
    ok(MatNullSpaceRemove(constants, expected));
    Vec b = product(matrix, expected);
    ok(VecShift(b, 1));  // out of the matrix's range, as PETSc allows here
    set_options("-ksp_type diacg -pc_type jacobi -dia_device " + device);
    const Solved solved = solve(solver(matrix, matrix, ""), matrix, b);
    EXPECT_GT(solved.reason, 0);
    EXPECT_LT(error(solved.x, expected), 1e-7);
  }
}

TEST_F(Diacg, KeepsItsIterationOnAGpu) {
  set_options("-dia_device gpu -dia_gpu_type cpu -dia_view");
  Mat matrix = diffusion({});
  const Solved solved = solve(solver(matrix, matrix, "-ksp_type diacg -pc_type jacobi"), matrix);
  expect_converged(solved);
  const std::string line = only_view().line;
  EXPECT_NE(line.find("on gpu"), std::string::npos);
  EXPECT_LT(std::stol(line.substr(line.rfind("; ") + 2)), solved.iterations * side * side * 8 / 4);
}

TEST_F(Shell, ServesPetscsSolversFromAGpu) {
  set_options("-dia_device gpu -dia_gpu_type cpu");
  Mat matrix = diffusion({.drift = 0.5});
  for (const std::string type : {"gmres", "bicg", "diabcgs", "diarefine"}) {
    const std::string options = "-pc_type asm -ksp_norm_type unpreconditioned -ksp_type " + type;
    expect_converged(solve(solver(shell_of(matrix), matrix, options), matrix));
  }
}

TEST_F(Diacg, SolvesMatricesThatAreNotAij) {
  Mat matrix = diffusion({});
  Mat blocked = nullptr;
  ok(MatConvert(matrix, MATBAIJ, MAT_INITIAL_MATRIX, &blocked));
  expect_converged(
      solve(solver(keep(blocked), blocked, "-ksp_type diacg -pc_type jacobi"), matrix));
}

TEST_F(Diacg, GivesPetscsReasonsForNotConverging) {
  Mat matrix = diffusion({});
  KSP ksp = solver(matrix, matrix, "-ksp_type diacg -pc_type none -ksp_max_it 5");
  EXPECT_EQ(solve(ksp, matrix).reason, KSP_DIVERGED_ITS);
  ok(MatShift(matrix, -4));
  EXPECT_EQ(solve(solver(matrix, matrix, "-ksp_max_it 100"), matrix).reason,
            KSP_DIVERGED_INDEFINITE_MAT);
}

using Diarefine = HostProgram;

TEST_F(Diarefine, BringsAnyMethodAndDeviceToAPlainMatrix) {
  Mat matrix = diffusion({.drift = 1});
  set_options("-p_ksp_type diarefine -p_pc_type bjacobi -p_dia_device mlu270 -dia_view");
  for (const std::string inner : {"gmres", "bcgs"}) {
    KSP ksp = solver(matrix, matrix, "-p_diarefine_ksp_type " + inner, "p_");
    expect_converged(solve(ksp, matrix));
    expect_converged(solve(ksp, matrix, varied(zero_output(matrix), 0.1)));
    Mat afterwards = nullptr;
    ok(KSPGetOperators(ksp, &afterwards, nullptr));
    EXPECT_EQ(afterwards, matrix);
    ok(KSPView(ksp, nullptr));
    EXPECT_EQ(times_printed("type: " + inner), rank_ == 0 ? 1 : 0);
  }
  for (const Viewed& view : views()) EXPECT_GT(view.multiplies, 5 * view.host_multiplies);
  EXPECT_EQ(times_printed("on mlu270"), 2);
  EXPECT_EQ(times_printed("warning"), 0);
}

TEST_F(Diarefine, SolvesTheTranspose) {
  Mat matrix = diffusion({.drift = 1});
  KSP ksp = solver(matrix, matrix, "-ksp_type diarefine -pc_type bjacobi");
  Vec b = varied(zero_output(matrix));
  Vec x = zero_input(matrix);
  ok(KSPSolveTranspose(ksp, b, x));
  Vec reached = zero_output(matrix);
  ok(MatMultTranspose(matrix, x, reached));
  EXPECT_LE(error(reached, b), 1e-10);
}

TEST_F(Diarefine, IgnoresWhatXHeldUnlessItIsAGuess) {
  Mat matrix = diffusion({.drift = 1});
  KSP ksp = solver(matrix, matrix, "-ksp_type diarefine -pc_type bjacobi");
  const Solved first = solve(ksp, matrix);
  EXPECT_EQ(solve(ksp, matrix, nullptr, first.x).iterations, first.iterations);
  ok(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  EXPECT_EQ(solve(ksp, matrix, nullptr, first.x).iterations, 0);
}

}  // namespace

// The aijdia types, and that no way of changing a matrix leaves our copy of it stale.

#include <array>

#include "tests/solver/plugin/host_program.hpp"

namespace {

class Aijdia : public HostProgram {
 protected:
  // Enough to outlast any patience.
  static constexpr int multiplies = 18;

  void expect_same_products(Mat ours, Mat plain) {
    Vec x = varied(zero_input(plain));
    Vec expected = product(plain, x);
    for (int i = 0; i < multiplies; ++i) ASSERT_LT(error(product(ours, x), expected), 1e-13) << i;
  }

  static std::string type_of(Mat matrix) {
    MatType type = nullptr;
    ok(MatGetType(matrix, &type));
    return type;
  }

  std::string aij_type() const { return ranks_ == 1 ? MATSEQAIJ : MATMPIAIJ; }

  static Mat diagonal_block(Mat matrix) {
    Mat block = nullptr;
    ok(MatGetDiagonalBlock(matrix, &block));
    return block;
  }

  Mat with_far_entries(Mat matrix) {
    ok(MatSetOption(matrix, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    for_each_row(matrix, [&](PetscInt row) {
      if (row % 50 != 0) return;
      for (const PetscInt step : {PetscInt{7}, side * side / 2}) {
        ok(MatSetValue(matrix, row, (row + step) % (side * side), 3, ADD_VALUES));
      }
    });
    return assemble(matrix);
  }

  using Change = std::function<void(Mat)>;
  using Changes = std::vector<std::pair<std::string, Change>>;

  Changes changes_of_values() {
    static const std::vector<PetscInt> rows{3, side * side / 2, side * side - 2};
    const auto other = [this] { return diffusion({.type = "aijdia", .drift = 0.5}); };
    return {
        {"shift", [](Mat a) { ok(MatShift(a, 2)); }},
        {"scale", [](Mat a) { ok(MatScale(a, -3)); }},
        {"axpy", [=](Mat a) { ok(MatAXPY(a, 2, other(), SAME_NONZERO_PATTERN)); }},
        {"axpy, subset", [=](Mat a) { ok(MatAXPY(a, 2, other(), SUBSET_NONZERO_PATTERN)); }},
        {"aypx", [=](Mat a) { ok(MatAYPX(a, 2, other(), SAME_NONZERO_PATTERN)); }},
        {"axpy of AIJ", [this](Mat a) { ok(MatAXPY(a, 2, diffusion({}), SAME_NONZERO_PATTERN)); }},
        {"left scale", [this](Mat a) { ok(MatDiagonalScale(a, varied(zero_output(a)), nullptr)); }},
        {"right scale", [this](Mat a) { ok(MatDiagonalScale(a, nullptr, varied(zero_input(a)))); }},
        {"diagonal", [this](Mat a) { ok(MatDiagonalSet(a, varied(zero_input(a)), ADD_VALUES)); }},
        {"zero rows",
         [](Mat a) {
           ok(MatSetOption(a, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
           ok(MatZeroRows(a, 3, rows.data(), 5, nullptr, nullptr));
         }},
        {"zero rows and columns",
         [](Mat a) { ok(MatZeroRowsColumns(a, 3, rows.data(), 7, nullptr, nullptr)); }},
        {"store, zero",
         [](Mat a) {
           ok(MatSetOption(a, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
           ok(MatStoreValues(a));
           ok(MatZeroEntries(a));
         }},
        {"retrieve", [](Mat a) { ok(MatRetrieveValues(a)); }},
        {"copy", [=](Mat a) { ok(MatCopy(other(), a, SAME_NONZERO_PATTERN)); }},
        {"new values",
         [](Mat a) {
           for (const PetscInt row : rows) ok(MatSetValue(a, row, row - 1, 9, ADD_VALUES));
           assemble(a);
         }},
        {"borrowed array",
         [](Mat a) {
           double* values = nullptr;
           ok(MatSeqAIJGetArray(diagonal_block(a), &values));
           values[1] = 11;
           ok(MatSeqAIJRestoreArray(diagonal_block(a), &values));
         }},
    };
  }

  Changes changes_of_pattern() {
    static const std::vector<PetscInt> rows{5, side * side - 5};
    const auto far = [this] { return with_far_entries(diffusion({})); };
    return {
        {"zero rows", [](Mat a) { ok(MatZeroRows(a, 2, rows.data(), 5, nullptr, nullptr)); }},
        {"new entries", [this](Mat a) { with_far_entries(a); }},
        {"transpose", [](Mat a) { ok(MatTranspose(a, MAT_INPLACE_MATRIX, &a)); }},
        {"axpy", [=](Mat a) { ok(MatAXPY(a, 2, far(), DIFFERENT_NONZERO_PATTERN)); }},
        {"coordinates",
         [](Mat a) {
           std::vector<PetscInt> i;
           std::vector<PetscInt> j;
           for_each_row(a, [&](PetscInt row) {
             for (const PetscInt step : {0, 2, 9, 100}) {
               i.push_back(row);
               j.push_back((row + step) % (side * side));
             }
           });
           const std::vector<double> values(i.begin(), i.end());
           ok(MatSetPreallocationCOO(a, static_cast<PetscCount>(i.size()), i.data(), j.data()));
           ok(MatSetValuesCOO(a, values.data(), INSERT_VALUES));
         }},
    };
  }

  /// Makes each change to one of our matrices and to a plain twin, and gives this rank's plan.
  Viewed follow(const std::string& way, const Changes& changes) {
    set_options("-dia_view");
    Mat plain = diffusion({.drift = 1});
    if (way == "seqaij_type") set_options("-mat_seqaij_type seqaijdia");
    Mat changed = diffusion({.type = way == "mat_type" ? "aijdia" : MATAIJ, .drift = 1});
    ok(PetscOptionsClearValue(nullptr, "-mat_seqaij_type"));
    Mat ours = changed;
    if (way == "shell") {
      ok(DiasolveMatCreateShell(changed, &ours));
      keep(ours);
    }
    expect_same_products(ours, plain);
    for (const auto& [name, change] : changes) {
      SCOPED_TRACE(name);
      change(changed);
      change(plain);
      expect_same_products(ours, plain);
    }
    Viewed total;
    for (const Viewed& view : views()) {
      total.multiplies += view.multiplies;
      total.plans += view.plans;
      total.refreshes += view.refreshes;
    }
    return total;
  }
};

class Changed : public Aijdia, public testing::WithParamInterface<std::string> {};

TEST_P(Changed, ValuesCostARefreshAndNoPlan) {
  const Changes changes = changes_of_values();
  const Viewed view = follow(GetParam(), changes);
  EXPECT_EQ(view.plans, 1);
  EXPECT_EQ(view.refreshes, changes.size());
  EXPECT_GE(view.multiplies, (multiplies - 2) * (changes.size() + 1));
}

TEST_P(Changed, PatternsArePlannedAgain) {
  const Changes changes = changes_of_pattern();
  const Viewed view = follow(GetParam(), changes);
  // Where PETSc makes new blocks, -mat_seqaij_type is no longer there to reach them.
  EXPECT_GE(view.plans, GetParam() == "seqaij_type" ? 3 : changes.size() + 1);
}

INSTANTIATE_TEST_SUITE_P(Each, Changed, testing::Values("mat_type", "seqaij_type", "shell"),
                         [](const auto& way) { return way.param; });

TEST_F(Aijdia, ADuplicateIsAsFastAndKeepsItsOwnValues) {
  set_options("-dia_view");
  Mat first = diffusion({.type = "aijdia"});
  expect_same_products(first, diffusion({}));
  Mat second = nullptr;
  ok(MatDuplicate(first, MAT_COPY_VALUES, &second));
  EXPECT_EQ(type_of(keep(second)), aij_type());
  ok(MatShift(first, 1));
  expect_same_products(second, diffusion({}));
  EXPECT_EQ(views().size(), 2);
}

TEST_F(Aijdia, IsChosenByMatTypeOverTheProgramsOwnChoice) {
  set_options("-mat_type aijdia -dia_view");
  Mat matrix = nullptr;
  ok(MatCreate(PETSC_COMM_WORLD, &matrix));
  ok(MatSetSizes(keep(matrix), PETSC_DECIDE, PETSC_DECIDE, side * side, side * side));
  ok(MatSetType(matrix, MATAIJ));
  ok(MatSetFromOptions(matrix));
  ok(MatSetUp(matrix));
  EXPECT_EQ(type_of(matrix), aij_type());
  ok(MatCopy(diffusion({}), assemble(matrix), DIFFERENT_NONZERO_PATTERN));
  expect_same_products(matrix, diffusion({}));
  EXPECT_EQ(only_view().multiplies, multiplies - 2);
}

TEST_F(Aijdia, RefusesToReplaceAMatrixFreeOperator) {
  set_options("-mat_type aijdia");
  Mat matrix = nullptr;
  ok(MatCreateMFFD(PETSC_COMM_WORLD, 4, 4, PETSC_DECIDE, PETSC_DECIDE, &matrix));
  EXPECT_NE(MatSetFromOptions(keep(matrix)), 0);
  EXPECT_EQ(times_printed("cannot take the place of a matrix of type mffd"), 1);
}

TEST_F(Aijdia, PassesItsMultiplyOnToTransposesAndParts) {
  set_options("-dia_view");
  std::vector<std::array<Mat, 2>> derived;
  for (const char* type : {"aijdia", MATAIJ}) {
    Mat matrix = diffusion({.type = type, .drift = 1});
    PetscInt first = 0;
    PetscInt last = 0;
    ok(MatGetOwnershipRange(matrix, &first, &last));
    IS most = nullptr;
    ok(ISCreateStride(PETSC_COMM_WORLD, last - first - 1, first, 1, &most));
    auto& [transpose, part] = derived.emplace_back();
    ok(MatTranspose(matrix, MAT_INITIAL_MATRIX, &transpose));
    ok(MatCreateSubMatrix(matrix, keep(most), most, MAT_INITIAL_MATRIX, &part));
  }
  for (const int i : {0, 1}) expect_same_products(keep(derived[0][i]), keep(derived[1][i]));
  EXPECT_EQ(views().size(), 2);
}

TEST_F(Aijdia, LeavesToPetscWhatAForcedKernelCannotTake) {
  set_options("-dia_kernel dia");
  constexpr PetscInt rows = 60000;
  std::vector<Mat> twins;
  for (const char* type : {"aijdia", MATAIJ}) {
    Mat matrix = empty_matrix(type, rows, rows);
    // Each entry is on a diagonal of its own, within one half of the matrix.
    for_each_row(matrix, [&](PetscInt row) {
      const PetscInt column = (rows - 1 - row + rows / 2) % rows;
      ok(MatSetValue(matrix, row, column, 1.0 + row, INSERT_VALUES));
    });
    twins.push_back(assemble(matrix));
  }
  expect_same_products(twins[0], twins[1]);
  EXPECT_EQ(times_printed("is left to PETSc: -dia_kernel dia"), 1);
}

TEST_F(Aijdia, ConvertsFromAndToOtherTypes) {
  set_options("-dia_view");
  Mat plain = diffusion({});
  Mat ours = nullptr;
  ok(MatConvert(plain, "aijdia", MAT_INITIAL_MATRIX, &ours));
  Mat in_place = diffusion({});
  ok(MatConvert(in_place, "aijdia", MAT_INPLACE_MATRIX, &in_place));
  for (Mat converted : {keep(ours), in_place}) {
    EXPECT_EQ(type_of(converted), aij_type());
    expect_same_products(converted, plain);
  }
  ok(MatSetOption(ours, MAT_SYMMETRIC, PETSC_TRUE));
  Vec x = varied(zero_input(plain));
  for (const char* type : {MATAIJ, MATBAIJ, MATSBAIJ, MATSELL, MATDENSE}) {
    Mat other = nullptr;
    ok(MatConvert(ours, type, MAT_INITIAL_MATRIX, &other));
    EXPECT_LT(error(product(keep(other), x), product(plain, x)), 1e-13) << type;
  }
  EXPECT_EQ(views().size(), 2);
}

TEST_F(Aijdia, MultipliesOtherMatrices) {
  const auto times = [&](Mat left, Mat right) {
    Mat result = nullptr;
    ok(MatMatMult(left, right, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &result));
    return keep(result);
  };
  Mat plain = diffusion({.points = 8, .drift = 1});
  Mat ours = diffusion({.type = "aijdia", .points = 8, .drift = 1});
  Mat dense = nullptr;
  ok(MatConvert(plain, MATDENSE, MAT_INITIAL_MATRIX, &dense));
  Vec x = varied(zero_input(plain));
  Vec expected = product(plain, product(plain, x));
  for (Mat other : {plain, ours, keep(dense)}) {
    EXPECT_LT(error(product(times(ours, other), x), expected), 1e-13);
    EXPECT_LT(error(product(times(other, ours), x), expected), 1e-13);
  }
}

TEST_F(Aijdia, AddsItsProductToAnotherVectorOrInPlace) {
  set_options("-dia_view");
  Mat plain = diffusion({.drift = 1});
  Mat ours = diffusion({.type = "aijdia", .drift = 1});
  Vec x = varied(zero_input(plain));
  Vec expected = zero_output(plain);
  Vec sum = zero_output(plain);
  Vec next = zero_output(plain);
  for (int i = 0; i < 3; ++i) {
    ok(MatMultAdd(ours, x, sum, next));
    ok(MatMultAdd(ours, x, next, next));
    std::swap(sum, next);
    for (int twice = 0; twice < 2; ++twice) ok(MatMultAdd(plain, x, expected, expected));
  }
  EXPECT_LT(error(sum, expected), 1e-13);
  EXPECT_EQ(only_view().multiplies, 4);
}

TEST_F(Aijdia, ServesEveryPreconditionerAsAijDoes) {
  std::vector<std::string> kinds{"jacobi", "sor", "bjacobi", "asm", "gamg", "redundant"};
  if (ranks_ == 1) kinds.insert(kinds.end(), {"lu", "ilu", "cholesky", "icc"});
  if (ranks_ == 2) kinds.emplace_back("tfs");
#ifdef PETSC_HAVE_MUMPS
  if (ranks_ > 1) kinds.emplace_back("lu");
#endif
#ifdef PETSC_HAVE_HYPRE
  kinds.emplace_back("hypre");
#endif
  for (const std::string& kind : kinds) {
    SCOPED_TRACE(kind);
    set_options("-ksp_type gmres -ksp_gmres_restart 200 -ksp_pc_side right -pc_type " + kind);
    Mat plain = diffusion({.leak = 1});
    const Solved stock = solve(solver(plain, plain, ""), plain);
    Mat by_type = diffusion({.type = "aijdia", .leak = 1});
    const Solved first = solve(solver(by_type, by_type, ""), plain);
    set_options("-mat_seqaij_type seqaijdia");
    Mat by_block = diffusion({.leak = 1});
    const Solved second = solve(solver(by_block, by_block, ""), plain);
    ok(PetscOptionsClearValue(nullptr, "-mat_seqaij_type"));
    for (const Solved& solved : {first, second}) {
      expect_converged(solved, 2e-10);
      EXPECT_NEAR(solved.iterations, stock.iterations, 1);
    }
  }
}

TEST_F(Aijdia, KeepsItsMultiplyWhereRowsComeInBlocks) {
  set_options("-dia_view");
  std::vector<Mat> twins;
  for (const char* type : {"aijdia", MATAIJ}) {
    Mat matrix = empty_matrix(type, 1200, 1200);
    for_each_row(matrix, [&](PetscInt row) {
      for (PetscInt column = row / 4 * 4; column < row / 4 * 4 + 4; ++column) {
        ok(MatSetValue(matrix, row, column, 1.0 + row + 2 * column, INSERT_VALUES));
      }
    });
    twins.push_back(assemble(matrix));
  }
  expect_same_products(twins[0], twins[1]);
  EXPECT_EQ(only_view().multiplies, multiplies - 2);
}

TEST_F(Aijdia, LeavesTinyAndSeldomUsedMatricesToPetsc) {
  set_options("-dia_view");
  expect_same_products(diffusion({.type = "aijdia", .points = 10}), diffusion({.points = 10}));
  Mat seldom = diffusion({.type = "aijdia"});
  for (int change = 0; change < 5; ++change) {
    product(seldom, product(seldom, varied(zero_input(seldom))));
    ok(MatShift(seldom, 1));
  }
  EXPECT_TRUE(views().empty());
  EXPECT_EQ(times_printed("nothing was multiplied on a device"), rank_ == 0 ? 1 : 0);
}

TEST_F(Aijdia, StopsRefreshingValuesThatDoNotLast) {
  set_options("-dia_view");
  Mat matrix = diffusion({.type = "aijdia"});
  for (int change = 0; change < 10; ++change) {
    for (int i = 0; i < 5; ++i) product(matrix, zero_input(matrix));
    ok(MatShift(matrix, 1));
  }
  EXPECT_EQ(only_view().refreshes, 0);
}

TEST_F(Aijdia, StaysInDoubleAndWarnsOfTheDevice) {
  set_options("-dia_view -dia_device mlu270");
  expect_same_products(diffusion({.type = "aijdia"}), diffusion({}));
  EXPECT_NE(only_view().line.find("on host"), std::string::npos);
  EXPECT_EQ(times_printed("-dia_device mlu270 was never used"), rank_ == 0 ? 1 : 0);
}

TEST_F(Aijdia, MultipliesOnAGpu) {
  set_options("-dia_view -dia_device gpu -dia_gpu_type cpu");
  expect_same_products(diffusion({.type = "aijdia"}), diffusion({}));
  EXPECT_NE(only_view().line.find("on gpu"), std::string::npos);
  EXPECT_EQ(times_printed("never used"), 0);
}

TEST_F(Aijdia, ReadsItsMatrixsPrefixAndIsViewedEvenIfNeverDestroyed) {
  set_options("-a_dia_view -a_dia_kernel csr_merge");
  Mat matrix = diffusion({.type = "aijdia"});
  ok(MatSetOptionsPrefix(matrix, "a_"));
  expect_same_products(matrix, diffusion({}));
  ok(PetscObjectReference(reinterpret_cast<PetscObject>(matrix)));
  EXPECT_NE(only_view().line.find("csr_merge on host"), std::string::npos);
}

TEST_F(Aijdia, VerifyCatchesAWriteThroughAKeptPointer) {
  if (ranks_ > 1) GTEST_SKIP() << "an error in the middle of a halo exchange ends the program";
  set_options("-dia_verify -dia_kernel dia");
  Mat matrix = diffusion({.type = "aijdia"});
  double* values = nullptr;
  ok(MatSeqAIJGetArray(matrix, &values));
  double* kept = values;
  ok(MatSeqAIJRestoreArray(matrix, &values));
  expect_same_products(matrix, diffusion({}));
  kept[0] += 1e-6;
  Vec x = varied(zero_input(matrix));
  EXPECT_NE(MatMult(matrix, x, zero_output(matrix)), 0);
  EXPECT_EQ(times_printed("-dia_verify: local row 0"), 1);
  assemble(matrix);
  for (int i = 0; i < multiplies; ++i) product(matrix, varied(zero_input(matrix)));
}

TEST_F(Aijdia, MultipliesAProgramsUnsortedArrays) {
  if (PetscDefined(USE_DEBUG)) GTEST_SKIP() << "a debugging PETSc refuses them";
  set_options("-dia_view -mat_seqaij_type seqaijdia");
  constexpr PetscInt rows = 1000;
  std::vector<PetscInt> starts{0};
  std::vector<PetscInt> columns;
  for (PetscInt row = 0; row < rows; ++row) {
    columns.insert(columns.end(), {row, (row + rows - 1) % rows, (row + 30) % rows});
    starts.push_back(3 * (row + 1));
  }
  std::vector<double> values(columns.rbegin(), columns.rend());
  std::vector<Mat> twins(2);
  for (Mat& twin : twins) {
    ok(MatCreateSeqAIJWithArrays(PETSC_COMM_SELF, rows, rows, starts.data(), columns.data(),
                                 values.data(), &twin));
    keep(twin);
    ok(PetscOptionsClearValue(nullptr, "-mat_seqaij_type"));
  }
  expect_same_products(twins[0], twins[1]);
  EXPECT_EQ(only_view().plans, 1);
}

TEST_F(Aijdia, LogsTheFlopsThatAijDoes) {
  Mat plain = diffusion({});
  Mat ours = diffusion({.type = "aijdia"});
  Mat shell = nullptr;
  ok(DiasolveMatCreateShell(plain, &shell));
  Vec x = varied(zero_input(plain));
  Vec y = zero_output(plain);
  const auto flops_of = [&](Mat matrix, bool add) {
    PetscLogDouble before = 0;
    PetscLogDouble after = 0;
    ok(PetscGetFlops(&before));
    for (int i = 0; i < 5; ++i) ok(add ? MatMultAdd(matrix, x, y, y) : MatMult(matrix, x, y));
    ok(PetscGetFlops(&after));
    return after - before;
  };
  EXPECT_GT(flops_of(plain, false), 0);
  EXPECT_EQ(flops_of(ours, false), flops_of(plain, false));
  EXPECT_EQ(flops_of(ours, true), flops_of(plain, true));
  EXPECT_EQ(flops_of(keep(shell), false), flops_of(plain, false));
}

}  // namespace

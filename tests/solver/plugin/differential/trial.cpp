#include "tests/solver/plugin/differential/trial.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

Mat Trial::multiplier(Mat matrix) {
  if (!with_shell_) return matrix;
  Mat ours = nullptr;
  ok(DiasolveMatCreateShell(matrix, &ours));
  return keep(ours);
}

void Trial::record(Vec answer) {
  PetscInt size = 0;
  const double* values = nullptr;
  ok(VecGetLocalSize(answer, &size));
  ok(VecGetArrayRead(answer, &values));
  outcome_.answers.emplace_back(values, values + size);
  ok(VecRestoreArrayRead(answer, &values));
}

void Trial::record(Mat matrix) {
  Vec x = varied(zero_input(matrix));
  for (int i = 0; i < 3; ++i) record(product(matrix, x));
}

void Trial::record_stop(KSP ksp) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  ok(KSPGetConvergedReason(ksp, &reason));
  record_reason(reason);
  ok(KSPGetIterationNumber(ksp, &outcome_.iterations.emplace_back()));
}

void Trial::record_solve(KSP ksp, Vec b, Vec x) {
  ok(KSPSolve(ksp, b, x));
  record_stop(ksp);
  record(x);
}

Vec Trial::record_solve(KSP ksp, Vec b) {
  Vec x = nullptr;
  ok(VecDuplicate(b, &x));
  record_solve(ksp, b, keep(x));
  return x;
}

Outcome Trial::run(const std::string& method, const std::string& flags, bool with_shell) {
  std::string options = GetParam().options;
  for (auto at = options.find('@'); at != std::string::npos; at = options.find('@')) {
    options.replace(at, 1, method);
  }
  ok(PetscOptionsClear(nullptr));
  set_options(flags + " " + options);
  with_shell_ = with_shell;
  GetParam().program(*this);
  destroy_all();
  if (flags.empty()) {
    PetscInt unused = 0;
    ok(PetscOptionsAllUsed(nullptr, &unused));
    MPI_Allreduce(MPI_IN_PLACE, &unused, 1, MPIU_INT, MPI_MIN, PETSC_COMM_WORLD);
    EXPECT_EQ(unused, 0) << "the case has an option that stock PETSc does not read";
  }
  return std::exchange(outcome_, {});
}

namespace {

class EndsPetsc : public testing::Environment {
  void TearDown() override {
    if (PetscInitializeCalled) ok(PetscFinalize());
  }
};
[[maybe_unused]] const auto* const ending = testing::AddGlobalTestEnvironment(new EndsPetsc);

struct Way {
  Ways which;
  const char* stock_method;
  const char* method;
  const char* flags;
  bool on_float32 = false;
};

constexpr std::array all_ways{Way{mat_type, "", "", "-mat_type aijdia -dm_mat_type aijdia"},
                              Way{seqaij_type, "", "", "-mat_seqaij_type seqaijdia"},
                              Way{shell, "", "", ""},
                              Way{diacg, "cg", "diacg", ""},
                              Way{diarefine, "gmres", "diarefine", ""},
                              Way{diacg, "cg", "diacg", "-dia_device mlu270", true},
                              Way{diarefine, "gmres", "diarefine", "-dia_device mlu270", true}};

void expect_close(const std::vector<double>& found, const std::vector<double>& expected,
                  double tolerance) {
  ASSERT_EQ(found.size(), expected.size());
  double size = 0;
  for (const double value : expected) size = std::max(size, std::abs(value));
  for (std::size_t i = 0; i < found.size(); ++i) {
    ASSERT_NEAR(found[i], expected[i], tolerance * size) << "entry " << i;
  }
}

void expect_same(const Outcome& ours, const Outcome& stock, const Case& one, const Way& way) {
  EXPECT_EQ(ours.reasons, stock.reasons);
  ASSERT_EQ(ours.answers.size(), stock.answers.size());
  for (std::size_t i = 0; i < ours.answers.size(); ++i) {
    SCOPED_TRACE("answer " + std::to_string(i));
    expect_close(ours.answers[i], stock.answers[i], one.tolerance);
  }
  if (way.which == diarefine || way.on_float32 || (way.which == diacg && !one.same_steps)) return;
  ASSERT_EQ(ours.iterations.size(), stock.iterations.size());
  for (std::size_t i = 0; i < ours.iterations.size(); ++i) {
    EXPECT_NEAR(ours.iterations[i], stock.iterations[i], stock.iterations[i] < 10 ? 0 : 1);
  }
}

TEST_P(Trial, GivesWhatStockPetscGives) {
  const Case& one = GetParam();
  if (one.only_on_ranks != 0 && one.only_on_ranks != ranks_) GTEST_SKIP();
  std::map<std::string, Outcome> stock;
  for (const Way& way : all_ways) {
    if (!(one.ways & way.which) || (way.on_float32 && !(one.ways & float32))) continue;
    const bool swaps_method = way.which & methods;
    const std::string usual = one.ways & diacg ? "cg" : "gmres";
    const std::string stock_method = !one.stock_method.empty() ? one.stock_method
                                     : swaps_method            ? way.stock_method
                                                               : usual;
    const std::string method = swaps_method ? way.method : usual;
    SCOPED_TRACE(method + " " + way.flags + (way.which == shell ? "on the shell" : ""));
    if (!stock.contains(stock_method)) stock[stock_method] = run(stock_method, "");
    const int plans = times_printed("diasolve: rank");
    const Outcome ours = run(method, std::string("-dia_view ") + way.flags, way.which == shell);
    expect_same(ours, stock[stock_method], one, way);
    if (rank_ == 0 && !(one.idle & way.which)) {
      EXPECT_GT(times_printed("diasolve: rank"), plans) << "no multiply was ours";
    }
  }
  ok(PetscOptionsClear(nullptr));
}

}  // namespace

// The calls for programs that have a matrix in plain arrays. Each system is made from its answer.

#include <diasolve/csr.h>
#include <gtest/gtest.h>
#include <mpi.h>

#include <cmath>
#include <string>
#include <vector>

namespace {

/// This rank's rows of a line of points, with each row's diagonal in two parts, first and last.
/// Rank r has 20 r rows, so that the first has none.
template <class Integer>
struct CsrLine {
  CsrLine(double diagonal, int base) : starts{base} {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const int total = 10 * ranks * (ranks - 1);
    for (int row = 10 * rank * (rank - 1); row < 10 * rank * (rank + 1); ++row) {
      answer.push_back(std::cos(row));
      b.push_back(0);
      for (const int column : {row, row + 1, row - 1, row}) {
        if (column < 0 || column == total) continue;
        columns.push_back(column + base);
        values.push_back(column == row ? diagonal / 2 : -1);
        b.back() += values.back() * std::cos(column);
      }
      starts.push_back(static_cast<Integer>(values.size()) + base);
    }
  }

  Integer rows() const { return static_cast<Integer>(b.size()); }
  void expect_answer(const std::vector<double>& x) const {
    for (std::size_t i = 0; i < x.size(); ++i) EXPECT_NEAR(x[i], answer[i], 1e-7);
  }

  std::vector<Integer> starts, columns;
  std::vector<double> values, b, answer;
};

int create_from(const CsrLine<int32_t>& line, const char* options, DiasolveSolver** solver) {
  return DiasolveCreate(MPI_Comm_c2f(MPI_COMM_WORLD), line.rows(), line.starts.data(),
                        line.columns.data(), line.values.data(), options, solver);
}

void expect_status(int status, int expected, const std::string& words) {
  EXPECT_EQ(status, expected);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, words, DiasolveMessage());
}

TEST(CsrArrays, ASolverFollowsItsMatrixInEitherWidthAndBase) {
  const CsrLine<int64_t> first(2.5, 1);
  DiasolveSolver* solver = nullptr;
  ASSERT_EQ(DiasolveCreate64(MPI_Comm_c2f(MPI_COMM_WORLD), first.rows(), first.starts.data(),
                             first.columns.data(), first.values.data(), "-ksp_rtol 1e-10", &solver),
            DIASOLVE_DONE)
      << DiasolveMessage();
  std::vector<double> x(first.rows(), NAN);
  DiasolveOutcome outcome{};
  EXPECT_EQ(DiasolveSolve(solver, first.b.data(), nullptr, x.data(), &outcome), DIASOLVE_DONE);
  first.expect_answer(x);
  EXPECT_TRUE(outcome.iterations > 0 && outcome.residual <= 1e-10);
  EXPECT_EQ(DiasolveSolve(solver, first.b.data(), x.data(), x.data(), &outcome), DIASOLVE_DONE);
  EXPECT_EQ(outcome.iterations, 0);

  const CsrLine<int32_t> second(4, 0);
  EXPECT_EQ(
      DiasolveUpdate(solver, second.starts.data(), second.columns.data(), second.values.data()),
      DIASOLVE_DONE);
  EXPECT_STREQ(DiasolveMessage(), "");
  // In place of b.
  x = second.b;
  EXPECT_EQ(DiasolveSolve(solver, x.data(), nullptr, x.data(), nullptr), DIASOLVE_DONE);
  second.expect_answer(x);
  DiasolveDestroy(solver);
}

TEST(CsrArrays, NotConvergingGivesTheCauseAndTheOutcome) {
  const CsrLine<int32_t> line(2, 0);
  DiasolveSolver* solver = nullptr;
  ASSERT_EQ(create_from(line, "-pc_type none -ksp_max_it 2", &solver), DIASOLVE_DONE);
  std::vector<double> x(line.rows());
  DiasolveOutcome outcome{};
  expect_status(DiasolveSolve(solver, line.b.data(), nullptr, x.data(), &outcome),
                DIASOLVE_NOT_CONVERGED, "iteration limit of 2");
  EXPECT_EQ(outcome.iterations, 2);
  expect_status(DiasolveSolve(solver, nullptr, nullptr, x.data(), nullptr), DIASOLVE_BAD_INPUT,
                "null pointer");
  DiasolveDestroy(solver);
}

TEST(CsrArrays, AFaultOnOneRankIsRefusedOnAll) {
  const auto expect_refusal = [](auto spoil, const char* options, const std::string& words) {
    CsrLine<int32_t> line(2, 1);
    if (line.rows() == 20) spoil(line);
    DiasolveSolver* solver = nullptr;
    expect_status(create_from(line, options, &solver), DIASOLVE_BAD_INPUT, words);
    EXPECT_EQ(solver, nullptr);
  };
  expect_refusal([](auto& line) { line.columns[0] = 0; }, nullptr, "outside the");
  expect_refusal([](auto& line) { line.starts[0] = 2; }, nullptr, "count from 0 or from 1");
  expect_refusal([](auto& line) { line.starts[3] = 2; }, nullptr, "go backwards");
  expect_refusal([](auto& line) { line.values[1] = NAN; }, nullptr, "row 1, column 2");
  expect_refusal([](auto&) {}, "-pc_typ ilu", "did you mean -pc_type");
  expect_status(DiasolveSolve(nullptr, nullptr, nullptr, nullptr, nullptr), DIASOLVE_BAD_INPUT,
                "null pointer");
}

}  // namespace

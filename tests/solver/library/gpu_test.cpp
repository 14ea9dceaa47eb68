// Whole solves on the GPU: their answers, and what crosses the link on the way.

#include <algorithm>
#include <numeric>

#include "support/agreement.hpp"
#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

/// The median of the bytes that this rank moved in an iteration.
std::int64_t usual_link_bytes(const Whole& matrix, const Values& b, const SolverSettings& solver) {
  const Solved found = solved(matrix, b, {{device_named("gpu")}, solver});
  EXPECT_LE(error(matrix.times(found.x), b), 1e-8);
  std::vector<std::int64_t> moved(found.link_bytes.size());
  std::adjacent_difference(found.link_bytes.begin(), found.link_bytes.end(), moved.begin());
  std::ranges::sort(moved);
  return moved.at(moved.size() / 2);
}

constexpr std::int64_t one_sum = 6 * sizeof(double);

/// Out and in, for each of this rank's neighbours in a stack of lines.
std::int64_t halo_bytes(std::int64_t line) {
  const int rank = rank_in(MPI_COMM_WORLD);
  return 2 * line * 8 * ((rank > 0) + (rank + 1 < size_of(MPI_COMM_WORLD)));
}

TEST(OnTheGpu, AJacobiIterationMovesOnlySumsAndHalos) {
  const Values b = noise(20 * 60, 1);
  EXPECT_EQ(usual_link_bytes(diffusion({{20, 60, 1}, 0.5}), b, {"diacg", "jacobi"}),
            one_sum + halo_bytes(20));
  EXPECT_EQ(usual_link_bytes(diffusion({{20, 60, 1}, 0.5, 0.5}), b, {"diabcgs", "jacobi"}),
            5 * one_sum + 2 * halo_bytes(20));
}

TEST(OnTheGpu, AMultigridIterationMovesNoVector) {
  const Whole walled = diffusion({{40, 300, 1}});
  Whole fixed = walled;
  for (GlobalIndex row = 0; row < fixed.size(); row += 40) fixed.rows[row] = {{row, 1}};
  const Whole floating = diffusion({.sides = {40, 300, 1}, .walls = false});
  for (const Whole* matrix : {&walled, &std::as_const(fixed), &floating}) {
    const std::int64_t moved =
        usual_link_bytes(*matrix, matrix->times(noise(matrix->size(), 1)), {"diacg", "diamg"});
    if (size_of(MPI_COMM_WORLD) == 1) {
      EXPECT_EQ(moved, (matrix == &floating ? 4 : 3) * one_sum);
    } else {
      // Less than a trip there and back of this rank's rows.
      EXPECT_LT(moved, 2 * 8 * matrix->size() / size_of(MPI_COMM_WORLD));
    }
  }
}

TEST(OnTheGpu, EachFloatingPartGetsAMeanOfZero) {
  const Whole part = diffusion({.sides = {9, 11, 1}, .walls = false});
  const Whole matrix = part.beside(diffusion({{7, 7, 1}})).beside(part);
  const Values b = matrix.times(noise(matrix.size(), 1));
  const SolverSettings solver{"diacg", "sor"};
  EXPECT_LE(error(solved(matrix, b, {{device_named("gpu")}, solver}).x,
                  solved(matrix, b, {{device_named("host")}, solver}).x),
            1e-6);
}

TEST(OnTheGpu, PetscsSolversCountTheirTransfers) {
  const Whole matrix = diffusion({{20, 30, 1}, 1});
  const Values b = noise(matrix.size(), 1);
  for (const SolverSettings& solver : {SolverSettings{"gmres", "diamg"},
                                       {"diacg", "hypre"},
                                       {"bicg", "jacobi"},
                                       {"minres", "sor"}}) {
    EXPECT_GE(usual_link_bytes(matrix, b, solver), 2 * 8 * std::ssize(share_of(b)));
  }
}

TEST(OnTheGpu, TheDefaultSolverStaysThere) {
  // The host would factorise these.
  for (const double drift : {0.0, 0.5}) {
    const Whole matrix = diffusion({.sides = {300, 1, 1}, .drift = drift});
    const Solved found = solved(matrix, noise(300, 1), {{device_named("gpu")}});
    EXPECT_TRUE(found.converged);
    EXPECT_TRUE(found.preconditioner == "diamg" || found.preconditioner == "jacobi")
        << found.preconditioner;
  }
}

}  // namespace
}  // namespace diasolve

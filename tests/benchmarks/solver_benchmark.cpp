// solver_benchmark -problem NAME:N [-save FILE]
// Times an iteration of diacg and of PETSc's cg, both with Jacobi, and compares their iterates.
// With -save it only writes the matrix, in PETSc's binary format.

#include <diasolve/diasolve.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "inputs/problems.hpp"
#include "support/collective.hpp"
#include "tests/benchmarks/petsc_benchmark.hpp"
#include "tests/benchmarks/race.hpp"

namespace diasolve {
namespace {

// The timed iterations leave out the set-up and the last check.
constexpr int first_timed = 2;
constexpr int last_timed = 14;

class Solver {
 public:
  Solver(Mat matrix, KSPType type) : x(vector_for(matrix)) {
    const auto note_time = [](KSP, PetscInt, PetscReal, void* notes) {
      static_cast<std::vector<double>*>(notes)->push_back(MPI_Wtime());
      return PetscErrorCode{};
    };
    PC pc = nullptr;
    check(KSPCreate(PETSC_COMM_WORLD, &ksp_));
    check(KSPSetOperators(ksp_, matrix, matrix));
    check(KSPSetType(ksp_, type));
    check(KSPSetNormType(ksp_, KSP_NORM_UNPRECONDITIONED));
    check(KSPSetTolerances(ksp_, 1e-12, 0, 1e12, last_timed));
    check(KSPGetPC(ksp_, &pc));
    check(PCSetType(pc, PCJACOBI));
    check(KSPSetFromOptions(ksp_));
    check(KSPMonitorSet(ksp_, note_time, &times_, nullptr));
  }

  void take_turn(Vec b) {
    times_.clear();
    check(KSPSolve(ksp_, b, x));
    const double seconds = times_.at(last_timed) - times_.at(first_timed);
    best_seconds = std::min(best_seconds, seconds / (last_timed - first_timed));
  }

  Vec x;
  double best_seconds = INFINITY;

 private:
  KSP ksp_ = nullptr;
  std::vector<double> times_;
};

/// The least that an iteration moves: each distinct diagonal, x, r, p and q both ways, and the
/// inverse of a main diagonal that varies.
double bytes_of_iteration(const RowBlock& block) {
  const HeldRows held(block);
  const BlockView own = held.view().own;
  const bool varies =
      !own.diagonals || std::ranges::any_of(own.diagonals->all(), [](const auto& each) {
        return each.offset == 0 && each.array;
      });
  return reduce(PETSC_COMM_WORLD, MPI_SUM, own.bytes() + (varies ? 72.0 : 64.0) * own.rows);
}

void save(const RowBlock& block, const std::string& file) {
  PetscViewer viewer = nullptr;
  check(PetscViewerBinaryOpen(PETSC_COMM_WORLD, file.c_str(), FILE_MODE_WRITE, &viewer));
  check(MatView(aij_of(block), viewer));
  check(PetscViewerDestroy(&viewer));
}

void race_on(const RowBlock& block) {
  Mat matrix = aij_of(block);
  Vec b = vector_for(matrix, 1);
  Solver ours(matrix, "diacg");
  Solver stock(matrix, KSPCG);
  for (int turn = 0; turn < 2; ++turn) {
    ours.take_turn(b);
    stock.take_turn(b);
  }
  if (!(distance(ours.x, stock.x) <= 1e-9 * norm_of(stock.x))) {
    throw std::runtime_error("the iterates differ");
  }
  const double bytes = bytes_of_iteration(block);
  const double triad = reduce(PETSC_COMM_WORLD, MPI_SUM, triad_bandwidth());  // all ranks at once
  check(PetscPrintf(
      PETSC_COMM_WORLD, "{\"diacg\": %e, \"cg\": %e, \"rows\": %e, \"bytes\": %e, \"triad\": %e}\n",
      ours.best_seconds, stock.best_seconds, static_cast<double>(block.rows.total), bytes, triad));
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  using namespace diasolve;
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  check(DiasolveRegisterAll());
  try {
    const RowBlock block = generate_problem(PETSC_COMM_WORLD, text_option("-problem"), {});
    const std::string file = text_option("-save");
    file.empty() ? race_on(block) : save(block, file);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return PetscFinalize();
}

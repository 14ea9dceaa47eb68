// stock_stepping -problem NAME:N -steps N -state FILE [-ksp_rtol R]
// What a careful user of PETSc would write in place of `diasolve evolve -signal step`, on one rank.
// The final state goes to FILE as plain doubles.

#include <petscts.h>

#include <cmath>
#include <fstream>
#include <utility>

#include "inputs/time_problems.hpp"
#include "tests/benchmarks/petsc_benchmark.hpp"

namespace diasolve {
namespace {

struct Model {
  Mat stiffness = nullptr;
  Vec source = nullptr;
  double step = 0;
  double shift = 0;  // that the step's matrix has
};

PetscErrorCode residual(TS, PetscReal, Vec x, Vec rate, Vec result, void* context) {
  const Model& model = *static_cast<Model*>(context);
  PetscCall(MatMultAdd(model.stiffness, x, rate, result));
  return VecAXPY(result, -1, model.source);
}

PetscErrorCode form_once(TS, PetscReal, Vec, Vec, PetscReal shift, Mat matrix, Mat, void* context) {
  double& applied = static_cast<Model*>(context)->shift;
  if (std::abs(shift - applied) <= 1e-12 * shift) return PetscErrorCode{};
  return MatShift(matrix, shift - std::exchange(applied, shift));
}

/// One linear solve a step, by CG with Jacobi unless options say otherwise.
void crank_nicolson(Model& model, int steps, Vec x) {
  Mat jacobian = nullptr;
  TS ts = nullptr;
  KSP ksp = nullptr;
  PC pc = nullptr;
  check(MatDuplicate(model.stiffness, MAT_COPY_VALUES, &jacobian));
  check(TSCreate(PETSC_COMM_WORLD, &ts));
  check(TSSetType(ts, TSCN));
  check(TSSetProblemType(ts, TS_LINEAR));
  check(TSSetIFunction(ts, nullptr, residual, &model));
  check(TSSetIJacobian(ts, jacobian, jacobian, form_once, &model));
  check(TSSetTimeStep(ts, model.step));
  check(TSSetMaxSteps(ts, steps));
  check(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
  check(TSGetKSP(ts, &ksp));
  check(KSPSetType(ksp, KSPCG));
  check(KSPGetPC(ksp, &pc));
  check(PCSetType(pc, PCJACOBI));
  check(KSPSetFromOptions(ksp));
  check(TSSolve(ts, x));
}

/// The leanest that PETSc allows: one multiply, and one pass over three vectors. The source is a
/// single point.
void leapfrog(const Model& model, int steps, Vec& x, Vec previous, Vec product, PetscInt centre) {
  const double h2 = model.step * model.step;
  double force = 0;
  check(VecGetValues(model.source, 1, &centre, &force));
  for (int step = 0; step < steps; ++step) {
    check(MatMult(model.stiffness, x, product));
    check(VecAXPBYPCZ(previous, 2, -h2, -1, x, product));
    check(VecSetValue(previous, centre, (step == 0 ? h2 / 2 : h2) * force, ADD_VALUES));
    std::swap(previous, x);
  }
}

void run() {
  const TimeProblem problem = generate_time_problem(PETSC_COMM_WORLD, text_option("-problem"), {});
  const int steps = std::stoi(text_option("-steps"));
  Model model{.stiffness = aij_of(problem.stiffness), .step = problem.step};
  model.source = vector_for(model.stiffness);
  const RowBlock& input = problem.input_matrix;
  for (Index row = 0; row < input.rows.size(); ++row) {
    if (input.row_starts[row] == input.row_starts[row + 1]) continue;
    check(VecSetValue(model.source, row, input.values[input.row_starts[row]], INSERT_VALUES));
  }
  Vec x = vector_for(model.stiffness);
  Vec previous = vector_for(model.stiffness);
  Vec product = vector_for(model.stiffness);
  const double seconds = seconds_on_all_ranks([&] {
    if (problem.order == 1) return crank_nicolson(model, steps, x);
    leapfrog(model, steps, x, previous, product, static_cast<PetscInt>(problem.centre));
  });
  const double* state = nullptr;
  check(VecGetArrayRead(x, &state));
  std::ofstream(text_option("-state"), std::ios::binary)
      .write(reinterpret_cast<const char*>(state), input.rows.size() * std::streamsize{8});
  check(PetscPrintf(PETSC_COMM_WORLD, "{\"seconds\": %e}\n", seconds));
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  diasolve::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  try {
    diasolve::run();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
  return PetscFinalize();
}

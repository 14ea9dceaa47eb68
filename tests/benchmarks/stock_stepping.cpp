// stock_stepping -problem NAME:N -steps N -state FILE [-ksp_rtol R]
// stock_stepping -matrix FILE -source ROW -force F -ts_dt H -steps N -state FILE
// What a careful user of PETSc would write in place of `diasolve evolve -signal step`. The second
// form is for x'' + A x = F at one row.
// The final state goes to FILE as plain doubles.

#include <petscts.h>

#include <cmath>
#include <fstream>
#include <utility>

#include "inputs/read.hpp"
#include "inputs/time_problems.hpp"
#include "support/collective.hpp"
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
  PetscInt first = 0;
  PetscInt last = 0;
  check(VecGetOwnershipRange(x, &first, &last));
  const bool mine = centre >= first && centre < last;
  double force = 0;
  if (mine) check(VecGetValues(model.source, 1, &centre, &force));
  for (int step = 0; step < steps; ++step) {
    check(MatMult(model.stiffness, x, product));
    check(VecAXPBYPCZ(previous, 2, -h2, -1, x, product));
    if (mine) check(VecSetValue(previous, centre, (step == 0 ? h2 / 2 : h2) * force, ADD_VALUES));
    std::swap(previous, x);
  }
}

TimeProblem given_problem() {
  if (const std::string name = text_option("-problem"); !name.empty())
    return generate_time_problem(PETSC_COMM_WORLD, name, {});
  TimeProblem problem{.order = 2,
                      .stiffness = read_matrix(PETSC_COMM_WORLD, text_option("-matrix"), {}).matrix,
                      .centre = std::stoll(text_option("-source")),
                      .step = std::stod(text_option("-ts_dt"))};
  RowBlock& input = problem.input_matrix = {.rows = problem.stiffness.rows, .columns = 1};
  for (GlobalIndex row = input.rows.first; row < input.rows.last; ++row) {
    std::vector<std::pair<GlobalIndex, double>> entries;
    if (row == problem.centre) entries.emplace_back(0, std::stod(text_option("-force")));
    input.append_row(entries);
  }
  return problem;
}

void run() {
  const TimeProblem problem = given_problem();
  const int steps = std::stoi(text_option("-steps"));
  Model model{.stiffness = aij_of(problem.stiffness), .step = problem.step};
  model.source = vector_for(model.stiffness);
  const RowBlock& input = problem.input_matrix;
  input.for_each_entry([&](GlobalIndex row, GlobalIndex, double value) {
    check(VecSetValue(model.source, static_cast<PetscInt>(row), value, INSERT_VALUES));
  });
  check(VecAssemblyBegin(model.source));
  check(VecAssemblyEnd(model.source));
  Vec x = vector_for(model.stiffness);
  Vec previous = vector_for(model.stiffness);
  Vec product = vector_for(model.stiffness);
  const double seconds = seconds_on_all_ranks([&] {
    if (problem.order == 1) return crank_nicolson(model, steps, x);
    leapfrog(model, steps, x, previous, product, static_cast<PetscInt>(problem.centre));
  });
  const double* state = nullptr;
  check(VecGetArrayRead(x, &state));
  const std::vector<double> whole =
      gather_all<double>(PETSC_COMM_WORLD, {state, state + input.rows.size()});
  if (rank_in(PETSC_COMM_WORLD) == 0) {
    std::ofstream(text_option("-state"), std::ios::binary)
        .write(reinterpret_cast<const char*>(whole.data()), std::ssize(whole) * 8);
  }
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

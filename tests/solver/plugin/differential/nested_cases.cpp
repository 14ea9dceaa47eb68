// Our types inside other PETSc objects: preconditioners, multigrid, SNES and TS.

#include <petscdmda.h>
#include <petscts.h>

#include <array>

#include "tests/solver/plugin/differential/trial.hpp"

namespace {

constexpr PetscInt nodes = 37;  // along each side

/// Two species that diffuse and react on a DMDA; symmetric and positive definite.
PetscErrorCode fill_species(KSP ksp, Mat, Mat matrix, void*) {
  return callback([&] {
    DM grid = nullptr;
    DMDALocalInfo own;
    ok(ksp ? KSPGetDM(ksp, &grid) : MatGetDM(matrix, &grid));
    ok(DMDAGetLocalInfo(grid, &own));
    const double reaction = std::pow((nodes - 1.0) / (own.mx - 1), 2);
    const auto add = [&](MatStencil row, MatStencil column, double value) {
      if (column.i < 0 || column.j < 0 || column.i >= own.mx || column.j >= own.my) return;
      ok(MatSetValuesStencil(matrix, 1, &row, 1, &column, &value, INSERT_VALUES));
    };
    for (PetscInt j = own.ys; j < own.ys + own.ym; ++j) {
      for (PetscInt i = own.xs; i < own.xs + own.xm; ++i) {
        for (const PetscInt c : {0, 1}) {
          const MatStencil row{0, j, i, c};
          add(row, row, 4 + (1 + c) * reaction);
          add(row, {0, j, i, 1 - c}, 0.3 * reaction);
          for (const PetscInt step : {-1, 1}) {
            add(row, {0, j + step, i, c}, -1);
            add(row, {0, j, i + step, c}, -1);
          }
        }
      }
    }
    Trial::assemble(matrix);
  });
}

DM species_grid(Trial& trial) {
  DM grid = nullptr;
  ok(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DMDA_STENCIL_STAR, nodes,
                  nodes, PETSC_DECIDE, PETSC_DECIDE, 2, 1, nullptr, nullptr, &grid));
  ok(DMSetFromOptions(trial.keep(grid)));
  ok(DMSetUp(grid));
  return grid;
}

Mat species_matrix(Trial& trial, DM grid) {
  Mat matrix = nullptr;
  ok(DMCreateMatrix(grid, &matrix));
  ok(fill_species(nullptr, nullptr, trial.keep(matrix), nullptr));
  return matrix;
}

Vec field_on(Trial& trial, DM grid) {
  Vec field = nullptr;
  ok(DMCreateGlobalVector(grid, &field));
  return trial.keep(field);
}

void solve_species(Trial& trial) {
  DM grid = species_grid(trial);
  KSP ksp = nullptr;
  ok(KSPCreate(PETSC_COMM_WORLD, &ksp));
  ok(KSPSetDM(trial.keep(ksp), grid));
  ok(KSPSetComputeOperators(ksp, fill_species, nullptr));
  ok(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
  ok(KSPSetFromOptions(ksp));
  trial.record_solve(ksp, Trial::varied(field_on(trial, grid)));
}

/// Its preconditioner finds the grid through the vectors that it is handed.
void solve_with_grid_vectors(Trial& trial) {
  DM grid = species_grid(trial);
  Mat plain = nullptr;
  ok(MatDuplicate(species_matrix(trial, grid), MAT_COPY_VALUES, &plain));
  ok(MatSetDM(trial.keep(plain), nullptr));
  KSP ksp = trial.solver_for(plain);
  PC pc = nullptr;
  ok(KSPGetPC(ksp, &pc));
  ok(PCShellSetApply(pc, [](PC, Vec from, Vec to) {
    return callback([&] {
      for (Vec vector : {from, to}) {
        DM found = nullptr;
        ok(VecGetDM(vector, &found));
        if (!found) throw std::runtime_error("not a grid's vector");
      }
      ok(VecCopy(from, to));
    });
  }));
  trial.record_solve(ksp, Trial::varied(field_on(trial, grid)));
}

void solve_nest(Trial& trial, const char* vector_type) {
  Mat coupling = trial.symmetric();
  ok(MatScale(coupling, 0.2));
  const std::array blocks{trial.symmetric(), coupling, coupling, trial.symmetric()};
  Mat nest = nullptr;
  ok(MatCreateNest(PETSC_COMM_WORLD, 2, nullptr, 2, nullptr, blocks.data(), &nest));
  ok(MatNestSetVecType(trial.keep(nest), vector_type));
  trial.record_solve(trial.solver_for(nest), trial.load(nest));
}

void solve_nest_of_flat_vectors(Trial& trial) { solve_nest(trial, VECSTANDARD); }
void solve_nest_of_nested_vectors(Trial& trial) { solve_nest(trial, VECNEST); }

/// f = A u + u^3, where `linear` is A.
PetscErrorCode cubic(Vec u, Vec f, void* linear) {
  return callback([&] {
    ok(VecPointwiseMult(f, u, u));
    ok(VecPointwiseMult(f, f, u));
    ok(MatMultAdd(static_cast<Mat>(linear), u, f, f));
  });
}

PetscErrorCode cubic_jacobian(Vec u, Mat applied, Mat jacobian, void* linear) {
  return callback([&] {
    Vec slope = nullptr;
    ok(VecDuplicate(u, &slope));
    ok(VecPointwiseMult(slope, u, u));
    ok(VecScale(slope, 3));
    ok(MatCopy(static_cast<Mat>(linear), jacobian, SAME_NONZERO_PATTERN));
    ok(MatDiagonalSet(jacobian, slope, ADD_VALUES));
    ok(VecDestroy(&slope));
    if (applied != jacobian) Trial::assemble(applied);
  });
}

void solve_nonlinear(Trial& trial) {
  DM grid = species_grid(trial);
  Mat linear = species_matrix(trial, grid);
  SNES snes = nullptr;
  ok(SNESCreate(PETSC_COMM_WORLD, &snes));
  ok(SNESSetDM(trial.keep(snes), grid));
  ok(SNESSetFunction(
      snes, nullptr, [](SNES, Vec u, Vec f, void* a) { return cubic(u, f, a); }, linear));
  ok(SNESSetJacobian(
      snes, nullptr, nullptr,
      [](SNES, Vec u, Mat j, Mat p, void* a) { return cubic_jacobian(u, j, p, a); }, linear));
  ok(SNESSetTolerances(snes, 0, 1e-9, 0, 100, PETSC_DEFAULT));
  ok(SNESSetFromOptions(snes));
  Vec u = field_on(trial, grid);
  ok(SNESSolve(snes, Trial::varied(field_on(trial, grid)), u));
  SNESConvergedReason reason = SNES_CONVERGED_ITERATING;
  ok(SNESGetConvergedReason(snes, &reason));
  trial.record_reason(reason);
  trial.record(u);
}

/// u' + A u + u^3 = 0.
void evolve(Trial& trial) {
  DM grid = species_grid(trial);
  Mat linear = species_matrix(trial, grid);
  const auto residual = [](TS, PetscReal, Vec u, Vec rate, Vec f, void* a) {
    return callback([&] {
      ok(cubic(u, f, a));
      ok(VecAXPY(f, 1, rate));
    });
  };
  const auto jacobian = [](TS, PetscReal, Vec u, Vec, PetscReal shift, Mat j, Mat p, void* a) {
    return callback([&] {
      ok(cubic_jacobian(u, j, p, a));
      ok(MatShift(p, shift));
    });
  };
  TS ts = nullptr;
  ok(TSCreate(PETSC_COMM_WORLD, &ts));
  ok(TSSetDM(trial.keep(ts), grid));
  ok(TSSetIFunction(ts, nullptr, residual, linear));
  ok(TSSetIJacobian(ts, nullptr, nullptr, jacobian, linear));
  ok(TSSetTimeStep(ts, 0.02));
  ok(TSSetMaxSteps(ts, 2));
  ok(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));
  ok(TSSetFromOptions(ts));
  Vec u = Trial::varied(field_on(trial, grid));
  ok(TSSolve(ts, u));
  TSConvergedReason reason = TS_CONVERGED_ITERATING;
  ok(TSGetConvergedReason(ts, &reason));
  trial.record_reason(reason);
  trial.record(u);
}

std::vector<Case> multigrid_cases() {
  const std::string levels = " -pc_type mg -pc_mg_levels 3 ";
  const std::string galerkin = levels + "-pc_mg_galerkin both ";
  return {
      {"rediscretised", solve_species, "-ksp_type @" + levels},
      {"galerkin", solve_species, "-ksp_type @" + galerkin},
      {"algebraic", solve_species, "-ksp_type @ -pc_type gamg"},
      {"smoother", solve_species,
       "-ksp_type fgmres" + galerkin + "-mg_levels_ksp_type @ -mg_levels_pc_type jacobi",
       aijdia | methods | float32},
      {.name = "smoother_with_sor",
       .program = solve_species,
       .options = "-ksp_type fgmres" + galerkin + "-mg_levels_ksp_type @ -mg_levels_ksp_max_it 3",
       .ways = methods,
       .same_steps = true},
      {"coarse_solver", solve_species,
       "-ksp_type fgmres" + galerkin + "-mg_coarse_ksp_type @ -mg_coarse_pc_type jacobi", methods},
      {.name = "chebyshev_estimator",
       .program = solve_species,
       .options =
           "-ksp_type cg" + galerkin + "-mg_levels_pc_type jacobi -mg_levels_esteig_ksp_type @",
       .ways = methods,
       .same_steps = true},
      {.name = "estimator_of_a_chebyshev_solve",
       .program = solve_symmetric,
       .options = "-ksp_type chebyshev -pc_type jacobi -ksp_chebyshev_esteig 0.9,0,0,1.1 "
                  "-esteig_ksp_type @",
       .ways = methods,
       .same_steps = true},
      {"gamg_estimator", solve_species, "-ksp_type cg -pc_type gamg -pc_gamg_esteig_ksp_type @",
       methods},
  };
}

std::vector<Case> inner_cases() {
  const std::string inner = "-ksp_type fgmres -pc_type ksp -ksp_ksp_type @ -ksp_pc_type jacobi ";
  const std::string split =
      "-ksp_type fgmres -pc_type fieldsplit -fieldsplit_0_ksp_type @ -fieldsplit_1_ksp_type @ "
      "-fieldsplit_0_pc_type jacobi -fieldsplit_1_pc_type jacobi ";
  const std::string schur = split + "-pc_fieldsplit_type schur ";
  return {
      {"rough", solve_symmetric, inner + "-ksp_ksp_rtol 1e-3", aijdia | methods | float32},
      {"few_iterations", solve_symmetric, inner + "-ksp_ksp_max_it 4", methods},
      {.name = "tolerance_out_of_reach",
       .program = solve_symmetric,
       .options = inner + "-ksp_ksp_rtol 1e-30 -ksp_ksp_max_it 200",
       .ways = methods | float32,
       .stock_method = "cg"},
      {.name = "zero_tolerance",
       .program = solve_symmetric,
       .options = inner + "-ksp_ksp_rtol 0 -ksp_ksp_max_it 200",
       .ways = methods,
       .stock_method = "cg"},
      {"inside_itself", solve_symmetric,
       "-ksp_type @ -pc_type ksp -ksp_ksp_type @ -ksp_pc_type jacobi -ksp_ksp_rtol 1e-12", methods},
      {"blocks", solve_symmetric,
       "-ksp_type fgmres -pc_type bjacobi -sub_ksp_type @ -sub_pc_type jacobi -sub_ksp_rtol 1e-3"},
      {"overlapping_blocks", solve_symmetric,
       "-ksp_type fgmres -pc_type asm -sub_ksp_type @ -sub_pc_type icc -sub_ksp_rtol 1e-3"},
      {"redundant", solve_symmetric,
       "-ksp_type fgmres -pc_type redundant -redundant_ksp_type @ -redundant_pc_type jacobi",
       methods},
      {"fields", solve_species, split},
      {"schur", solve_species, schur},
      {"schur_assembled", solve_species, schur + "-pc_fieldsplit_schur_precondition selfp", aijdia},
      {"fields_of_a_nest", solve_nest_of_flat_vectors, split},
      {"schur_of_a_nest", solve_nest_of_nested_vectors, schur},
      {"nested_vectors", solve_nest_of_nested_vectors, "-ksp_type @ -pc_type jacobi",
       aijdia | methods, methods},
      {"grid_vectors", solve_with_grid_vectors, "-ksp_type @ -pc_type shell"},
  };
}

std::vector<Case> outer_cases() {
  const std::string method = "-ksp_type @ -pc_type jacobi ";
  return {
      {"newton", solve_nonlinear, method, aijdia | methods | float32},
      {"forcing_terms", solve_nonlinear, method + "-snes_ksp_ew"},
      {"lagged", solve_nonlinear, method + "-snes_lag_preconditioner 2", methods},
      {"trust_region", solve_nonlinear, method + "-snes_type newtontr", methods},
      {"matrix_free", solve_nonlinear, method + "-snes_mf_operator", seqaij_type | methods,
       methods},
      {"coloured_jacobian", solve_nonlinear, method + "-snes_fd_color"},
      {"backward_euler", evolve, method + "-ts_type beuler"},
      {"bdf", evolve, method + "-ts_type bdf -ts_adapt_type none", methods},
      {"rosenbrock", evolve, method + "-ts_type rosw -ts_adapt_type none -ksp_rtol 1e-10", methods},
  };
}

INSTANTIATE_TEST_SUITE_P(Multigrid, Trial, testing::ValuesIn(multigrid_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Inner, Trial, testing::ValuesIn(inner_cases()), name_of);
INSTANTIATE_TEST_SUITE_P(Outer, Trial, testing::ValuesIn(outer_cases()), name_of);

}  // namespace

// diamg in another program: on a DMDA, inside other objects, and as the matrix changes.

#include <petscdmda.h>

#include <algorithm>

#include "tests/solver/plugin/host_program.hpp"

namespace {

class Diamg : public HostProgram {
 protected:
  /// Diffusion of each species with fixed walls. The grid is cut along x, so that the ranks' rows
  /// are in no natural order.
  Mat on_a_dmda(PetscInt species) {
    DM grid = nullptr;
    ok(DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE,
                    DMDA_STENCIL_STAR, 21, 18, 15, ranks_, 1, 1, species, 1, nullptr, nullptr,
                    nullptr, &grid));
    ok(DMSetUp(keep(grid)));
    Mat matrix = nullptr;
    DMDALocalInfo box;
    ok(DMCreateMatrix(grid, &matrix));
    ok(DMDAGetLocalInfo(grid, &box));
    const auto add = [&](MatStencil row, MatStencil column, double value) {
      if (std::min({column.i, column.j, column.k}) < 0 || column.i == box.mx ||
          column.j == box.my || column.k == box.mz)
        return;
      ok(MatSetValuesStencil(matrix, 1, &row, 1, &column, &value, INSERT_VALUES));
    };
    for (PetscInt point = 0; point < box.xm * box.my * box.mz * species; ++point) {
      const PetscInt node = point / species;
      const MatStencil row{node / box.xm / box.my, node / box.xm % box.my, box.xs + node % box.xm,
                           point % species};
      const auto [k, j, i, c] = row;
      add(row, row, 6);
      if (species == 2) add(row, {k, j, i, 1 - c}, 0.01);
      for (const PetscInt step : {-1, 1}) {
        add(row, {k + step, j, i, c}, -1);
        add(row, {k, j + step, i, c}, -1);
        add(row, {k, j, i + step, c}, -1);
      }
    }
    return assemble(keep(matrix));
  }

  void expect_quick(KSP ksp, Mat matrix, PetscInt most_iterations = 12) {
    const Solved solved = solve(ksp, matrix);
    expect_converged(solved, 1e-8);
    EXPECT_LE(solved.iterations, most_iterations);
  }
};

TEST_F(Diamg, ServesAnyMethodOnADmda) {
  Mat matrix = on_a_dmda(1);
  for (const std::string method :
       {"cg", "gmres", "fgmres", "bicg", "bcgs", "pipecg", "diacg", "diabcgs", "diarefine"}) {
    SCOPED_TRACE(method);
    expect_quick(solver(matrix, matrix,
                        "-pc_type diamg -ksp_norm_type unpreconditioned -ksp_type " + method),
                 matrix);
  }
}

TEST_F(Diamg, ServesEachFieldOfASplit) {
  Mat matrix = on_a_dmda(2);
  KSP ksp = solver(matrix, matrix,
                   "-ksp_type fgmres -pc_type fieldsplit -fieldsplit_0_pc_type diamg "
                   "-fieldsplit_1_pc_type diamg");
  DM grid = nullptr;
  PC pc = nullptr;
  ok(MatGetDM(matrix, &grid));
  ok(KSPGetPC(ksp, &pc));
  ok(PCSetDM(pc, grid));
  expect_quick(ksp, matrix, 16);
}

TEST_F(Diamg, FollowsNewValues) {
  Mat matrix = diffusion({.leak = 1000});
  KSP ksp = solver(matrix, matrix, "-ksp_type diacg -pc_type diamg");
  expect_quick(ksp, matrix);
  ok(MatShift(matrix, -999.99));
  expect_quick(ksp, matrix);
}

TEST_F(Diamg, SaysThatAMatrixHasNoGrid) {
  Mat matrix = on_a_dmda(2);
  ok(MatSetOption(matrix, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE));
  ok(MatSetValue(matrix, 5, 4321, -0.1, INSERT_VALUES));
  EXPECT_NE(KSPSetUp(solver(assemble(matrix), matrix, "-pc_type diamg")), 0);
  EXPECT_EQ(times_printed("lies on a grid"), 1);
}

}  // namespace

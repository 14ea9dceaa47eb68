#include "solver/choice/preconditioners.hpp"

#include <algorithm>
#include <cmath>

#include "solver/petsc/aij.hpp"
#include "solver/petsc/ksp_adapter.hpp"

namespace diasolve {
namespace {

using enum Preconditioning;

bool has_package(const char* name) {
  PetscBool has = PETSC_FALSE;
  check(PetscHasExternalPackage(name, &has));
  return has;
}

PC preconditioner_of(KSP ksp) {
  PC pc = nullptr;
  check(KSPGetPC(ksp, &pc));
  return pc;
}

/// Most of hypre's settings have no function. The user's own options are left alone.
void set_by_options(PC pc, const std::string& options) {
  PetscOptions own = nullptr;
  check(PetscOptionsCreate(&own));
  check(PetscOptionsInsertString(own, options.c_str()));
  check(PetscObjectSetOptions(as_object(pc), own));
  const PetscErrorCode code = PCSetFromOptions(pc);
  check(PetscObjectSetOptions(as_object(pc), nullptr));
  check(PetscOptionsDestroy(&own));
  check(code);
}

void use_boomeramg(PC pc, const Situation& situation, bool singular) {
  check(PCSetType(pc, PCHYPRE));
  // Sparse coarse levels, and one sweep each way: several times cheaper than hypre's defaults.
  std::vector<const char*> settings{"coarsen_type HMIS",
                                    "interp_type ext+i",
                                    "P_max 4",
                                    "no_CF",
                                    "relax_type_down SOR/Jacobi",
                                    "relax_type_up backward-SOR/Jacobi"};
  if (singular) settings.push_back("relax_type_coarse symmetric-SOR/Jacobi");
  if (situation.block_size > 1) settings.push_back("strong_threshold 0.5");
  if (situation.block_size == 1 && situation.traits.opposing_share > 0.9 && situation.solves < 4)
    settings.push_back("agg_nl 1");
  std::string options;
  for (const char* setting : settings) options += std::string(" -pc_hypre_boomeramg_") + setting;
  set_by_options(pc, options);
}

/// PETSc's own factorisations are sequential, so each rank does one.
PC redundant_factor(PC pc, PCType type) {
  check(PCSetType(pc, PCREDUNDANT));
  KSP copy = nullptr;
  check(PCRedundantGetKSP(pc, &copy));
  check(PCSetType(preconditioner_of(copy), type));
  return preconditioner_of(copy);
}

void use_package(PC pc, PCType type, MatSolverType package) {
  check(PCSetType(pc, type));
  check(PCFactorSetMatSolverType(pc, package));
}

void use_cholesky(PC pc, int ranks) {
  if (ranks == 1 && has_package("suitesparse"))
    return use_package(pc, PCCHOLESKY, MATSOLVERCHOLMOD);
  if (has_package("mumps")) return use_package(pc, PCCHOLESKY, MATSOLVERMUMPS);
  check(PCFactorSetMatOrderingType(redundant_factor(pc, PCCHOLESKY), MATORDERINGND));
}

/// It beats MUMPS where the fronts are small, as in two dimensions. Its indices have 32 bits.
bool suits_umfpack(const Situation& situation) {
  const auto rows = static_cast<double>(situation.traits.rows);
  return situation.is_left_to_us() && situation.ranks == 1 && rows <= 5e5 &&
         situation.graph.width * situation.graph.width <= 25 * rows && has_package("suitesparse");
}

}  // namespace

bool factorises(PC cholesky) {
  // CHOLMOD reads these when it is set up, and would print a warning of its own.
  PetscOptions quiet = nullptr;
  check(PetscOptionsCreate(&quiet));
  check(PetscOptionsSetValue(quiet, "-mat_cholmod_print", "0"));
  check(PetscOptionsPush(quiet));
  const PetscErrorCode code = PCSetUp(cholesky);
  check(PetscOptionsPop());
  check(PetscOptionsDestroy(&quiet));
  if (code != PETSC_ERR_MAT_CH_ZRPVT) check(code);
  return code != PETSC_ERR_MAT_CH_ZRPVT;
}

void use_pivoting_lu(PC pc) {
  if (has_package("mumps")) return use_package(pc, PCLU, MATSOLVERMUMPS);
  PC factor = redundant_factor(pc, PCLU);
  check(PCFactorReorderForNonzeroDiagonal(factor, 1e-12));
  check(PCFactorSetShiftType(factor, MAT_SHIFT_NONZERO));
}

void widen_workspace([[maybe_unused]] PC lu, [[maybe_unused]] int percent) {
#if defined(PETSC_HAVE_MUMPS)
  constexpr int extra_workspace = 14;
  Mat factor = nullptr;
  check(PCFactorSetUpMatSolverType(lu));
  check(PCFactorGetMatrix(lu, &factor));
  check(MatMumpsSetIcntl(factor, extra_workspace, percent));
#endif
}

void configure(PC pc, Preconditioning preconditioning, const Situation& situation, bool singular,
               bool has_modes) {
  switch (preconditioning) {
    case named:
      return check(PCSetType(pc, situation.preconditioner->c_str()));
    case jacobi:
      return check(PCSetType(pc, PCJACOBI));
    case structured_multigrid:
      return check(PCSetType(pc, diamg_name));
    case algebraic_multigrid:
      if (has_modes || !has_package("hypre")) return check(PCSetType(pc, PCGAMG));
      return use_boomeramg(pc, situation, singular);
    case incomplete:
    case shifted_incomplete:
      return check(PCSetType(pc, PCBJACOBI));
    case cholesky:
      return use_cholesky(pc, situation.ranks);
    case lu:
      if (suits_umfpack(situation)) return use_package(pc, PCLU, MATSOLVERUMFPACK);
      return use_pivoting_lu(pc);
  }
}

void configure_blocks(PC pc, Preconditioning preconditioning) {
  if (preconditioning != shifted_incomplete) return;
  PetscInt count = 0;
  KSP* blocks = nullptr;
  check(PCBJacobiGetSubKSP(pc, &count, nullptr, &blocks));
  for (KSP block : std::span(blocks, count)) {
    check(PCFactorSetShiftType(preconditioner_of(block), MAT_SHIFT_POSITIVE_DEFINITE));
  }
}

Owned<Mat> preconditioning_matrix(const System& system, const Subspace& subspace,
                                  Preconditioning preconditioning, int block_size) {
  const Traits& traits = system.traits();
  const bool definite = preconditioning == cholesky;
  const bool anchored = (definite || preconditioning == lu) && subspace.floating_parts() > 0;
  Owned<Mat> matrix;
  if (!anchored && (!definite || (traits.symmetric && traits.positive_diagonal))) {
    matrix = aij(system, block_size);
  } else {
    std::vector<double> fixed(system.rows().size());
    for (const FixedRow& row : traits.fixed_rows) fixed[row.row] = 1;
    fixed = system.with_ghosts(fixed);
    auto changed = std::make_unique<System>(system.comm(), system.view().as_block());
    changed->change_values([&](Index row, Index column, double value) {
      // With one more term on its diagonal, a floating part keeps one of its solutions.
      if (column == row && subspace.anchors_a_part(row)) value = value == 0 ? 1 : 2 * value;
      if (!definite) return value;
      return column == row        ? std::abs(value)
             : fixed[column] != 0 ? 0
                                  : value * traits.diagonal_sign;
    });
    matrix = aij(std::move(changed), block_size);
  }
  if (definite) check(MatSetOption(matrix, MAT_SPD, PETSC_TRUE));
  return matrix;
}

void set_rigid_body_modes(Mat matrix, const Share& rows, const VectorBlock& modes) {
  // PETSc wants them orthonormal.
  std::vector<Owned<Vec>> owned;
  std::vector<Vec> basis;
  for (const std::vector<double>& mode : modes) {
    Vec vector = nullptr;
    check(MatCreateVecs(matrix, owned.emplace_back().out(), nullptr));
    vector = owned.back();
    std::copy_n(mode.begin(), rows.size(), WriteRows(vector).begin());
    double norm = 0;
    double left = 0;
    check(VecNormalize(vector, &norm));
    for (Vec earlier : basis) {
      double overlap = 0;
      check(VecDot(vector, earlier, &overlap));
      check(VecAXPY(vector, -overlap, earlier));
    }
    check(VecNormalize(vector, &left));
    // A rotation about the line that all the nodes lie on moves nothing.
    if (left > 1e-8) basis.push_back(vector);
  }
  Owned<MatNullSpace> space;
  check(MatNullSpaceCreate(comm_of(matrix), PETSC_FALSE, static_cast<PetscInt>(basis.size()),
                           basis.data(), space.out()));
  check(MatSetNearNullSpace(matrix, space));
}

}  // namespace diasolve

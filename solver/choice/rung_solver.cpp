#include "solver/choice/rung_solver.hpp"

#include "solver/petsc/diamg.hpp"
#include "solver/petsc/inner_ksp.hpp"
#include "solver/petsc/ksp_preconditioner.hpp"
#include "solver/petsc/ksp_reasons.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

/// Whether the preconditioner asks no more of its matrix than our shell can tell.
bool works_on_the_shell(PC pc) {
  PCJacobiType kind = PC_JACOBI_DIAGONAL;
  if (type_of(pc) == PCJACOBI) check(PCJacobiGetType(pc, &kind));
  return own_type_of(pc) || type_of(pc) == PCNONE ||
         (type_of(pc) == PCJACOBI && kind == PC_JACOBI_DIAGONAL);
}

}  // namespace

RungSolver::RungSolver(const Rung& rung, const Groundwork& groundwork)
    : rung_(rung), groundwork_(groundwork) {
  build();
}

void RungSolver::build() {
  const auto& [matrix, situation, subspace, modes, petsc] = groundwork_;
  const System& system = matrix->system();
  check(KSPCreate(system.comm(), ksp_.out()));
  check(KSPGetPC(ksp_, &pc_));
  const Owned<Mat> shell = create_shell(matrix, ShellUse::checked);
  if (situation.block_size > 1) check(MatSetBlockSize(shell, situation.block_size));
  check(KSPSetOperators(ksp_, shell, shell));
  check(KSPSetType(ksp_, rung_.method.c_str()));
  allow_residual_growth(ksp_);
  configure(pc_, rung_.preconditioning, situation, subspace.floating_parts() > 0, !modes.empty());
  if (situation.grid) tell_grid(pc_, *situation.grid);
  if (petsc.customise) petsc.customise(ksp_);
  check(KSPSetErrorIfNotConverged(ksp_, PETSC_FALSE));

  if (situation.preconditioner == PCLU && situation.traits.zero_on_diagonal &&
      !petsc.names_factor_package) {
    use_pivoting_lu(pc_);
  }
  // PETSc's default, the restricted form, is not symmetric.
  if (needs_symmetry(method_name()) && !petsc.names_asm_type)
    check(PCASMSetType(pc_, PC_ASM_BASIC));
  if (scales_diagonally(ksp_.get())) {
    throw InputError(
        "-ksp_diagonal_scale would change the matrix that answers are checked against; use "
        "-pc_type jacobi");
  }
  // Eisenstat's trick does the multiply itself, on a system of its own.
  const bool eisenstat = preconditioner_name() == PCEISENSTAT;
  if (eisenstat && own_type_of(ksp_.get()))
    check(KSPSetType(ksp_, method_name() == diacg_name ? KSPCG : KSPGMRES));
  if (!own_type_of(ksp_.get())) prefer_true_norm(ksp_);
  if (works_on_the_shell(pc_)) return;
  const bool direct = preconditioner_name() == PCLU;
  const Owned<Mat> entries = preconditioning_matrix(
      system, subspace, direct ? Preconditioning::lu : rung_.preconditioning, situation.block_size);
  if (!modes.empty()) set_rigid_body_modes(entries, system.rows(), modes);
  check(KSPSetOperators(ksp_, eisenstat ? entries.get() : shell.get(), entries));
}

void RungSolver::set_up() {
  if (std::exchange(is_set_up_, true)) return;
  if (rung_.preconditioning == Preconditioning::cholesky && !factorises(pc_)) {
    preconditioner_failed_ = true;
    return;
  }
  // MUMPS sizes its workspace before it pivots, and pivoting can take many times as much.
  for (int percent = 100; lacks_workspace() && percent <= 6400; percent *= 4) {
    build();
    widen_workspace(pc_, percent);
  }
}

bool RungSolver::lacks_workspace() {
  check(KSPSetUp(ksp_));
  configure_blocks(pc_, rung_.preconditioning);
  check(KSPSetUpOnBlocks(ksp_));
  preconditioner_failed_ = preconditioner_has_failed(ksp_);
  PCFailedReason failure = PC_NOERROR;
  check(failure_on_this_rank(pc_, &failure));
  return preconditioner_failed_ && preconditioner_name() == PCLU &&
         on_any_rank(comm_of(pc_), failure == PC_FACTOR_OUTMEMORY);
}

void RungSolver::try_preconditioner() {
  Mat matrix = nullptr;
  Owned<Vec> ones;
  Owned<Vec> result;
  check(KSPGetOperators(ksp_, &matrix, nullptr));
  check(MatCreateVecs(matrix, ones.out(), result.out()));
  check(VecSet(ones, 1));
  check(PCApply(pc_, ones, result));
}

VecWindow& RungSolver::window() {
  const System& system = groundwork_.matrix->system();
  if (!window_) window_.emplace(as_vec(system.comm(), system.rows(), {}));
  return *window_;
}

void RungSolver::precondition(const Vector& r, Vector& z, bool transposed) {
  set_up();
  if (preconditioner_failed_) {
    throw InputError(
        "the " + preconditioner_name() +
        " preconditioner failed, most likely on a zero pivot; the matrix may be singular");
  }
  const Traits& traits = groundwork_.situation.traits;
  // Several of PETSc's types lack the transposed form, which a symmetric matrix seldom needs.
  PetscBool has_transpose = PETSC_FALSE;
  check(PCApplyTransposeExists(pc_, &has_transpose));
  const auto apply =
      transposed && (has_transpose || !traits.symmetric) ? PCApplyTranspose : PCApply;
  window().show(r, z, [&](Vec in, Vec out) { check(apply(pc_, in, out)); });
  // It was the negated matrix that was factorised.
  if (rung_.preconditioning == Preconditioning::cholesky && traits.diagonal_sign < 0)
    groundwork_.matrix->operators().space().combine(z, -1 * z);
}

std::optional<Ending> RungSolver::reason_not_to_start() const {
  const Traits& traits = groundwork_.situation.traits;
  if (needs_symmetry(method_name()) && !traits.symmetric && !traits.suits_cg())
    return Ending::nonsymmetric;
  // PETSc can leave ranks waiting for one whose own block failed to factorise.
  if (preconditioner_failed_) return Ending::preconditioner_failed;
  return {};
}

double RungSolver::divergence() const {
  double limit = 0;
  check(KSPGetTolerances(ksp_, nullptr, nullptr, &limit, nullptr));
  return limit;
}

bool RungSolver::is_unwatched_scaled_cg() const {
  return method_name() == diacg_name && !is_watched(ksp_) &&

         (preconditioner_name() == PCNONE || is_plain_jacobi(pc_));
}

void RungSolver::solve(PosedSolve& posed) {
  set_up();
  Equations& equations = posed.equations;
  posed.limits.divergence = divergence();
  Monitor monitor(equations, posed.limits, posed.observer, nullptr);
  if (const std::optional<Ending> refusal = reason_not_to_start()) {
    Vector residual = equations.space.zeros();
    const ResidualSize truth = monitor.measure(equations.x, residual);
    monitor.judge(truth.norm, truth.passes() ? Ending::converged : *refusal);
    posed.outcome = {*monitor.ending(), 0, truth.relative};
  } else if (KspType* own = own_type_of(ksp_.get())) {
    dynamic_cast<KspAdapter&>(*own).solve_posed(ksp_, posed);
  } else {
    if (!refinement_) refinement_.emplace(equations.space);
    InnerKsp inner(ksp_, window());
    posed.outcome = refinement_->solve(inner, monitor, posed.x_is_zero, posed.saved);
  }
}

}  // namespace diasolve

#include "solver/petsc/inner_ksp.hpp"

#include <algorithm>
#include <cmath>

#include "solver/petsc/internals.hpp"
#include "solver/petsc/ksp_reasons.hpp"

namespace diasolve {

void prefer_true_norm(KSP ksp) {
  PC pc = nullptr;
  check(KSPGetPC(ksp, &pc));
  // Eisenstat's trick changes the system, and PETSc allows it on the left only. bcgsl claims the
  // right side, but gives a wrong x there.
  if (may_take_true_norm(ksp) && type_of(ksp) != KSPBCGSL && type_of(pc) != PCEISENSTAT) {
    check(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  }
}

InnerKsp::InnerKsp(KSP ksp, VecWindow& window, bool transposed)
    : ksp_(ksp), window_(window), transposed_(transposed) {
  check(KSPSetInitialGuessNonzero(ksp, PETSC_FALSE));
  check(KSPSetErrorIfNotConverged(ksp, PETSC_FALSE));
  check(KSPSetConvergenceTest(ksp, test, this, nullptr));
}

Ending InnerKsp::solve(const Vector& r, Vector& d, std::int64_t most_iterations,
                       const Watch& watch) {
  watch_ = &watch;
  ending_.reset();
  double rtol = 0, atol = 0, divergence = 0;
  check(KSPGetTolerances(ksp_, &rtol, &atol, &divergence, nullptr));
  check(KSPSetTolerances(ksp_, rtol, atol, divergence, static_cast<PetscInt>(most_iterations)));
  window_.show(r, d, [&](Vec residual, Vec correction) {
    check((transposed_ ? KSPSolveTranspose : KSPSolve)(ksp_, residual, correction));
    // With the preconditioner on the right, PETSc leaves the null space in its answer.
    Mat matrix = nullptr;
    MatNullSpace null_space = nullptr;
    check(KSPGetOperators(ksp_, &matrix, nullptr));
    check((transposed_ ? MatGetTransposeNullSpace : MatGetNullSpace)(matrix, &null_space));
    if (null_space) check(MatNullSpaceRemove(null_space, correction));
  });
  if (after_solve) after_solve();
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  check(KSPGetConvergedReason(ksp_, &reason));
  return ending_.value_or(as_ending(reason));
}

PetscErrorCode InnerKsp::test(KSP ksp, PetscInt iteration, PetscReal norm,
                              KSPConvergedReason* reason, void* context) {
  return guard([&] {
    auto& self = *static_cast<InnerKsp*>(context);
    if (std::isfinite(norm)) {
      self.ending_ = (*self.watch_)(iteration, norm);
    } else {
      self.ending_ =
          preconditioner_has_failed(ksp) ? Ending::preconditioner_failed : Ending::not_finite;
    }
    *reason = self.ending_ ? as_reason(ksp, *self.ending_) : KSP_CONVERGED_ITERATING;
  });
}

void InnerKsp::build_solution(Vector& d) {
  Vec built = nullptr;
  check(KSPGetSolution(ksp_, &built));
  const Owned<Vec> into = new_vector_like(built);
  check(KSPBuildSolution(ksp_, into, nullptr));
  std::ranges::copy(ReadRows(into), d.on_host().begin());
}

bool InnerKsp::is_rough() const {
  PC pc = nullptr;
  check(KSPGetPC(ksp_, &pc));
  // These never apply the preconditioner to the residual itself, so its rounding adds up.
  return own_type_of(pc) && (name().starts_with("pipe") || name() == KSPGROPPCG || name() == KSPCR);
}

bool InnerKsp::has_true_norm() const {
  KSPNormType type = KSP_NORM_DEFAULT;
  check(KSPGetNormType(ksp_, &type));
  return type == KSP_NORM_UNPRECONDITIONED;
}

}  // namespace diasolve

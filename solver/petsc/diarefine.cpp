// The KSP type diarefine: iterative refinement around an inner KSP with its preconditioner.

#include "solver/petsc/inner_ksp.hpp"
#include "solver/petsc/ksp_adapter.hpp"

namespace diasolve {
namespace {

template <auto apply>
PetscErrorCode apply_lent(PC shell, Vec r, Vec z) {
  PC lent = nullptr;
  PetscCall(PCShellGetContext(shell, &lent));
  return apply(lent, r, z);
}

/// The inner KSP only applies the outer one's preconditioner. Sharing it would also share its
/// operators, and have Eisenstat's trick change the system twice.
void lend_preconditioner(KSP outer, KSP inner) {
  PC lent = nullptr;
  PC shell = nullptr;
  check(KSPGetPC(outer, &lent));
  check(KSPGetPC(inner, &shell));
  check(PCSetType(shell, PCSHELL));
  check(PCShellSetName(shell, "diarefine's own"));
  check(PCShellSetContext(shell, lent));
  check(PCShellSetApply(shell, apply_lent<PCApply>));
  check(PCShellSetApplyTranspose(shell, apply_lent<PCApplyTranspose>));
}

Spectrum spectrum_of(KSP ksp) {
  PetscInt count = 0;
  check(KSPGetIterationNumber(ksp, &count));
  if (count == 0) return {};
  Spectrum found{std::vector<double>(count), std::vector<double>(count)};
  check(KSPComputeEigenvalues(ksp, count, found.real.data(), found.imaginary.data(), &count));
  found.real.resize(count);
  found.imaginary.resize(count);
  check(KSPComputeExtremeSingularValues(ksp, &found.largest_singular_value,
                                        &found.least_singular_value));
  return found;
}

class Diarefine final : public KspAdapter {
  void set_from_options(KSP ksp) override {
    KspAdapter::set_from_options(ksp);
    check(KSPSetFromOptions(inner(ksp)));
  }

  void view(KSP ksp, PetscViewer viewer) override {
    if (type_of(viewer) != PETSCVIEWERASCII) return;
    check(PetscViewerASCIIPushTab(viewer));
    check(KSPView(inner(ksp), viewer));
    check(PetscViewerASCIIPopTab(viewer));
  }

  void reset() override {
    KspAdapter::reset();
    refinement_.reset();
    if (inner_) check(KSPReset(inner_));
  }

  Outcome run(KSP ksp, Monitor& monitor, bool x_is_zero, StateArchive* saved) override {
    PetscBool estimates = PETSC_FALSE;
    KSPNormType norm = KSP_NORM_DEFAULT;
    check(KSPGetComputeSingularValues(ksp, &estimates));
    check(KSPGetNormType(ksp, &norm));
    check(KSPSetOperators(inner(ksp), fast_matrix(), fast_matrix()));
    lend_preconditioner(ksp, inner_);
    if (norm == KSP_NORM_UNPRECONDITIONED) prefer_true_norm(inner_);
    InnerKsp solver(inner_, window(), solves_transpose(ksp));
    spectrum_ = {};
    if (estimates) {
      check(KSPSetComputeSingularValues(inner_, PETSC_TRUE));
      solver.after_solve = [&] {
        // The longest pass has seen most.
        if (Spectrum found = spectrum_of(inner_); found.real.size() > spectrum_.real.size())
          spectrum_ = std::move(found);
      };
    }
    if (!refinement_) refinement_.emplace(monitor.equations().space);
    return refinement_->solve(solver, monitor, x_is_zero, saved);
  }

  void build_iterate(Vector& into) override { refinement_->build_solution(into); }
  Spectrum spectrum() override { return spectrum_; }

  KSP inner(KSP ksp) {
    if (inner_) return inner_;
    check(KSPCreate(comm_of(ksp), inner_.out()));
    check(PetscObjectIncrementTabLevel(as_object(inner_.get()), as_object(ksp), 1));
    check(KSPSetOptionsPrefix(inner_, (prefix_of(ksp) + "diarefine_").c_str()));
    check(KSPSetType(inner_, KSPGMRES));
    check(KSPSetSkipPCSetFromOptions(inner_, PETSC_TRUE));
    return inner_;
  }

  Owned<KSP> inner_;
  std::optional<Refinement> refinement_;
  Spectrum spectrum_;
};

}  // namespace

PetscErrorCode create_diarefine(KSP ksp) {
  return guard([&] {
    install(ksp, std::make_unique<Diarefine>(), true);
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 2));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_PRECONDITIONED, PC_LEFT, 2));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
    allow_residual_growth(ksp);
  });
}

}  // namespace diasolve

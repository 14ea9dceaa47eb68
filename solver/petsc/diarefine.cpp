// The KSP type diarefine: iterative refinement around an inner KSP that shares its preconditioner.

#include "solver/petsc/inner_ksp.hpp"
#include "solver/petsc/ksp_adapter.hpp"

namespace diasolve {
namespace {

/// An inner KSP multiplies by the operator of the preconditioner that it shares. This makes that
/// `matrix` for a while, and leaves the preconditioner as it was built.
class LentOperator {
 public:
  LentOperator(PC pc, Mat matrix) : pc_(pc) {
    Mat own = nullptr;
    check(PCGetOperators(pc, &own, &preconditioning_));
    if (own == matrix) return;
    own_ = Owned<Mat>::share(own);
    check(PCSetOperators(pc, matrix, preconditioning_));
  }
  LentOperator(const LentOperator&) = delete;
  ~LentOperator() {
    if (own_) static_cast<void>(PCSetOperators(pc_, own_, preconditioning_));
  }

 private:
  PC pc_;
  Owned<Mat> own_;
  Mat preconditioning_ = nullptr;
};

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
    PC pc = nullptr;
    check(KSPGetPC(ksp, &pc));
    const LentOperator lent(pc, fast_matrix());
    check(KSPSetPC(inner(ksp), pc));
    prefer_true_norm(inner_);
    InnerKsp solver(inner_, window(), solves_transpose(ksp));
    if (!refinement_) refinement_.emplace(monitor.equations().space);
    return refinement_->solve(solver, monitor, x_is_zero, saved);
  }

  void build_iterate(Vector& into) override { refinement_->build_solution(into); }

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
};

}  // namespace

PetscErrorCode create_diarefine(KSP ksp) {
  return guard([&] {
    install(ksp, std::make_unique<Diarefine>(), false);
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
    allow_residual_growth(ksp);
  });
}

}  // namespace diasolve

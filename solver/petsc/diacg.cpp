// The KSP types diacg and diabcgs: our recurrences, with the KSP's preconditioner.

#include <cmath>

#include "solver/krylov/bicgstab.hpp"
#include "solver/krylov/cg.hpp"
#include "solver/petsc/ksp_adapter.hpp"
#include "solver/petsc/ksp_preconditioner.hpp"

namespace diasolve {
namespace {

template <class OwnMethod>
class RecurrenceAdapter : public KspAdapter {
 public:
  void reset() override {
    KspAdapter::reset();
    method_.reset();
    preconditioner_.reset();
  }

 protected:
  Outcome run(KSP ksp, Monitor& monitor, bool x_is_zero, StateArchive* saved) override {
    if (!method_) method_.emplace(monitor.equations().space);
    if (!preconditioner_) preconditioner_.emplace();
    preconditioner_->follow(ksp, monitor.equations(), window());
    before_solve(ksp);
    Recurrence recurrence(*method_, monitor);
    recurrence_ = &recurrence;
    return recurrence.solve(*preconditioner_, x_is_zero, preconditioner_->signature(), saved);
  }

  void build_iterate(Vector& into) override { recurrence_->build_solution(into); }
  virtual void before_solve(KSP) {}

  std::optional<OwnMethod> method_;
  std::optional<KspPreconditioner> preconditioner_;
  Recurrence* recurrence_ = nullptr;  // of the solve under way
};

class Diacg final : public RecurrenceAdapter<Cg> {
  bool assumes_symmetry() const override { return true; }

  void before_solve(KSP ksp) override {
    PetscBool wanted = PETSC_FALSE;
    check(KSPGetComputeSingularValues(ksp, &wanted));
    method_->lanczos = wanted ? std::optional(Tridiagonal()) : std::nullopt;
  }

  double other_norm(KSP, KSPNormType type) override {
    Cg& cg = *method_;
    Dots dots{cg.sums.rz, cg.sums.zz};
    if (!cg.looks_ahead() || !recurrence_->has_direction) {
      preconditioner_->apply_ahead(cg.r, cg.spare());
      dots = recurrence_->space().dots(cg.r, cg.spare());
    }
    return std::sqrt(type == KSP_NORM_NATURAL ? std::abs(dots.ab) : dots.bb);
  }

  Spectrum spectrum() override {
    if (!method_ || !method_->lanczos || method_->lanczos->diagonal.empty()) return {};
    std::vector<double> values(method_->lanczos->diagonal.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = method_->lanczos->eigenvalue(i);
    return {values, std::vector<double>(values.size()), values.front(), values.back()};
  }
};

}  // namespace

PetscErrorCode create_diacg(KSP ksp) {
  return guard([&] {
    install(ksp, std::make_unique<Diacg>(), true);
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_PRECONDITIONED, PC_LEFT, 2));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_NATURAL, PC_LEFT, 2));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
    allow_residual_growth(ksp);
  });
}

PetscErrorCode create_diabcgs(KSP ksp) {
  return guard([&] {
    install(ksp, std::make_unique<RecurrenceAdapter<Bicgstab>>(), false);
    // PETSc takes the null space out of a preconditioned vector only if the side is the left.
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 2));
    check(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
    allow_residual_growth(ksp);
  });
}

}  // namespace diasolve

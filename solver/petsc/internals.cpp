#include "solver/petsc/internals.hpp"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace diasolve {
namespace {

KspType& type_in(KSP ksp) { return *static_cast<KspType*>(ksp->data); }
PcType& type_in(PC pc) { return *static_cast<PcType*>(pc->data); }

PetscErrorCode solve(KSP ksp) {
  return guard([&] { type_in(ksp).solve(ksp); });
}

PetscErrorCode build_solution(KSP ksp, Vec into, Vec* built) {
  return guard([&] {
    constexpr const char* key = "diasolve_built_solution";
    if (!into) check(PetscObjectQuery(as_object(ksp), key, reinterpret_cast<PetscObject*>(&into)));
    if (!into) {
      const Owned<Vec> kept = new_vector_like(ksp->vec_sol);
      check(PetscObjectCompose(as_object(ksp), key, as_object(kept.get())));
      into = kept;
    }
    type_in(ksp).build_solution(ksp, into);
    if (built) *built = into;
  });
}

PetscErrorCode extreme_singular_values(KSP ksp, PetscReal* largest, PetscReal* least) {
  return guard([&] {
    const Spectrum found = type_in(ksp).spectrum();
    *least = found.least_singular_value;
    *largest = found.largest_singular_value;
  });
}

PetscErrorCode eigenvalues(KSP ksp, PetscInt room, PetscReal* real, PetscReal* imaginary,
                           PetscInt* count) {
  return guard([&] {
    const Spectrum found = type_in(ksp).spectrum();
    *count = std::min<PetscInt>(room, static_cast<PetscInt>(found.real.size()));
    std::copy_n(found.real.begin(), *count, real);
    std::copy_n(found.imaginary.begin(), *count, imaginary);
  });
}

template <auto apply>
PetscErrorCode apply_by(PC pc, Vec r, Vec z) {
  return guard([&] {
    const WriteRows rows(z);
    Vector result(rows);
    (type_in(pc).*apply)(read_only(ReadRows(r)), result);
  });
}

/// Whether the method's norm may drift from the truth under a preconditioner that rounds to
/// float32.
bool needs_passes(KSP ksp) {
  constexpr std::array safe{KSPPREONLY, KSPRICHARDSON, KSPCHEBYSHEV, KSPCG,
                            KSPFCG,     KSPFGMRES,     KSPGCR,       KSPFBCGS};
  return !own_type_of(ksp) && std::ranges::count(safe, type_of(ksp)) == 0 &&
         has_default_test(ksp) && ksp->normtype != KSP_NORM_NONE && !ksp->calc_sings;
}

/// One solve as several, each of which starts from the true residual of the last one's answer.
struct Passes {
  void* default_test;
  PetscInt earlier_iterations = 0;
  double first_norm = INFINITY;  // of the current pass
  bool cut_short = false;

  static PetscErrorCode test(KSP ksp, PetscInt iteration, PetscReal norm,
                             KSPConvergedReason* reason, void* context) {
    constexpr double gain_of_a_pass = 1e-4;
    auto& self = *static_cast<Passes*>(context);
    if (iteration == 0) self.first_norm = norm;
    iteration += self.earlier_iterations;
    const PetscErrorCode error =
        KSPConvergedDefault(ksp, iteration, norm, reason, self.default_test);
    self.cut_short = !*reason && norm < gain_of_a_pass * self.first_norm;
    if (!*reason && iteration >= ksp->max_it) *reason = KSP_DIVERGED_ITS;
    if (!*reason && self.cut_short) *reason = KSP_CONVERGED_RTOL;
    return error;
  }
};

/// Stands in for the method for one solve.
PetscErrorCode solve_in_passes(KSP ksp) {
  ksp->ops->solve = type_in(ksp->pc).displaced_solve;
  Passes passes{ksp->cnvP};
  const PetscBool guess_zero = ksp->guess_zero;
  ksp->cnvP = &passes;
  ksp->converged = Passes::test;
  PetscErrorCode error = petsc_success;
  for (bool again = true; again;) {
    const double earlier_norm = passes.first_norm;
    ksp->reason = KSP_CONVERGED_ITERATING;
    error = ksp->ops->solve(ksp);
    passes.earlier_iterations += ksp->its;
    ksp->guess_zero = PETSC_FALSE;
    const bool passed = ksp->reason == KSP_CONVERGED_RTOL || ksp->reason == KSP_CONVERGED_ATOL;
    // Past what doubles can reach, the method has the last word, as under any preconditioner.
    again = !error && passed && ksp->its > 0 &&
            (passes.cut_short || passes.first_norm < earlier_norm / 2);
  }
  ksp->its = passes.earlier_iterations;
  ksp->guess_zero = guess_zero;
  ksp->cnvP = passes.default_test;
  ksp->converged = KSPConvergedDefault;
  return error;
}

}  // namespace

Version version_of(Mat matrix) {
  Version version;
  check(PetscObjectGetId(as_object(matrix), &version.object));
  check(PetscObjectStateGet(as_object(matrix), &version.state));
  return version;
}

void mark_changed(Mat matrix) { check(PetscObjectStateIncrease(as_object(matrix))); }

void install(KSP ksp, std::unique_ptr<KspType> type, bool estimates_eigenvalues) {
  ksp->data = type.release();
  ksp->ops->solve = solve;
  ksp->ops->buildsolution = build_solution;
  ksp->ops->setup = [](KSP k) { return guard([&] { type_in(k).set_up(k); }); };
  ksp->ops->setfromoptions = [](KSP k, OptionItems) {
    return guard([&] { type_in(k).set_from_options(k); });
  };
  ksp->ops->view = [](KSP k, PetscViewer viewer) {
    return guard([&] { type_in(k).view(k, viewer); });
  };
  ksp->ops->buildresidual = [](KSP k, Vec, Vec into, Vec* built) {
    return guard([&] { type_in(k).build_residual(k, *built = into); });
  };
  ksp->ops->reset = [](KSP k) {
    return guard([&] {
      check(PetscObjectCompose(as_object(k), "diasolve_built_solution", nullptr));
      type_in(k).reset();
    });
  };
  ksp->ops->destroy = [](KSP k) {
    delete static_cast<KspType*>(std::exchange(k->data, nullptr));
    return petsc_success;
  };
  if (!estimates_eigenvalues) return;
  ksp->ops->computeextremesingularvalues = extreme_singular_values;
  ksp->ops->computeeigenvalues = eigenvalues;
}

KspType* own_type_of(KSP ksp) { return ksp->ops->solve == solve ? &type_in(ksp) : nullptr; }

bool solves_transpose(KSP ksp) { return ksp->transpose_solve; }

void show_iteration(KSP ksp, std::int64_t iteration, double norm) {
  ksp->its = static_cast<PetscInt>(iteration);
  ksp->rnorm = norm;
  check(KSPLogResidualHistory(ksp, norm));
  check(KSPMonitor(ksp, ksp->its, norm));
}

void set_result(KSP ksp, std::int64_t iterations, KSPConvergedReason reason) {
  ksp->its = static_cast<PetscInt>(iterations);
  ksp->reason = reason;
}

KSPConvergedReason run_convergence_test(KSP ksp, std::int64_t iteration, double norm) {
  ksp->rnorm = norm;
  ksp->reason = KSP_CONVERGED_ITERATING;
  check(ksp->converged(ksp, static_cast<PetscInt>(iteration), norm, &ksp->reason, ksp->cnvP));
  return std::exchange(ksp->reason, KSP_CONVERGED_ITERATING);
}

bool is_watched(KSP ksp) { return ksp->numbermonitors > 0 || ksp->calc_sings; }

bool has_default_test(KSP ksp) { return ksp->converged == KSPConvergedDefault; }

double limit_of_default_test(KSP ksp) { return ksp->ttol; }

void precondition(KSP ksp, Vec r, Vec z) { check(KSP_PCApply(ksp, r, z)); }

bool may_take_true_norm(KSP ksp) {
  const bool free = ksp->normtype_set == KSP_NORM_DEFAULT || ksp->normtype_set == KSP_NORM_NONE;
  const auto& sides = ksp->normsupporttable[KSP_NORM_UNPRECONDITIONED];
  return free && ksp->pc_side_set == PC_SIDE_DEFAULT && (sides[PC_LEFT] > 0 || sides[PC_RIGHT] > 0);
}

void install(PC pc, std::unique_ptr<PcType> type) {
  pc->data = type.release();
  pc->ops->apply = apply_by<&PcType::apply>;
  pc->ops->applytranspose = apply_by<&PcType::apply_transpose>;
  pc->ops->setup = [](PC p) { return guard([&] { type_in(p).set_up(p); }); };
  pc->ops->presolve = [](PC p, KSP ksp, Vec, Vec) {
    return guard([&] {
      if (ksp->ops->solve != solve_in_passes && needs_passes(ksp))
        type_in(p).displaced_solve = std::exchange(ksp->ops->solve, solve_in_passes);
    });
  };
  pc->ops->setfromoptions = [](PC p, OptionItems) {
    return guard([&] { type_in(p).set_from_options(p); });
  };
  pc->ops->view = [](PC p, PetscViewer viewer) {
    return guard([&] {
      if (type_of(viewer) != PETSCVIEWERASCII) return;
      check(PetscViewerASCIIPrintf(viewer, "%s\n", type_in(p).describe().c_str()));
    });
  };
  pc->ops->reset = [](PC p) { return guard([&] { type_in(p).reset(); }); };
  pc->ops->destroy = [](PC p) {
    delete static_cast<PcType*>(std::exchange(p->data, nullptr));
    return petsc_success;
  };
}

PcType* own_type_of(PC pc) {
  return pc->ops->apply == apply_by<&PcType::apply> ? &type_in(pc) : nullptr;
}

bool is_frozen(PC pc) { return pc->reusepreconditioner; }

}  // namespace diasolve

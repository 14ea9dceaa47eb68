#include "solver/petsc/ksp_reasons.hpp"

#include <algorithm>
#include <array>

#include "solver/petsc/handles.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

using Meaning = std::pair<Ending, KSPConvergedReason>;

constexpr auto meanings = std::to_array<Meaning>({
    {Ending::converged, KSP_CONVERGED_RTOL},
    {Ending::iteration_limit, KSP_DIVERGED_ITS},
    {Ending::stopped, KSP_DIVERGED_ITS},
    {Ending::too_slow, KSP_DIVERGED_ITS},
    {Ending::nonsymmetric, KSP_DIVERGED_NONSYMMETRIC},
    {Ending::indefinite_matrix, KSP_DIVERGED_INDEFINITE_MAT},
    {Ending::indefinite_preconditioner, KSP_DIVERGED_INDEFINITE_PC},
    {Ending::preconditioner_failed, KSP_DIVERGED_PC_FAILED},
    {Ending::diverged, KSP_DIVERGED_DTOL},
    {Ending::not_finite, KSP_DIVERGED_NANORINF},
});

}  // namespace

bool preconditioner_has_failed(KSP ksp) {
  PC pc = nullptr;
  PCFailedReason failure = PC_NOERROR;
  check(KSPGetPC(ksp, &pc));
  check(failure_on_this_rank(pc, &failure));
  return on_any_rank(comm_of(ksp), failure != PC_NOERROR);
}

KSPConvergedReason as_reason(KSP ksp, Ending ending) {
  if (ending == Ending::preconditioner_failed || ending == Ending::not_finite) {
    return preconditioner_has_failed(ksp) ? KSP_DIVERGED_PC_FAILED : KSP_DIVERGED_NANORINF;
  }
  if (ending == Ending::out_of_reach) {
    // x is as good as PETSc's own method would leave it, and an outer solver would throw it away.
    PetscInt depth = 0;
    check(PetscObjectGetTabLevel(as_object(ksp), &depth));
    if (depth > 0) return KSP_CONVERGED_RTOL;
  }
  const auto found = std::ranges::find(meanings, ending, &Meaning::first);
  return found == meanings.end() ? KSP_DIVERGED_BREAKDOWN : found->second;
}

Ending as_ending(KSPConvergedReason reason) {
  if (reason > 0) return Ending::converged;
  const auto found = std::ranges::find(meanings, reason, &Meaning::second);
  return found == meanings.end() ? Ending::breakdown : found->first;
}

}  // namespace diasolve

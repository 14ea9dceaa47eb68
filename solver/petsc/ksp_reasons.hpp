#pragma once

#include "solver/krylov/outcome.hpp"
#include "solver/petsc/versions.hpp"

namespace diasolve {

/// Collective. Whether the KSP's preconditioner has failed on any rank.
bool preconditioner_has_failed(KSP ksp);

/// Collective.
KSPConvergedReason as_reason(KSP ksp, Ending ending);
Ending as_ending(KSPConvergedReason reason);

}  // namespace diasolve

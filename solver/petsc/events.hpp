#pragma once

namespace diasolve {

/// From now on our phases are events in PETSc's -log_view, and our flops count there.
void profile_in_petsc_log();

}  // namespace diasolve

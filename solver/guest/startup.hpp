#pragma once

#include <mutex>

namespace diasolve {

/// PETSc serves one thread at a time. A callback may call again on the same thread.
std::recursive_mutex& petsc_turn();

/// Starts MPI and PETSc, unless the host program has, and leaves its signal handlers and
/// environment as they were. Waits for no other rank once MPI is running. An MPI that was started
/// here is ended when the process exits.
void start_as_guest();

/// Whether the host has ended MPI or PETSc, after which nothing of theirs may be touched.
bool host_has_ended();

}  // namespace diasolve

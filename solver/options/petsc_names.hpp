#pragma once

#include <string>
#include <vector>

namespace diasolve {

// Options' names are lower case, with a dash.

/// The options that people most often type, to suggest for a misspelt one.
const std::vector<std::string>& common_petsc_options();

/// Whether PETSc reads the option only as it ends.
bool is_read_at_exit(const std::string& name);
/// Whether PETSc reads the option only after a solver's set-up.
bool is_read_late(const std::string& name);

/// The types that PETSc and diasolve have registered.
std::vector<std::string> solver_types();
std::vector<std::string> preconditioner_types();

}  // namespace diasolve

#pragma once

#include <mpi.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "devices/device_choice.hpp"

// PETSc's options database. Only the edges read it: the commands, and the plugin's types.
namespace diasolve {

/// The text of -PREFIXname, which marks it as used; empty if it has no value.
std::optional<std::string> find_option(const std::string& name, const std::string& prefix = "");

/// Reads and checks `options`. A prefixed one wins over a plain one.
Settings read_settings(std::span<const Option> options, const std::string& prefix = "");

/// What the -dia_* options under `prefix` choose for this rank.
DeviceChoice device_from_options(MPI_Comm comm, const std::string& prefix);

/// Every option, as one would type them.
std::string options_in_effect();
/// Their names, each with its dash.
std::vector<std::string> option_names();

}  // namespace diasolve

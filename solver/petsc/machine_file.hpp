#pragma once

#include "support/options.hpp"

namespace diasolve {

/// Fills in, from the file that -dia_machine names, each of its options that has no value yet. Any
/// fault in the file is an InputError.
void load_machine_file(Settings& settings);

}  // namespace diasolve

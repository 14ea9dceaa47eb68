#pragma once

#include "solver/cli/command.hpp"
#include "solver/system/operators.hpp"

namespace diasolve {

/// Collective. Refuses a -timeline that could not be served, before any input is read.
void check_timeline_request(const Session& session);

/// Collective. With -timeline, simulates one more multiply and writes what each unit did.
void write_timeline(Session& session, Operators& operators);

}  // namespace diasolve

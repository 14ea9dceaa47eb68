#pragma once

#include <optional>

#include "solver/cli/options/evolve_options.hpp"

namespace diasolve {

/// The system that `evolve`'s options describe.
struct EvolveInput {
  Model model;
  std::string source;  // of K

  // Of a built-in problem.
  struct Box {
    std::array<std::int64_t, 3> sides;
    double spacing;
  };
  std::optional<Box> grid;
  std::optional<UsualRun> usual_run;
};

/// The options that describe the system.
std::vector<Option> evolve_system_options();

/// Collective.
EvolveInput read_evolve_input(Session& session);

}  // namespace diasolve

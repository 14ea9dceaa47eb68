#pragma once

#include <optional>

#include "solver/cli/commands/layout.hpp"
#include "solver/options/evolve_options.hpp"

namespace diasolve {

/// The system that `evolve`'s options describe.
struct EvolveInput {
  Model model;
  std::string source;              // of K
  std::optional<Outputs> outputs;  // whose matrix the model has too
  Table coordinates;
  double spacing = 1;  // of its grid
  std::optional<GridSides> built_in_grid;
  UsualRun usual_run;
};

/// The options that describe the system.
std::vector<Option> evolve_system_options();

/// Collective.
EvolveInput read_evolve_input(Session& session);

EvolveSettings settings_for(const Session& session, const EvolveInput& input,
                            SolverSettings solver);

/// Adds what a result's reader needs of the input: the outputs' names, and the grid or the nodes.
void add_names_and_geometry(Document& document, EvolveInput& input, const Recording& recording,
                            RunResult& result);

}  // namespace diasolve

#include "solver/cli/commands/loading.hpp"
#include "solver/cli/job/job.hpp"
#include "solver/cli/options/options.hpp"
#include "solver/cli/options/solver_options.hpp"
#include "solver/run/solve.hpp"

namespace diasolve {
namespace {

const Option rhs_option{.name = "-rhs",
                        .fallback = "ones",
                        .help = "b, or several as columns; one stored with the matrix comes first",
                        .placeholder = "FILE|ones"};
const Option guess_option{.name = "-guess", .help = "the first x [zero]", .placeholder = "FILE"};
const Option null_space_option{.name = "-nullspace",
                               .kind = Option::Kind::choice,
                               .fallback = "auto",
                               .help = "for a singular matrix whose rows sum to zero",
                               .choices = {"auto", "none", "constant"}};
const Option coordinates_option{.name = "-coordinates",
                                .help = "of a structure's nodes, for its rigid-body modes",
                                .placeholder = "FILE"};

LinearSystem read_system(Session& session, Job& job) {
  const Settings& settings = session.settings;
  NamedMatrix input = read_named_matrix(session, !settings.has(rhs_option));
  require_square(input.matrix, input.source, "`solve`");
  LinearSystem system{session.comm, std::move(input.matrix), std::move(input.right_hand_sides)};
  const Share& rows = system.matrix.rows;
  if (system.b.empty()) system.b = read_vectors_for(session, rhs_option, rows);
  if (input.guesses.size() == system.b.size()) system.guesses = std::move(input.guesses);
  if (settings.has(guess_option)) system.guesses = read_vectors_for(session, guess_option, rows);
  if (settings.has(coordinates_option)) {
    Table table = read_for(session, coordinates_option, [&](const std::string& source) {
      return read_table(session.comm, source);
    });
    system.coordinates = std::move(table.values);
    system.dimensions = static_cast<int>(table.columns);
  }
  job.has_read(input.source);
  return system;
}

ExitCode run(Session& session) {
  const std::string null_space = session.settings.text(null_space_option);
  const SolveSettings settings{options::run_settings(session),
                               options::solver_settings(session.settings),
                               null_space == "auto"   ? NullSpace::automatic
                               : null_space == "none" ? NullSpace::none
                                                      : NullSpace::constant};
  Job job(session, "solve", RunLog::Kind::iterations,
          std::array{options::matrix, rhs_option, coordinates_option});
  const RunResult result = solve(read_system(session, job), settings, job);
  return job.end(result, {.shared = {as_dataset("/x", result)}});
}

}  // namespace

Command solve_command() {
  return {.name = "solve",
          .usage = "-matrix FILE | -problem NAME:N [OPTIONS]",
          .summary = "solve A x = b",
          .options =
              options::with_solver_and_job({options::matrix, options::problem, rhs_option,
                                            guess_option, null_space_option, coordinates_option}),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run};
}

}  // namespace diasolve

#include "solver/cli/commands/layout.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/cli/job/job.hpp"
#include "solver/options/options.hpp"
#include "solver/options/solver_options.hpp"
#include "solver/run/receivers.hpp"
#include "solver/run/solve.hpp"

namespace diasolve {
namespace {

const Option rhs_option{.name = "-rhs",
                        .fallback = "ones",
                        .help = "b, or several as columns; one stored with the matrix comes first",
                        .placeholder = "FILE|ones"};
const Option guess_option{.name = "-guess", .help = "the first x [zero]", .placeholder = "FILE"};

/// What only the result needs.
struct Presentation {
  Table coordinates;
  std::optional<Outputs> outputs;
};

LinearSystem read_equations(Session& session, int threads, Job& job, Presentation& presentation) {
  const Settings& settings = session.settings;
  Named<HeldRows> input = read_named_system(session, !settings.has(rhs_option), threads);
  LinearSystem system{session.comm, std::move(input.matrix), std::move(input.right_hand_sides)};
  const Share& rows = system.matrix.rows();
  const bool lacks_b =
      system.b.empty() && !settings.has(rhs_option) && settings.has(options::matrix);
  if (system.b.empty()) system.b = read_vectors_for(session, rhs_option, rows);
  if (input.guesses.size() == system.b.size()) system.guesses = std::move(input.guesses);
  if (settings.has(guess_option)) system.guesses = read_vectors_for(session, guess_option, rows);
  presentation = {read_coordinates(session, rows.total), read_outputs(session, rows.total)};
  tell_of_nodes(system, presentation.coordinates);
  job.has_read(input.source, lacks_b ? "b is all ones, since there is no -rhs" : "");
  return system;
}

/// /y, with a row for each load case.
void add_outputs(Document& document, MPI_Comm comm, const Outputs& outputs,
                 const RunResult& result) {
  const Receivers receivers(comm, outputs.matrix, result.rows);
  std::vector<double> values;
  for (const Vector& x : result.vectors) {
    for (const Index row : receivers.rows()) values.push_back(x.on_host()[row]);
  }
  document.wholes.push_back(
      {"/y", receivers.outputs(values, result.vectors.size()), outputs.matrix.rows.total});
  document.attributes.push_back({"/y", "columns", outputs.column_names()});
}

ExitCode run_solve(Session& session) {
  const SolveSettings settings = options::solve_settings(session.comm, session.settings);
  Job job(session, "solve", RunLog::Kind::iterations,
          std::array{options::matrix, rhs_option, options::coordinates, options::probe,
                     options::output_matrix});
  Presentation presentation;
  const RunResult result = solve(
      read_equations(session, settings.device.request.threads, job, presentation), settings, job);
  Document document{.shared = {as_dataset("/x", result)}};
  if (presentation.outputs) add_outputs(document, session.comm, *presentation.outputs, result);
  add_geometry(document, result, std::move(presentation.coordinates));
  return job.end(result, std::move(document));
}

}  // namespace

Command solve_command() {
  return {.name = "solve",
          .usage = "-matrix FILE | -problem NAME:N [OPTIONS]",
          .summary = "solve A x = b",
          .options = options::with_solver_and_job(
              {options::matrix, options::problem, rhs_option, guess_option, options::null_space,
               options::coordinates, options::probe, options::output_matrix}),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run_solve};
}

}  // namespace diasolve

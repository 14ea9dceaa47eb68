#include "solver/run/solve.hpp"

#include "solver/run/arrangement.hpp"
#include "solver/run/columns.hpp"
#include "solver/run/portrait.hpp"

namespace diasolve {
namespace {

/// What a result keeps of its summary, so that a resume can repeat it.
void exchange(StateArchive& archive, SolveSummary& summary) {
  archive.text("solver", summary.solver);
  archive.text("preconditioner", summary.preconditioner);
  archive.number("converged", summary.converged);
  archive.number("logged", summary.iterations);
  archive.number("fell_back", summary.fell_back);
}

/// The saved result's summary, if its x meets the tolerance that is asked for now.
std::optional<SolveSummary> already_solved(StateArchive& saved, Columns& columns, double rtol) {
  SolveSummary summary{.reason = std::string(name_of(Ending::converged)), .tolerance = rtol};
  exchange(saved, summary);
  if (!summary.converged) return {};
  const Outcome outcome = columns.check();
  summary.residual = outcome.residual;
  summary.resumed_from = summary.iterations;
  return outcome.converged() ? std::optional(summary) : std::nullopt;
}

}  // namespace

RunResult solve(LinearSystem system, const SolveSettings& settings, RunObserver& observer) {
  Stopwatch watch;
  check_guesses(system.guesses.size(), system.b.size());
  auto [order, reordered, hints, fingerprint, reordering_seconds] =
      arrange(system, settings, observer);
  RunResult result{.matrix = portrait_of(system.comm, system.matrix.view()),
                   .reordered = reordered,
                   .rows = system.matrix.rows()};
  const auto matrix = std::make_shared<System>(system.comm, std::move(system.matrix));
  const SavedState saved = observer.recall(fingerprint, result.rows);
  result.seconds.read = watch.lap() - reordering_seconds;

  if (settings.null_space == NullSpace::automatic) pin_idle_unknowns(*matrix, system.b);
  const Traits traits = matrix->traits();
  result.matrix.symmetric = traits.symmetric;
  LinearSolver solver(matrix, device_to_resume_on(settings.device, saved, result.rows),
                      settings.solver, std::move(hints));
  note_grid(result, settings.solver.grid, [&] { return solver.grid(); });
  tell_of_null_space(traits, solver.subspace(), settings.null_space, observer);
  solver.operators().fast().plan();
  Space& space = solver.operators().space();
  for (std::size_t i = 0; i < system.b.size(); ++i) {
    result.vectors.push_back(system.guesses.empty()
                                 ? space.zeros()
                                 : space.copy_of(system.guesses[i % system.guesses.size()]));
  }
  system.guesses.clear();
  Columns columns(solver, {system.b.begin(), system.b.end()}, result.vectors, order, observer);
  if (saved.archive) columns.resume(saved);
  prepare(solver, observer);
  if (saved.is_result)
    result.solve = already_solved(*saved.archive, columns, settings.solver.tolerances.rtol);
  result.was_done_already = result.solve.has_value();
  result.seconds.plan = watch.lap() + reordering_seconds;

  if (!result.was_done_already) {
    const Meter meter({&solver.operators()}, saved.device);
    const std::int64_t resumed_from = std::max<std::int64_t>(columns.logged(), 0);
    observer.begin(columns.logged(), meter);
    watch.lap();
    const Outcome outcome = columns.solve();
    result.seconds.solve = watch.lap();
    result.solve = columns.summarise(outcome);
    result.solve->resumed_from = resumed_from;
    result.device = meter.report();
  }
  for (Vector& x : result.vectors) order.to_user_order(x.on_host());
  result.state = [summary = *result.solve](StateArchive& archive) mutable {
    exchange(archive, summary);
  };
  return result;
}

}  // namespace diasolve

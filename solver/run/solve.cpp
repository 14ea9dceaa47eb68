#include "solver/run/solve.hpp"

#include <fmt/core.h>

#include "solver/choice/advice.hpp"
#include "solver/run/columns.hpp"
#include "solver/run/portrait.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

void check_shapes(const LinearSystem& system) {
  if (system.guesses.size() > 1 && system.guesses.size() != system.b.size()) {
    throw InputError(
        fmt::format("-guess holds {} vectors, for {} right-hand sides; give one, or one each",
                    system.guesses.size(), system.b.size()));
  }
  if (system.coordinates.empty()) return;
  const GlobalIndex nodes = std::ssize(system.coordinates) / system.dimensions;
  const GlobalIndex rows = system.matrix.rows.total;
  if (system.dimensions < 2 || system.dimensions > 3 || rows % nodes != 0 ||
      rows / nodes < system.dimensions) {
    throw InputError(fmt::format(
        "-coordinates is {} x {}, but needs a row of 2 or 3 for each node, with the {} unknowns "
        "shared evenly among the nodes and at least one to each direction",
        nodes, system.dimensions, rows));
  }
}

void renumber(LinearSystem& system, Hints& hints, const Reordering& order) {
  const GlobalIndex first = system.matrix.rows.first;
  for (VectorBlock* vectors : {&system.b, &system.guesses, &hints.rigid_body_modes}) {
    *vectors = order.apply(std::move(*vectors), first);
  }
  system.matrix = order.apply(std::move(system.matrix));
}

std::uint64_t fingerprint_of(const LinearSystem& system, NullSpace null_space) {
  std::uint64_t sum = diasolve::fingerprint_of(system.comm, system.matrix) +
                      (null_space == NullSpace::constant ? 1 : 0);
  for (std::size_t i = 0; i < system.b.size(); ++i) {
    sum += checksum_term(i, diasolve::fingerprint_of(system.comm, system.matrix.rows, system.b[i]));
  }
  return sum;
}

/// The system in the order, and on the ranks, that it is solved in.
struct Arrangement {
  Reordering order;
  bool reordered = false;
  Hints hints;
  std::uint64_t fingerprint = 0;
  double seconds_of_our_own = 0;  // that a reordering took which nobody asked for
};

Arrangement arrange(LinearSystem& system, const SolveSettings& settings, RunObserver& observer) {
  const MPI_Comm comm = system.comm;
  Arrangement found{.hints = {.finds_null_space = settings.null_space != NullSpace::none,
                              .solves = static_cast<double>(system.b.size())}};
  Hints& hints = found.hints;
  if (!system.coordinates.empty()) {
    hints.rigid_body_modes =
        rigid_body_modes(system.matrix.rows, system.coordinates, system.dimensions);
  }
  if (settings.ordering == Ordering::rcm) {
    found.order = rcm_order(comm, std::array{&std::as_const(system.matrix)}, settings, observer);
    found.reordered = true;
    renumber(system, hints, found.order);
    // Two systems may be alike once reordered, and yet differ in the order that files hold.
    found.fingerprint = fingerprint_of(system, settings.null_space) + found.order.fingerprint();
    return found;
  }
  found.fingerprint = fingerprint_of(system, settings.null_space);
  const Stopwatch watch;
  const bool left_to_us = !settings.solver.method && !settings.solver.preconditioner &&
                          !settings.solver.grid &&
                          !on_any_rank(comm, settings.device.device->info().simulated);
  if (!system.coordinates.empty()) {
    hints.block_size = static_cast<int>(system.matrix.rows.total * system.dimensions /
                                        std::ssize(system.coordinates));
  } else if (left_to_us) {
    hints.block_size = block_size_of(comm, system.matrix);
  }
  if (hints.block_size > 1) {
    found.order = in_whole_blocks(comm, system.matrix, hints.block_size, settings.partition);
  } else if (left_to_us && settings.ordering == Ordering::automatic) {
    found.order = order_that_pays(comm, system.matrix, settings);
    found.reordered = found.order.active();
  }
  renumber(system, hints, found.order);
  found.seconds_of_our_own = watch.seconds();
  return found;
}

void tell_of_null_space(const Traits& traits, const Subspace& subspace, NullSpace asked,
                        RunObserver& observer) {
  if (asked == NullSpace::constant && !traits.rows_sum_to_zero) {
    throw InputError(
        "-nullspace constant: some row of the matrix does not sum to zero, so a constant "
        "is not in its null space; leave the option out");
  }
  if (asked != NullSpace::automatic || subspace.floating_parts() == 0) return;
  observer.notice(
      fmt::format("the matrix is singular, since the rows of {} connected part{} sum to zero; x is "
                  "given a mean of zero there",
                  subspace.floating_parts(), subspace.floating_parts() == 1 ? "" : "s"));
}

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

SolveSummary summarise(const Outcome& outcome, LinearSolver& solver, const Columns& columns,
                       std::size_t count) {
  SolveSummary summary = describe(solver);
  summary.converged = outcome.converged();
  summary.reason = name_of(outcome.ending);
  summary.iterations = outcome.iterations;
  summary.residual = outcome.residual;
  summary.fell_back = solver.operators().fell_back();
  if (outcome.converged() || outcome.ending == Ending::stopped) return summary;
  if (count > 1)
    summary.advice = fmt::format("right-hand side {} of {}, ", columns.current() + 1, count);
  summary.advice += explain(outcome, solver);
  return summary;
}

}  // namespace

RunResult solve(LinearSystem system, const SolveSettings& settings, RunObserver& observer) {
  Stopwatch watch;
  check_shapes(system);
  auto [order, reordered, hints, fingerprint, reordering_seconds] =
      arrange(system, settings, observer);
  RunResult result{.matrix = portrait_of(system.comm, system.matrix),
                   .reordered = reordered,
                   .rows = system.matrix.rows};
  const auto matrix = std::make_shared<System>(system.comm, std::move(system.matrix));
  const SavedState saved = observer.recall(fingerprint, result.rows);
  note_grid(result, *matrix, settings.solver.grid);
  result.seconds.read = watch.lap() - reordering_seconds;

  const Traits traits = matrix->traits();
  result.matrix.symmetric = traits.symmetric;
  LinearSolver solver(matrix, device_to_resume_on(settings.device, saved, result.rows),
                      settings.solver, std::move(hints));
  tell_of_null_space(traits, solver.subspace(), settings.null_space, observer);
  solver.operators().fast().plan();
  Space& space = solver.operators().space();
  for (std::size_t i = 0; i < system.b.size(); ++i) {
    result.vectors.push_back(system.guesses.empty()
                                 ? space.zeros()
                                 : space.copy_of(system.guesses[i % system.guesses.size()]));
  }
  system.guesses.clear();
  Columns columns(solver, system.b, result.vectors, order, observer);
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
    result.solve = summarise(outcome, solver, columns, system.b.size());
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

#include "solver/run/kept_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "solver/run/arrangement.hpp"
#include "solver/run/portrait.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

namespace diasolve {

void require_rows(MPI_Comm comm, const std::string& name, GlobalIndex own_rows, const Share& rows) {
  agree(comm, [&] {
    if (own_rows == rows.size()) return;
    throw InputError(fmt::format(
        "{} has {} rows{}, but the system has {}; give one that belongs to this system", name,
        own_rows, size_of(comm) > 1 ? fmt::format(" on rank {}", rank_in(comm)) : "", rows.size()));
  });
}

KeptSolver::KeptSolver(LinearSystem system, SolveSettings settings, double solves,
                       RunObserver& observer)
    : given_(std::move(system)),
      rows_(given_.matrix.rows()),
      settings_(std::move(settings)),
      solves_(solves) {
  set_up(std::move(given_.matrix), observer);
}

void KeptSolver::set_up(HeldRows matrix, RunObserver& observer) {
  const Stopwatch watch;
  solver_.reset();
  matrix_.reset();
  given_.matrix = std::move(matrix);
  Arrangement arranged = arrange(given_, settings_, observer);
  arranged.hints.solves = solves_;
  order_ = std::move(arranged.order);
  facts_ = {.matrix = portrait_of(given_.comm, given_.matrix.view()),
            .reordered = arranged.reordered};
  matrix_ = std::make_shared<System>(given_.comm, std::move(given_.matrix));
  pin();
  const Traits traits = matrix_->traits();
  solver_.emplace(matrix_, settings_.device, settings_.solver, std::move(arranged.hints));
  note_grid(facts_, settings_.solver.grid, [&] { return solver_->grid(); });
  finish_set_up(traits, observer);
  facts_.seconds.plan = watch.seconds();
}

void KeptSolver::pin() {
  idle_.reset();
  if (settings_.null_space == NullSpace::automatic) idle_ = pin_idle_unknowns(*matrix_, {});
}

/// The pinned system can give any b in the idle rows, and the caller's cannot.
void KeptSolver::count_idle_rows(const VectorViews& b, const Tolerances& tolerances,
                                 SolveSummary& summary) const {
  if (!idle_ || !summary.converged) return;
  const double solved = summary.residual;
  for (const std::span<const double> rows : b) {
    const double missed = weighted_norm(given_.comm, rows, *idle_);
    if (missed == 0) continue;
    const double size = weighted_norm(given_.comm, rows, {});
    const double residual = std::hypot(solved, missed / size);
    summary.residual = std::max(summary.residual, residual);
    if (residual <= std::max(tolerances.rtol, tolerances.atol / size)) continue;
    summary.converged = false;
    summary.reason = name_of(Ending::no_solution);
    summary.advice = "b is not zero in a row where the matrix is empty; set it to zero there";
  }
}

/// `traits` are those from before the solver balanced the matrix.
void KeptSolver::finish_set_up(const Traits& traits, RunObserver& observer) {
  facts_.matrix.symmetric = traits.symmetric;
  tell_of_null_space(traits, solver_->subspace(), settings_.null_space, observer);
  prepare(*solver_, observer);
  ready_ = true;
}

void KeptSolver::update(RowBlock matrix, RunObserver& observer) {
  require_rows(given_.comm, "the new matrix", matrix.rows.size(), rows_);
  const Stopwatch watch;
  if (!std::exchange(ready_, false))
    return set_up(hold(given_.comm, std::exchange(matrix, {})), observer);
  if (!(order_.active() ? take_values(order_.apply(matrix)) : take_values(matrix))) {
    observer.notice(
        "the new matrix has entries outside the earlier pattern, so it was planned anew");
    return set_up(hold(given_.comm, std::exchange(matrix, {})), observer);
  }
  pin();
  const Traits traits = matrix_->traits();
  solver_->follow_new_values();
  finish_set_up(traits, observer);
  facts_.seconds.plan += watch.seconds();
}

/// Returns whether every nonzero, on every rank, had its place.
bool KeptSolver::take_values(const RowBlock& matrix) {
  const RowsView& view = matrix_->view();
  const GlobalIndex* const columns = matrix.column_indices.data();
  auto left = std::ssize(matrix.values) - std::ranges::count(matrix.values, 0.0);
  matrix_->change_values([&](Index row, Index local, double) {
    const GlobalIndex column = local < view.own.columns ? view.columns.first + local
                                                        : view.ghosts[local - view.own.columns];
    const GlobalIndex* const end = columns + matrix.row_starts[row + 1];
    const GlobalIndex* const found =
        std::lower_bound(columns + matrix.row_starts[row], end, column);
    const double value = found != end && *found == column ? matrix.values[found - columns] : 0;
    left -= value != 0 ? 1 : 0;
    return value;
  });
  return !on_any_rank(given_.comm, left > 0);
}

LinearSolver& KeptSolver::solver() {
  if (!ready_)
    throw InputError("the solver's last update failed; update it again, or make another");
  return *solver_;
}

VectorViews KeptSolver::in_solver_order(const VectorViews& vectors, VectorBlock& moved) const {
  if (!order_.active()) return vectors;
  for (const std::span<const double> rows : vectors) moved.emplace_back(rows.begin(), rows.end());
  moved = order_.apply(std::move(moved), rows_.first);
  return {moved.begin(), moved.end()};
}

Vector KeptSolver::in_callers_rows(Vector vector) {
  // Only a reordering, which all ranks know of, calls for the others.
  const auto held = std::make_shared<std::vector<double>>();
  if (order_.active()) {
    order_.to_user_order(vector.on_host());
    *held = reshare(given_.comm, vector.on_host(), matrix_->rows(), rows_);
  } else if (vector.device_rows()) {
    const std::span<const double> rows = std::as_const(vector).on_host();
    held->assign(rows.begin(), rows.end());
  } else {
    return vector;
  }
  return Vector(*held, held);
}

RunResult KeptSolver::solve(const VectorViews& b, const VectorViews& guesses,
                            const Tolerances& tolerances, RunObserver& observer) {
  const Stopwatch watch;
  check_guesses(guesses.size(), b.size());
  solver().set_tolerances(tolerances);
  Operators& operators = solver_->operators();
  RunResult result{.matrix = facts_.matrix,
                   .reordered = facts_.reordered,
                   .seconds = std::exchange(facts_.seconds, {}),
                   .grid = facts_.grid,
                   .grid_was_given = facts_.grid_was_given,
                   .rows = rows_};
  VectorBlock moved_b;
  VectorBlock moved_guesses;
  const VectorViews starts = in_solver_order(guesses, moved_guesses);
  for (std::size_t i = 0; i < b.size(); ++i) {
    result.vectors.push_back(starts.empty() ? operators.space().zeros()
                                            : operators.space().copy_of(starts[i % starts.size()]));
  }
  const VectorViews loads = in_solver_order(b, moved_b);
  Columns columns(*solver_, loads, result.vectors, order_, observer);
  const Meter meter({&operators}, {});
  observer.begin(-1, meter);
  result.solve = columns.summarise(columns.solve());
  count_idle_rows(loads, tolerances, *result.solve);
  for (Vector& x : result.vectors) x = in_callers_rows(std::move(x));
  result.device = meter.report();
  operators.restart_totals();
  result.seconds.solve = watch.seconds();
  return result;
}

void KeptSolver::settle(RunObserver& observer) {
  Space& space = solver().operators().space();
  Vector x = space.zeros();
  GlobalIndex row = matrix_->rows().first;
  for (double& value : x.on_host()) value = std::ldexp(static_cast<double>(scramble(++row)), -64);
  // A b that some x gives has a solution, even if the matrix is singular.
  Vector b = space.zeros();
  solver_->multiply(x, b);
  // Multigrid is chosen on its merits, and the others only until a solve shows what they are worth.
  const std::string first = solver_->rung_solver().preconditioner_name();
  if (solver_->situation().is_left_to_us() && first != diamg_name && first != PCHYPRE &&
      first != PCGAMG) {
    const Vector given = in_callers_rows(space.copy_of(b));
    solve({given.on_host()}, {}, tolerances(), observer);
  }
  solver_->precondition(b, x, false);
}

void KeptSolver::precondition(std::span<const double> r, std::span<double> z, bool transposed) {
  VectorBlock moved;
  Vector result = solver().operators().space().zeros();
  solver_->precondition(read_only(in_solver_order({r}, moved).front()), result, transposed);
  std::ranges::copy(in_callers_rows(std::move(result)).on_host(), z.begin());
}

}  // namespace diasolve

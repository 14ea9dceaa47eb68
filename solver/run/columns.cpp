#include "solver/run/columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "solver/choice/advice.hpp"

namespace diasolve {

void Columns::resume(const SavedState& saved) {
  just_resumed_ = true;
  if (!saved.is_result) {
    saved_ = &saved_view_.around(*saved.archive);
    exchange(*saved_);
    return solver_.exchange(*saved_);
  }
  saved.archive->number("logged", logged_);
  for (std::size_t i = 0; i < x_.size(); ++i) {
    saved.read_solution(i, x_[i].on_host());
    order_.to_solver_order(x_[i].on_host());
  }
}

Outcome Columns::solve() {
  for (; column_ < b_.size(); ++column_) {
    Outcome outcome = solver_.solve(read_only(b_[column_]), x_[column_], *this,
                                    {.saved = std::exchange(saved_, nullptr)});
    outcome.iterations = logged_;
    if (!outcome.converged()) return outcome;
    worst_residual_ = std::max(worst_residual_, outcome.residual);
  }
  return {Ending::converged, logged_, worst_residual_};
}

Outcome Columns::check() {
  double worst = 0;
  for (std::size_t i = 0; i < b_.size(); ++i) {
    const Outcome outcome = solver_.check(read_only(b_[i]), x_[i]);
    if (!outcome.converged()) return outcome;
    worst = std::max(worst, outcome.residual);
  }
  return {Ending::converged, logged_, worst};
}

SolveSummary Columns::summarise(const Outcome& outcome) const {
  SolveSummary summary = describe(solver_);
  summary.converged = outcome.converged();
  summary.reason = name_of(outcome.ending);
  summary.iterations = outcome.iterations;
  summary.residual = outcome.residual;
  summary.fell_back = solver_.operators().fell_back();
  if (outcome.converged() || outcome.ending == Ending::stopped) return summary;
  if (b_.size() > 1)
    summary.advice = fmt::format("right-hand side {} of {}, ", column_ + 1, b_.size());
  summary.advice += explain(outcome, solver_);
  return summary;
}

void Columns::iterated(const Iteration& iteration) {
  // Only the run's first start has a row; the others begin where the last row left off.
  if (iteration.number == 0 && logged_ >= 0) return;
  LogEntry entry{iteration};
  entry.iteration.number = ++logged_;
  if (std::exchange(just_resumed_, false)) entry.iteration.event = Event::resume;
  observer_.record(entry);
}

bool Columns::pause(const OfferState& offer, bool last) {
  return pause_in_user_order(
      observer_, order_,
      [&](StateArchive& archive) {
        exchange(archive);
        offer(archive);
      },
      last);
}

void Columns::exchange(StateArchive& archive) {
  archive.number("logged", logged_);
  archive.number("column", column_);
  archive.scalar("worst_residual", worst_residual_);
  for (std::size_t i = 0; i < x_.size(); ++i) {
    if (i != column_) diasolve::exchange(archive, "column_" + std::to_string(i), x_[i]);
  }
}

}  // namespace diasolve

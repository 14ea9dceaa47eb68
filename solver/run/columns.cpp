#include "solver/run/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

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
  const Outcome outcome = solve_the_rest();
  const Tolerances& asked = solver_.tolerances();
  if (!outcome.converged() || (loosest_.rtol <= asked.rtol && loosest_.atol <= asked.atol))
    return outcome;
  // Some were finished before a resume that asks for more.
  column_ = 0;
  group_ = {};
  loosest_ = {0, 0};
  worst_residual_ = 0;
  return solve_the_rest();
}

Outcome Columns::solve_the_rest() {
  for (; column_ < std::ssize(b_); ++column_) {
    if (const std::optional<Outcome> ended = step_together()) return *ended;
    const Outcome outcome = solver_.solve(
        read_only(b_[column_]), x_[column_], *this,
        {.saved = std::exchange(saved_, nullptr),
         .iterations = column_ < group_.last ? joint_iterations_[column_ - group_.first] : 0});
    if (!outcome.converged()) return outcome;
    worst_residual_ = std::max(worst_residual_, outcome.residual);
    loosest_ = {std::max(loosest_.rtol, solver_.tolerances().rtol),
                std::max(loosest_.atol, solver_.tolerances().atol)};
  }
  return {Ending::converged, logged_, worst_residual_};
}

std::optional<Outcome> Columns::step_together() {
  if (stepping_together_) {
    stepping_together_ = solver_.can_step_together();  // under the options of this resume
  } else if (!saved_ && column_ >= group_.last) {
    const Index count = std::min(panel_width, static_cast<Index>(b_.size()) - column_);
    stepping_together_ = solver_.should_step_together(count, column_ == 0);
    group_ = {column_, column_ + (stepping_together_ ? count : 0)};
    joint_iterations_ = {};
  }
  if (!stepping_together_) return {};
  const std::optional<Ending> ending =
      solver_.step_together({std::span(b_).subspan(column_, group_.size()),
                             std::span(x_).subspan(column_, group_.size()), group_iterations()},
                            *this, std::exchange(saved_, nullptr));
  stepping_together_ = false;
  for (Index k = column_; ending && k < group_.last; ++k) {
    const Outcome outcome = solver_.check(read_only(b_[k]), x_[k]);
    if (outcome.converged() && ending != Ending::stopped) continue;
    column_ = k;
    return Outcome{*ending, joint_iterations_[k - group_.first], outcome.residual};
  }
  return {};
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
  summary.iterations = logged_;
  summary.residual = outcome.residual;
  summary.fell_back = solver_.operators().fell_back();
  if (outcome.converged() || outcome.ending == Ending::stopped) return summary;
  if (b_.size() > 1)
    summary.advice = fmt::format("right-hand side {} of {}, ", column_ + 1, b_.size());
  summary.advice += explain(outcome, solver_);
  if (column_ + 1 < std::ssize(b_)) summary.advice += ". The later right-hand sides are unfinished";
  return summary;
}

void Columns::iterated(const Iteration& iteration) {
  // Only the run's first start has a row; the others begin where the last row left off.
  if (iteration.number == 0 && logged_ >= 0) return;
  LogEntry entry{.iteration = iteration, .right_hand_side = column_ + iteration.column + 1};
  entry.iteration.number = ++logged_;
  if (std::exchange(just_resumed_, false)) entry.iteration.event = Event::resume;
  observer_.record(entry);
}

bool Columns::pause(const OfferState& offer, bool last) {
  return pause_in_user_order(
      observer_, order_,
      [&](StateArchive& archive) {
        offer(archive);  // first, since joint steps bring every x up to date there
        exchange(archive);
      },
      last);
}

void Columns::exchange(StateArchive& archive) {
  archive.number("logged", logged_);
  archive.number("column", column_);
  archive.scalar("worst_residual", worst_residual_);
  for (Index i = 0; i < std::ssize(x_); ++i) {
    if (i != column_) diasolve::exchange(archive, "column_" + std::to_string(i), x_[i]);
  }
  if (archive.holds("loosest_rtol")) {
    archive.scalar("loosest_rtol", loosest_.rtol);
    archive.scalar("loosest_atol", loosest_.atol);
  } else if (column_ > 0) {
    loosest_.rtol = std::numeric_limits<double>::max();  // format 1 need not say
  }
  if (archive.loading() ? !archive.holds("group_first") : column_ >= group_.last) return;
  archive.number("group_first", group_.first);
  archive.number("group_last", group_.last);
  archive.number("stepping_together", stepping_together_);
  for (Index i = 0; i < group_.size(); ++i)
    archive.number("joint_iterations_" + std::to_string(i), joint_iterations_.at(i));
}

}  // namespace diasolve

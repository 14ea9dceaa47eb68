#include "solver/run/run.hpp"

#include <algorithm>

#include "solver/choice/linear_solver.hpp"

namespace diasolve {

Meter::Meter(std::vector<Operators*> operators, const std::optional<DeviceReport>& earlier)
    : operators_(std::move(operators)) {
  if (earlier && earlier->device == main().report().device) earlier_ = earlier->totals;
}

MultiplyTotals Meter::totals() const {
  MultiplyTotals sum = earlier_;
  for (const Operators* counted : operators_) sum += counted->totals();
  return sum;
}

DeviceReport Meter::report() const {
  DeviceReport report = main().report();
  report.totals = totals();
  return report;
}

bool Meter::fell_back() const { return std::ranges::any_of(operators_, &Operators::fell_back); }

DeviceChoice device_to_resume_on(DeviceChoice choice, const SavedState& saved, const Share& rows) {
  const std::optional<DeviceReport>& earlier = saved.device;
  // Only the host's choice can rest on timing; any other will be made again the same way.
  if (earlier && !earlier->simulated && earlier->device == choice.device->info().name &&
      earlier->rows == rows.size() && choice.request.kernel == "auto" && choice.request.tune) {
    choice.request.kernel = earlier->plan.kernel;
    choice.request.tune = false;
  }
  return choice;
}

void note_grid(RunResult& result, const std::optional<GridSides>& given,
               const std::function<std::optional<Lattice>()>& find) {
  result.grid = given;
  result.grid_was_given = given.has_value();
  if (given || result.reordered) return;
  const std::optional<Lattice> found = find();
  if (found && std::ranges::count(found->sides, 1) < 2) result.grid = found->sides;
}

void prepare(LinearSolver& solver, RunObserver& observer) {
  solver.operators().fast().plan();
  RungSolver& rung = solver.rung_solver();
  rung.set_up();
  if (observer.has_unread_options()) rung.try_preconditioner();
  observer.prepared(rung.method_name() + " with " + rung.preconditioner_name());
}

SolveSummary describe(LinearSolver& solver) {
  const Situation& situation = solver.situation();
  return {.solver = solver.rung_solver().method_name(),
          .preconditioner = solver.rung_solver().preconditioner_name(),
          .choice = situation.method ? "" : solver.choice(),
          .grid = situation.grid ? grid_name(situation.grid->sides) : "",
          .tolerance = solver.tolerances().rtol};
}

}  // namespace diasolve

#include "solver/time/step_solver.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace diasolve {
namespace {

// A coupling below this share of its row leaves the two sides to go their own ways.
constexpr double weak_link = 1e-4;
// Of a row's terms, the share that rounding leaves in its residual.
constexpr double rounding = 2 * std::numeric_limits<double>::epsilon();

/// Has an entry wherever one of `terms` has. Those off the diagonal measure each term's couplings
/// by its own row, since a short step makes all of K's look weak beside M.
std::shared_ptr<System> union_of(const System& model, std::initializer_list<const System*> terms) {
  RowBlock block{.rows = model.rows(), .columns = model.rows().total};
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (Index row = 0; row < block.rows.size(); ++row) {
    entries.assign(1, {block.rows.first + row, 1});
    for (const System* term : terms) {
      if (!term) continue;
      double scale = std::numeric_limits<double>::min();
      term->view().for_each_in_row(
          row, [&](GlobalIndex, double value) { scale = std::max(scale, std::abs(value)); });
      term->view().for_each_in_row(row, [&](GlobalIndex column, double value) {
        entries.emplace_back(column, std::abs(value) / scale);
      });
    }
    std::ranges::sort(entries, std::greater());
    const auto same_column = [](const auto& a, const auto& b) { return a.first == b.first; };
    entries.erase(std::unique(entries.begin(), entries.end(), same_column), entries.end());
    block.append_row(entries);
  }
  HeldRows held = hold(model.comm(), block);
  held.use_threads(model.view().threads);
  return std::make_shared<System>(model.comm(), std::move(held));
}

}  // namespace

StepSolver::StepSolver(const TimeSystem& system, bool with_stiffness, DeviceChoice device,
                       SolverSettings settings, double solves, SolveObserver& observer)
    : system_(system),
      device_(std::move(device)),
      settings_(std::move(settings)),
      solves_(solves),
      observer_(observer),
      matrix_(union_of(*system.stiffness, {with_stiffness ? system.stiffness.get() : nullptr,
                                           system.mass.get(), system.damping.get()})) {
  if (parts_.emplace(*matrix_, weak_link).count() == 1) parts_.reset();
}

void StepSolver::set_weights(const Weights& weights,
                             const std::optional<std::vector<double>>& extra_diagonal) {
  if (solver_ && weights == weights_) return;
  weights_ = weights;
  // Always afresh, so that the values do not depend on the weights before.
  matrix_->change_values([&](Index row, Index column, double) {
    return column != row
               ? 0
               : (system_.mass ? 0 : weights.mass) + (extra_diagonal ? (*extra_diagonal)[row] : 0);
  });
  if (weights.stiffness != 0) matrix_->add(weights.stiffness, *system_.stiffness);
  if (system_.damping) matrix_->add(weights.damping, *system_.damping);
  if (system_.mass) matrix_->add(weights.mass, *system_.mass);
  row_scales_ = matrix_->view().largest_entries();
  if (solver_) {
    solver_->follow_new_values();
  } else {
    Space& space =
        solver_.emplace(matrix_, device_, settings_, Hints{.solves = solves_}).operators().space();
    histories_.emplace_back(space);
    histories_.emplace_back(space);
    right_side_ = space.zeros();
    unknown_ = space.zeros();
  }
  solver_->operators().fast().plan();
}

bool StepSolver::solve_apart(const Vector& b, Vector& x) {
  latest_ = solver_->solve(b, x, observer_, {});
  return latest_.converged();
}

StepEnding StepSolver::solve(double time, const Vector& b, Vector& x, int sequence) {
  Space& space = solver_->operators().space();
  const double whole = space.norm(b);
  if (!within_range(whole)) return StepEnding::overflowed;
  // A state that has decayed to the edge of double precision has reached zero.
  if (whole < 1e-280 * std::max(1.0, matrix_->traits().largest_scale)) {
    space.combine(x);
    latest_ = {Ending::converged};
    if (sequence != no_sequence) histories_[sequence].add(time, x);
    return StepEnding::taken;
  }
  const bool from_zero = space.largest(x) == 0;
  if (!from_zero) solver_->multiply(x, right_side_);
  space.combine(right_side_, 1 * b, (from_zero ? 0 : -1) * right_side_);
  double size = space.norm(right_side_);
  space.combine(unknown_, 1 * x);
  if (sequence != no_sequence) histories_[sequence].extrapolate(time, unknown_);
  // Over a step that is long for the fastest modes, x itself is less than its change.
  if (size > whole) {
    space.combine(right_side_, 1 * b);
    space.combine(x);
    size = whole;
  }
  space.combine(unknown_, 1 * unknown_, -1 * x);

  latest_ = solver_->solve(right_side_, unknown_, observer_, tolerances_for(x));
  latest_.residual *= size / whole;
  iterations_ += latest_.iterations;
  if (!latest_.converged()) return StepEnding::solve_failed;
  space.combine(x, 1 * x, 1 * unknown_);
  if (sequence != no_sequence) histories_[sequence].add(time, x);
  return StepEnding::taken;
}

/// A change is wanted down to the rounding of the state that it starts from. Each part of the
/// system is held to its own change, so that a large one cannot freeze a small one.
LinearSolver::Extras StepSolver::tolerances_for(const Vector& start) {
  const std::span<const double> state = start.on_host();
  if (!parts_) return {.least_atol = rounding * weighted_norm(matrix_->comm(), state, row_scales_)};
  const std::span<double> change = right_side_.on_host();
  // Sums of sizes, since squares of the smallest parts would underflow.
  const std::vector<double> sizes = parts_->sums([&](Index row) { return std::abs(change[row]); });
  const std::vector<double> noise =
      parts_->sums([&](Index row) { return rounding * row_scales_[row] * std::abs(state[row]); });
  std::vector<double> weights(change.size());
  for (Index row = 0; row < std::ssize(weights); ++row) {
    const Index part = parts_->of(row);
    if (sizes[part] <= noise[part]) change[row] = unknown_.on_host()[row] = 0;
    const double size =
        std::max(sizes[part], noise[part] / std::max(settings_.tolerances.rtol, rounding));
    weights[row] = size > 1e-290 ? 1 / size : 0;
  }
  return {.part_weights = std::move(weights)};
}

void StepSolver::exchange(StateArchive& archive) {
  solver_->exchange(archive);
  histories_[0].exchange(archive, "guess");
  histories_[1].exchange(archive, "stage_guess");
  archive.number("iterations", iterations_);
}

}  // namespace diasolve

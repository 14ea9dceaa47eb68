// LinearSolver's joint steps, for several right-hand sides.

#include <algorithm>
#include <limits>

#include "solver/choice/posing.hpp"
#include "solver/krylov/joint_cg.hpp"
#include "solver/krylov/recurrence.hpp"

namespace diasolve {
namespace {

/// Jacobi's or none, which is all that the joint loop can apply.
std::vector<double> joint_factors(const System& system, bool jacobi) {
  if (!jacobi) return std::vector(system.rows().size(), 1.0);
  std::vector<double> factors = system.view().diagonal();
  for (double& factor : factors) factor = 1 / factor;
  return factors;
}

}  // namespace

bool LinearSolver::can_step_together() {
  return !settings_.in_turn && situation_.traits.suits_cg() &&
         rung_solver().is_unwatched_scaled_cg() && PanelOperator::is_possible(operators());
}

bool LinearSolver::should_step_together(Index columns, bool first) {
  // A solver on trial is judged by one column alone.
  return columns > 1 && !(first && ladder_[rung_].budget > 0) && can_step_together() &&
         PanelOperator::pays(operators(), columns, PanelOperator::Use::cg);
}

LinearSolver::Posed LinearSolver::pose_for(JointCg& cg, std::span<const double> b, Vector& x,
                                           bool resumes) {
  Space& space = operators().space();
  const Vector given = read_only(b);
  Posing posing(*this, given, x, 0);
  const bool ordinary = posing.factor == 1 && posing.has_solution();
  const double b_norm = posing.criterion->b_norm();
  Vector residual = space.zeros();
  ResidualSize start;
  if (!resumes) {
    Equations equations = posing.equations();
    SolveObserver nobody;
    Monitor monitor(equations, {}, nobody, nullptr);
    start = monitor.start(space.largest(x) == 0, residual);
    monitor.clean(residual);
    if (!ordinary) space.combine(residual);
  }
  const double divergence = rung_solver().divergence() * std::max(start.norm, b_norm);
  cg.add_column(x.on_host(), residual.on_host(),
                {.target = std::max(posing.criterion->tolerance(), recurrence_floor * b_norm),
                 .divergence = std::min(std::numeric_limits<double>::max(), divergence)});
  return {ordinary, b_norm > 0 ? b_norm : 1, start.relative};
}

std::optional<Ending> LinearSolver::step_together(const JointSolve& joint, SolveObserver& observer,
                                                  StateArchive* saved) {
  std::string signature = "diacg joint " + rung_solver().preconditioner_name();
  JointCg cg(operators(), joint_factors(*system_, rung_solver().preconditioner_name() == PCJACOBI),
             situation_.traits.diagonal_sign);
  if (saved) diasolve::exchange(*saved, "x", joint.x.front());
  std::string earlier;
  if (saved) saved->text("method", earlier);
  weights_.by_part.reset();
  std::vector<Posed> posed;
  for (std::size_t k = 0; k < joint.b.size(); ++k)
    posed.push_back(pose_for(cg, joint.b[k], joint.x[k], earlier == signature));
  const auto hand_back_x = [&] {
    for (Index k = 0; k < cg.columns(); ++k) {
      if (!posed[k].ordinary) continue;
      cg.copy_x(k, joint.x[k].on_host());
      multiply_rows(joint.x[k].on_host(), balance_.columns);
    }
  };

  if (VectorBlock room; earlier == signature) {
    cg.exchange(*saved, room);
  } else {
    if (saved) observer.notice(std::string(new_direction_notice));
    cg.start();
    observer.iterated({.residual = posed.front().first_residual});
  }
  const std::int64_t budget = ladder_[rung_].budget;
  std::optional<Ending> ending;
  for (std::int64_t steps = std::ranges::max(joint.iterations); cg.live_columns() > 0; ++steps) {
    if (budget > 0 && steps > 3 * budget) break;
    VectorBlock room;
    const auto offer = [&](StateArchive& archive) {
      hand_back_x();
      exchange(archive);
      archive.number("iteration", joint.iterations.front());
      archive.text("method", signature);
      diasolve::exchange(archive, "x", joint.x.front());
      cg.exchange(archive, room);
    };
    if (steps >= tolerances().max_iterations) ending = Ending::iteration_limit;
    if (observer.pause(offer, ending.has_value())) ending = Ending::stopped;
    if (ending) break;
    std::array<bool, panel_width> was_live{};
    for (Index k = 0; k < cg.columns(); ++k) was_live[k] = cg.is_live(k);
    cg.step();
    for (Index k = 0; k < cg.columns(); ++k) {
      if (!was_live[k]) continue;
      // A column that has broken down is back at x = 0.
      observer.iterated({.number = ++joint.iterations[k],
                         .residual = cg.has_broken_down(k) ? 1 : cg.residual(k) / posed[k].b_norm,
                         .preconditioned = weights_.users_units.has_value(),
                         .column = k});
    }
  }
  hand_back_x();
  return ending;
}

}  // namespace diasolve

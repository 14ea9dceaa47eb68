#include "solver/krylov/refinement.hpp"

#include <algorithm>
#include <cmath>

#include "devices/account/account.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

// The most that one pass can be trusted to gain.
constexpr double float32_reduction = 1e-4;
constexpr double float64_reduction = 1e-14;

std::optional<Ending> converged_if(bool passes) {
  return passes ? std::optional(Ending::converged) : std::nullopt;
}

}  // namespace

Outcome Refinement::solve(InnerSolver& inner, Monitor& monitor, bool x_is_zero,
                          const StateArchive* saved) {
  if (saved) {
    monitor.notice(inner.name() +
                   " cannot save its search directions, so it goes on from the checkpoint's x");
  }
  inner_ = &inner;
  monitor_ = &monitor;
  in_pass_ = checkpoint_owed_ = false;
  Equations& equations = monitor.equations();
  const auto offer_x = [&](StateArchive& archive) { offer(archive, equations.x); };
  truth_ = monitor.start(x_is_zero, r_);
  monitor.improved(truth_);
  monitor.judge(truth_.norm, converged_if(truth_.passes()));
  for (int stalls = 0; monitor.goes_on(offer_x, std::exchange(checkpoint_owed_, false));) {
    const Ending ending = pass(stalls);
    std::optional<Ending> proposed = converged_if(truth_.passes());
    const bool improved = monitor.improved(truth_) && ending != Ending::indefinite_matrix;
    stalls = improved ? 0 : stalls + 1;
    if (ending == Ending::stopped || ending == Ending::too_slow ||
        ending == Ending::preconditioner_failed) {
      proposed = proposed.value_or(ending);
    } else if (!proposed && !improved && ending != Ending::iteration_limit) {
      proposed = after_a_poor_pass(ending);
    }
    monitor.judge(truth_.norm, proposed);
    monitor.note(equations.fast->single_precision() ? Event::correction : Event::restart);
    if (monitor.ending() && monitor.falls_back()) monitor.forget_stalls(), stalls = 0;
  }
  return {*monitor.ending(), monitor.iteration(), truth_.relative, truth_.firm_excess};
}

std::optional<Ending> Refinement::after_a_poor_pass(Ending ending) {
  const Equations& equations = monitor_->equations();
  if (!is_breakdown(ending) && !monitor_->stalls_too_often(truth_)) return {};
  if (!equations.fast->single_precision() && monitor_->at_rounding_level(truth_)) {
    return Monitor::at_the_floor(truth_);
  }
  return is_breakdown(ending) ? ending : Ending::stagnated;
}

/// One inner solve. Its correction is kept only if it does no harm, or the user is to have it.
Ending Refinement::pass(int stalls) {
  Monitor& monitor = *monitor_;
  Equations& equations = monitor.equations();
  // After a stall the inner norm was too hopeful, so ask for more.
  const double margin = monitor.iteration() == 0 ? 1 : 0.5 * std::pow(1e-2, stalls);
  reduction_ = std::max(
      monitor.trusts_recurrence() ? 0 : margin * equations.criterion.reduction_needed(truth_),
      equations.fast->single_precision() || inner_->is_rough() ? float32_reduction
                                                               : float64_reduction);
  // A referee may want more iterations of a solve that has passed.
  if (truth_.passes()) reduction_ = std::min(reduction_, 0.5);
  pass_start_ = monitor.iteration();
  monitor.clean(r_);
  in_pass_ = true;
  profiler.take_library_flops();
  Ending ending =
      inner_->solve(r_, d_, monitor.limits().iterations - pass_start_,
                    [this](std::int64_t number, double norm) { return watch(number, norm); });
  in_pass_ = false;
  equations.space.account().library_work(profiler.take_library_flops());
  const bool interrupted = monitor.ending().has_value();
  ending = monitor.ending().value_or(ending);
  // A direct solve makes no convergence test, but is an iteration.
  if (monitor.iteration() == pass_start_ && !is_breakdown(ending)) monitor.count_iteration();

  equations.space.combine(trial_, 1 * equations.x, 1 * d_);
  const ResidualSize truth = monitor.measure(trial_, r_);
  // CG lowers the error even while the residual rises.
  const bool cut_short =
      ending == Ending::iteration_limit || (interrupted && !is_breakdown(ending));
  if (truth.excess < truth_.excess || (cut_short && std::isfinite(truth.norm))) {
    equations.space.combine(equations.x, 1 * trial_);
    truth_ = truth;
  } else {
    monitor.measure(equations.x, r_);
  }
  return ending;
}

std::optional<Ending> Refinement::watch(std::int64_t iteration, double norm) {
  Monitor& monitor = *monitor_;
  monitor.equations().space.account().library_work(profiler.take_library_flops());
  if (iteration == 0) first_norm_ = norm;
  const bool done = norm <= reduction_ * first_norm_;
  // GMRES tests one iteration twice when it restarts.
  if (pass_start_ + iteration <= monitor.iteration()) return converged_if(done);
  monitor.count_iteration();
  const double estimate = inner_->has_true_norm() ? norm : norm / first_norm_ * truth_.norm;
  monitor.judge(estimate, {}, inner_->has_true_norm());
  if (monitor.ending()) return monitor.ending();
  if (done || monitor.iteration() >= monitor.limits().iterations) return converged_if(done);
  monitor.goes_on([&](StateArchive& archive) {
    // Some methods have no x until they end. For them the pass ends here, and is saved afterwards.
    build_solution(trial_);
    Vector residual = monitor.equations().space.zeros();
    checkpoint_owed_ = !(monitor.measure(trial_, residual).norm <= 2 * estimate);
    offer(archive, checkpoint_owed_ ? monitor.equations().x : trial_);
  });
  if (!checkpoint_owed_) return monitor.ending();
  monitor.end({});
  return Ending::iteration_limit;
}

void Refinement::build_solution(Vector& into) {
  if (in_pass_) inner_->build_solution(into);
  Equations& equations = monitor_->equations();
  equations.space.combine(into, 1 * equations.x, (in_pass_ ? 1 : 0) * into);
}

void Refinement::offer(StateArchive& archive, Vector& x) const {
  std::string kind = inner_->name();
  archive.text("method", kind);
  exchange(archive, "x", x);
}

}  // namespace diasolve

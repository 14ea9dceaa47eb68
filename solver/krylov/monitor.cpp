#include "solver/krylov/monitor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace diasolve {

ResidualSize Monitor::start(bool x_is_zero, Vector& residual) {
  auto& [space, fast, exact, b, x, criterion, system, subspace, fall_back] = equations_;
  if (criterion.b_norm() == 0 && !trusts_recurrence()) {
    space.combine(x);
    x_is_zero = true;
  }
  if (subspace && subspace->solve_fixed_rows(b, x)) x_is_zero = false;
  const bool by_kernel = !x_is_zero && !fast->single_precision();
  if (by_kernel) fast->multiply(x, residual);
  if (by_kernel || x_is_zero) space.combine(residual, 1 * b, (by_kernel ? -1 : 0) * residual);
  ResidualSize truth = by_kernel || x_is_zero ? criterion.measure(residual) : measure(x, residual);
  if (const auto limit = referee_ && told_ < 0 ? referee_->limit_from(truth.norm) : std::nullopt) {
    criterion.set_limit(*limit);
    truth = criterion.measure(residual);
  }
  if (by_kernel && truth.passes() && !trusts_recurrence()) truth = measure(x, residual);
  first_residual_ = std::max(truth.norm, criterion.b_norm());
  pace_start_ = least_norm_ = level_ = truth.norm;
  paced_ = level_since_ = 0;
  forget_stalls();
  return truth;
}

ResidualSize Monitor::measure(Vector& x, Vector& residual) {
  if (equations_.subspace) equations_.subspace->remove_means(x);
  equations_.exact.multiply(x, residual);
  equations_.space.combine(residual, 1 * equations_.b, -1 * residual);
  return equations_.criterion.measure(residual);
}

void Monitor::clean(Vector& residual) const {
  equations_.criterion.drop_rounding_noise(residual);
  if (equations_.subspace) equations_.subspace->project_residual(residual);
}

bool Monitor::improved(const ResidualSize& truth) {
  if (truth.excess > least_excess_ / 2) return false;
  least_excess_ = truth.excess;
  stalls_ = 0;
  level_since_ = paced_;
  return true;
}

bool Monitor::stalls_too_often(const ResidualSize& truth, int extra_tries) {
  // Close to the tolerance, rounding differs enough from one try to the next to be worth more.
  const bool nearby = truth.excess < 2 && !equations_.fast->single_precision();
  return ++stalls_ >= (nearby ? 8 : 3) + extra_tries;
}

bool Monitor::at_rounding_level(const ResidualSize& truth) const {
  // The huge x that a singular matrix gives would explain any residual.
  if (equations_.criterion.relative(truth.norm) > 1e-2) return false;
  double terms = equations_.criterion.b_norm();
  if (const System* system = equations_.system) {
    terms +=
        weighted_norm(system->comm(), equations_.x.on_host(), system->view().largest_entries());
  }
  return truth.norm <= 100 * std::numeric_limits<double>::epsilon() * terms;
}

Ending Monitor::at_the_floor(const ResidualSize& truth) {
  return truth.firm_excess <= 1 ? Ending::converged : Ending::out_of_reach;
}

void Monitor::forget_stalls() {
  least_excess_ = std::numeric_limits<double>::max();
  stalls_ = 0;
}

std::optional<Ending> Monitor::lack_of_progress(double norm) {
  if (!std::isfinite(norm)) return Ending::not_finite;
  if (trusts_recurrence()) return {};
  if (norm > limits_.divergence * first_residual_) return Ending::diverged;
  if (std::abs(norm - level_) > 0.01 * level_) {
    level_ = norm;
    level_since_ = paced_;
  }
  if (limits_.patience > 0 && paced_ - level_since_ > limits_.patience) return Ending::stagnated;

  least_norm_ = std::min(least_norm_, norm);
  if (limits_.budget == 0 || paced_ < limits_.trial) return {};
  // At the mean rate so far, would the rest cost more than the waiting solver?
  const double gained = std::log(pace_start_ / least_norm_);
  const double needed = std::log(least_norm_ / equations_.criterion.tolerance());
  const bool slow =
      static_cast<double>(paced_) * needed > static_cast<double>(limits_.budget) * gained;
  return slow || paced_ > 3 * limits_.budget ? std::optional(Ending::too_slow) : std::nullopt;
}

void Monitor::judge(double norm, std::optional<Ending> proposed, bool true_norm) {
  if (std::exchange(told_, iteration_) != iteration_) {
    const Criterion& criterion = equations_.criterion;
    if (iteration_ > 0) ++paced_;
    if (referee_) referee_->show(iteration_, norm);
    observer_.iterated({.number = iteration_,
                        .residual = criterion.relative(norm),
                        .preconditioned = !true_norm || !criterion.in_users_units(),
                        .event = std::exchange(event_, Event::none)});
  }
  ending_ = proposed ? proposed : lack_of_progress(norm);
  if (referee_) ending_ = referee_->rule(iteration_, norm, ending_);
}

bool Monitor::goes_on(const OfferState& offer, bool must_save) {
  if (ending_) return false;
  const bool last = iteration_ >= limits_.iterations;
  if (observer_.pause(offer, last || must_save)) {
    ending_ = Ending::stopped;
  } else if (last) {
    ending_ = Ending::iteration_limit;
  }
  return !ending_;
}

bool Monitor::falls_back() {
  // Rounding to float32 can make a definite matrix look indefinite, or stop all progress.
  if (!is_breakdown(*ending_) || !equations_.fast->single_precision()) return false;
  equations_.fast = &equations_.fall_back();
  notice(fmt::format(
      "float32 multiplies stalled at iteration {}; all ranks fall back to the host, in double",
      iteration_));
  note(Event::fallback);
  ending_.reset();
  return true;
}

void Monitor::exchange(StateArchive& archive) {
  archive.scalar("first_residual", first_residual_);
  archive.scalar("least_excess", least_excess_);
  archive.number("stalls", stalls_);
  if (archive.loading()) told_ = iteration_;
  if (!archive.holds("paced")) return;
  archive.number("paced", paced_);
  archive.scalar("pace_start", pace_start_);
  archive.scalar("least_norm", least_norm_);
  archive.scalar("level", level_);
  archive.number("level_since", level_since_);
}

}  // namespace diasolve

#include "solver/krylov/recurrence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "devices/account/account.hpp"

namespace diasolve {
namespace {

// A float32 recurrence is corrected each time that it has fallen this far below its peak.
constexpr double correction_drop = 1e-2;
// Rows further apart than this do not fit into one vector of float32.
constexpr double widest_float32_spread = 1e24;

/// A float32 sum of k steps is rounded k times, and that would outweigh the multiplies' rounding
/// unless x took the sum about every sqrt(k) steps.
bool is_time_to_take_update(std::int64_t steps) {
  const auto root = std::llround(std::sqrt(steps));
  return root * root == steps && root % 4 == 0;
}

}  // namespace

void Method::move_to(Space& space) {
  if (std::exchange(space_, &space) == &space) return;
  r = space.zeros();
  spare_.reset();
  for (Vector* vector : vectors()) *vector = space.zeros();
}

Vector& Method::spare() {
  if (!spare_) spare_ = space_->zeros();
  return *spare_;
}

Recurrence::Recurrence(Method& method, Monitor& monitor)
    : method_(method), monitor_(monitor), equations_(monitor.equations()) {
  offer_ = [this](StateArchive& archive) {
    archive.text("method", signature_);
    // Any other solver goes on from "x", so that must have the device's steps in it.
    if (on_device_ && !saved_x_) saved_x_ = equations_.space.zeros();
    if (on_device_) build_solution(*saved_x_);
    diasolve::exchange(archive, "x", on_device_ ? *saved_x_ : equations_.x);
    exchange(archive);
  };
}

Outcome Recurrence::solve(Preconditioner& m, bool x_is_zero, const std::string& setting,
                          StateArchive* saved) {
  for (;; saved = nullptr) {
    Operator& a = *equations_.fast;
    signature_ = fmt::format("{} {} {}", method_.prepare(a, m),
                             a.single_precision() ? "float32" : "float64", setting);
    on_device_ = steps_on_device(m);
    method_.move_to(space());
    // A cycle on the device gains 100-fold in a few iterations, unless float32 has defeated it.
    const bool cycles = on_device_ && !m.row_factors();
    most_uncorrected_ = cycles ? 300 : std::max<std::int64_t>(2000, 4 * space().rows().total);
    if (!saved || !resume(*saved)) start(x_is_zero);
    if (on_device_ && !update_) update_ = space().zeros();
    method_.iterate(a, m, *this);
    if (!truth_is_current_ && (update_ || !monitor_.trusts_recurrence())) measure();
    if (!monitor_.falls_back()) break;
    x_is_zero = !(measure().norm <= monitor_.limits().divergence * equations_.criterion.b_norm());
    if (x_is_zero) equations_.space.combine(equations_.x);
    update_.reset();
  }
  return {*monitor_.ending(), monitor_.iteration(), truth_.relative, truth_.firm_excess};
}

bool Recurrence::steps_on_device(Preconditioner& m) const {
  const System* system = equations_.system;
  return equations_.space.has_float32() && equations_.fast->single_precision() && system &&
         m.stays_on_device() &&
         system->traits().largest_scale <= widest_float32_spread * system->traits().smallest_scale;
}

void Recurrence::start(bool x_is_zero) {
  truth_ = monitor_.start(x_is_zero, method_.spare());
  truth_is_current_ = x_is_zero || truth_.passes();
  replace_residual(false);
  aim_at_tolerance();
  std::optional<Ending> ending;
  if (truth_.passes()) {
    ending = Ending::converged;
  } else if (residual_ == 0) {
    ending = Monitor::at_the_floor(truth_);
  } else if (is_due(residual_)) {
    aim(0.5);
  }
  monitor_.judge(residual_, ending);
}

bool Recurrence::resume(StateArchive& saved) {
  std::string signature;
  saved.text("method", signature);
  if (signature != signature_) {
    monitor_.notice(std::string(new_direction_notice));
    return false;
  }
  exchange(saved);
  // Another rank count rounds |b| differently, which is no change of tolerance.
  if (std::abs(tolerance_ - equations_.criterion.tolerance()) > 1e-9 * tolerance_) {
    aim_at_tolerance();
    monitor_.forget_stalls();
  }
  return true;
}

void Recurrence::exchange(StateArchive& archive) {
  diasolve::exchange(archive, "r", method_.r);
  bool has_update = update_.has_value();
  archive.number("has_update", has_update);
  if (has_update && !update_) update_ = space().zeros();
  if (has_update) diasolve::exchange(archive, "update", *update_);
  bool x_has_update = on_device_ && !archive.loading();
  if (archive.holds("x_has_update")) archive.number("x_has_update", x_has_update);
  if (x_has_update) diasolve::exchange(archive, "x_before_update", equations_.x);
  archive.scalar("residual", residual_);
  archive.number("has_direction", has_direction);
  archive.scalar("tolerance", tolerance_);
  archive.scalar("check_below", check_below_);
  archive.scalar("peak", peak_);
  archive.number("since_correction", since_replaced_);
  method_.exchange(archive);
  monitor_.exchange(archive);
}

void Recurrence::stepped(double norm) {
  monitor_.count_iteration();
  residual_ = norm;
  peak_ = std::max(peak_, norm);
  ++since_replaced_;
  truth_is_current_ = false;
  const bool single = equations_.fast->single_precision();
  std::optional<Ending> ending;
  if (single && (is_due(norm) || norm < correction_drop * peak_)) {
    ending = correct_float32();
  } else if (single && since_replaced_ > most_uncorrected_) {
    ending = Ending::stagnated;
  } else if (is_due(norm) && !monitor_.trusts_recurrence()) {
    ending = check_in_double();
  } else if (on_device_ && is_time_to_take_update(since_replaced_)) {
    take_update();
  }
  monitor_.judge(residual_, ending);
  // Another program's test may pass a float32 residual only once it has been corrected.
  if (single && monitor_.ending() == Ending::converged && since_replaced_ > 0) {
    ending = correct_float32();
    monitor_.judge(residual_, ending);
  }
}

std::optional<Ending> Recurrence::check_in_double() {
  if (measure().passes()) return Ending::converged;
  Vector& true_residual = method_.spare();
  space().combine(true_residual, 1 * true_residual, -1 * method_.r);
  const bool faithful = equations_.criterion.measure(true_residual).excess <= 0.5;
  if (faithful && residual_ > 0) {
    aim(0.97);
    return {};
  }
  if (!monitor_.improved(truth_) && monitor_.stalls_too_often(truth_)) {
    return Monitor::at_the_floor(truth_);
  }
  space().combine(true_residual, 1 * true_residual, 1 * method_.r);
  if (!update_) update_ = space().zeros();
  replace_residual(false);
  if (residual_ == 0) return Monitor::at_the_floor(truth_);
  aim(0.5);
  monitor_.note(Event::restart);
  return {};
}

std::optional<Ending> Recurrence::correct_float32() {
  const bool due = is_due(residual_);
  const bool improved = monitor_.improved(measure());
  const bool stalled = !improved && !truth_.passes() && (due || truth_.norm > 10 * residual_);
  if (stalled && monitor_.stalls_too_often(truth_, 1)) return Ending::stagnated;
  replace_residual(true);
  if (truth_.passes()) return Ending::converged;
  if (due || is_due(residual_)) aim(0.7);
  monitor_.note(Event::correction);
  return {};
}

void Recurrence::take_update() {
  const Account::Scope charged(equations_.space.account(), SolvePhase::checks);
  if (on_device_) space().account().host_pass(0, 20.0 * update_->size());  // to widen it
  build_solution(equations_.x);
  space().combine(*update_);
}

const ResidualSize& Recurrence::measure() {
  if (update_) take_update();
  truth_ = monitor_.measure(equations_.x, method_.spare());
  truth_is_current_ = true;
  return truth_;
}

void Recurrence::build_solution(Vector& into) {
  equations_.space.combine(into, 1 * equations_.x, update_ ? 1 * *update_ : Term());
}

void Recurrence::replace_residual(bool keep_direction) {
  std::swap(method_.r, method_.spare());
  monitor_.clean(method_.r);
  residual_ = peak_ = equations_.space.norm(method_.r);
  if (on_device_) space().account().host_pass(0, 32.0 * method_.r.size());  // to scale and round it
  since_replaced_ = 0;
  has_direction = has_direction && keep_direction;
}

void Recurrence::aim_at_tolerance() {
  tolerance_ = equations_.criterion.tolerance();
  check_below_ = std::max(tolerance_, recurrence_floor * equations_.criterion.b_norm());
}

void Recurrence::aim(double margin) {
  const double reduction = margin * equations_.criterion.reduction_needed(truth_);
  // A tolerance far out of reach would otherwise cost a whole solve between checks.
  const bool hopeless = truth_.norm > tolerance_ && !equations_.fast->single_precision();
  check_below_ = residual_ * std::max(reduction, hopeless ? 1e-3 : 0);
}

}  // namespace diasolve

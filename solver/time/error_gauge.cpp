#include "solver/time/error_gauge.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace diasolve {
namespace {

/// Keeps a second state in the same archive as the first.
class PrefixedArchive final : public StateArchive {
 public:
  PrefixedArchive(StateArchive& inner, std::string prefix)
      : inner_(inner), prefix_(std::move(prefix)) {}

  bool loading() const override { return inner_.loading(); }
  bool holds(const std::string& name) const override {
    // Guesses would triple its size, and only the run itself must resume to the same bits.
    return !name.ends_with("guesses") && inner_.holds(prefix_ + name);
  }
  void vector(const std::string& name, std::span<double> rows) override {
    inner_.vector(prefix_ + name, rows);
  }
  void scalar(const std::string& name, double& value) override {
    inner_.scalar(prefix_ + name, value);
  }
  void text(const std::string& name, std::string& value) override {
    inner_.text(prefix_ + name, value);
  }

 private:
  StateArchive& inner_;
  std::string prefix_;
};

/// Runs the system a second time, with one step for each `stride` of the first run's. The error is
/// `factor` times their distance.
class Shadow final : public ErrorGauge {
 public:
  Shadow(std::string name, const TimeSystem& system, const StepperSettings& settings, double size,
         int stride, double factor)
      : name_(std::move(name)),
        stepper_(make_stepper(system, settings, unheard_)),
        distance_(stepper_->space().zeros()),
        stride_(stride),
        factor_(factor) {
    stepper_->prepare(stride * size);
    size_ = stepper_->space().norm(stepper_->state());
  }

  void follow(const StepClock& clock, const TimeStep& step, const Vector& x) override {
    if (waiting_++ == 0) pending_ = {.start = step.start};
    pending_.end = step.end;
    pending_.size += stepper_->settings().method == "rk" ? step.end - step.start : step.size;
    if (waiting_ < stride_ || lost_) return;
    waiting_ = 0;
    Space& space = stepper_->space();
    lost_ = stepper_->advance(pending_) != StepEnding::taken;
    if (lost_) {
      error_ = -1;
      return;
    }
    // In a large system, fetching x from a device would take far longer than its step.
    const bool rare = stride_ == 1 && space.rows().total >= 100'000;
    if (rare && clock.steps() % 128 != 0 && !clock.finished()) return;
    space.combine(distance_, 1 * x, -1 * stepper_->state());
    note(factor_ * space.norm(distance_), space.norm(x));
    // Two runs that both damp a swing away agree.
    note(stepper_->lost_motion(step.size), 0);
  }

  void exchange(StateArchive& archive) override {
    PrefixedArchive own(archive, name_);
    // A run that was saved without a shadow gets one from here on.
    if (!own.holds("error")) return stepper_->exchange(archive);
    own.scalar("error", error_);
    own.scalar("size", size_);
    own.number("lost", lost_);
    own.number("waiting", waiting_);
    own.scalar("pending_start", pending_.start);
    own.scalar("pending_size", pending_.size);
    stepper_->exchange(own);
  }

 private:
  std::string name_;
  SolveObserver unheard_;
  std::unique_ptr<Stepper> stepper_;
  Vector distance_;
  int stride_;
  double factor_;
  int waiting_ = 0;
  TimeStep pending_;
  bool lost_ = false;
};

/// For an explicit method, which has no stable longer step. A step's error is a constant times a
/// difference of x, of one order more than the method's, and such errors add up for as long as they
/// last. That would grow without end for a mode whose phase has long been lost. So the difference
/// is taken over a stride at which such a mode counts for about its own size.
class Differences final : public ErrorGauge {
 public:
  explicit Differences(Stepper& stepper)
      : system_(stepper.system()),
        space_(stepper.space()),
        order_(stepper.accuracy() + 1),
        constant_(system_.order == 2 ? 1.0 / 24 : 1 / std::tgamma(order_ + 1)),
        difference_(space_.zeros()) {
    size_ = space_.norm(stepper.state());
  }

  std::int64_t steps_to_next_look(const StepClock& clock) const override {
    return std::max<std::int64_t>(next_look_ - clock.steps(), 1);
  }

  void follow(const StepClock& clock, const TimeStep& step, const Vector& x) override {
    if (next_look_ == 0) plan_series(clock, step.size);
    if (clock.steps() < next_look_) return;
    // A short step would break the even spacing.
    if (step.size != clock.size()) return plan_series(clock, clock.size());
    weight_ = seen_ == 0 ? 1 : -weight_ * (order_ - seen_ + 1) / seen_;
    space_.combine(difference_, (seen_ == 0 ? 0 : 1) * difference_, weight_ * x);
    next_look_ += stride_;
    if (seen_++ < order_) return;
    if (const double size = space_.norm(difference_); size > 0) {
      decay_ = decay_of_difference();
      note(memory(clock.steps(), step.size) * constant_ / std::pow(stride_, order_) * size,
           space_.norm(x));
    }
    note(0, 0);
    plan_series(clock, step.size);
  }

  void exchange(StateArchive& archive) override {
    if (!archive.holds("differences_error")) return;
    archive.scalar("differences_error", error_);
    archive.scalar("differences_size", size_);
  }

 private:
  double memory(std::int64_t steps, double size) const {
    return std::clamp(1 / (decay_ * size), 1.0, static_cast<double>(steps));
  }

  /// In a large system, looks would take much of the time unless they were rare.
  void plan_series(const StepClock& clock, double size) {
    constexpr double lost_phase = 0.35;
    const std::int64_t left = clock.whole_steps_left();
    const std::int64_t pause = space_.rows().total < 100'000
                                   ? std::min<std::int64_t>(clock.steps() / 64, 200)
                                   : std::min<std::int64_t>((clock.steps() + left) / 3, 200);
    const double steps = memory(clock.steps() + std::min(pause, left), size);
    stride_ = std::max(std::llround(std::pow(steps * constant_ / lost_phase, 1.0 / order_)), 1LL);
    const std::int64_t latest_start = left - order_ * stride_;
    const bool first = next_look_ == 0;
    next_look_ =
        clock.steps() + std::max<std::int64_t>(std::min(pause, latest_start), first ? 0 : 1);
    seen_ = 0;
  }

  double quadratic_form(const System* matrix) {
    if (!matrix) return space_.dot(difference_, difference_);
    Vector product = space_.zeros();
    matrix->multiply(std::as_const(difference_).on_host(), product.on_host_to_overwrite());
    return space_.dot(difference_, product);
  }

  /// By Rayleigh quotients, which tell nothing of a nonsymmetric first-order system.
  double decay_of_difference() {
    if (system_.order == 1 ? !system_.stiffness->traits().symmetric : !system_.damping) return 0;
    const double mass = quadratic_form(system_.mass.get());
    const double stiffness = quadratic_form(system_.stiffness.get());
    if (system_.order == 1) return std::max(0.0, stiffness / mass);
    const double damping = quadratic_form(system_.damping.get());
    return damping > 0 ? std::max(0.0, std::min(damping / (2 * mass), stiffness / damping)) : 0;
  }

  const TimeSystem& system_;
  Space& space_;
  int order_;
  double constant_;
  Vector difference_;
  std::int64_t next_look_ = 0;
  std::int64_t stride_ = 1;
  int seen_ = 0;
  double weight_ = 1;
  double decay_ = 0;
};

}  // namespace

std::unique_ptr<ErrorGauge> make_time_gauge(Stepper& stepper, double size) {
  if (is_explicit(stepper.settings().method)) return std::make_unique<Differences>(stepper);
  StepperSettings settings = for_side_run(stepper.settings());
  Tolerances& tolerances = settings.solver.tolerances;
  tolerances.rtol = std::max(tolerances.rtol, std::min(1e-5, 1e3 * tolerances.rtol));
  // Richardson's rule, for the same method. PETSc's methods would hide their swinging, and the
  // pulses that they miss, from a shadow like themselves. sdirk's is twice as far out as cn is.
  const bool alike = settings.method == "sdirk" || settings.method == "newmark";
  if (!alike) settings.method = "sdirk";
  return std::make_unique<Shadow>("coarse_", stepper.system(), settings, size, 2,
                                  alike ? 1.0 / 3 : 1);
}

std::unique_ptr<ErrorGauge> make_rounding_gauge(Stepper& stepper, double size) {
  if (!is_explicit(stepper.settings().method) || !stepper.in_single_precision()) return {};
  return std::make_unique<Shadow>("double_", stepper.system(), for_side_run(stepper.settings()),
                                  size, 1, 1);
}

}  // namespace diasolve

#include <cmath>
#include <utility>

#include "solver/time/stepper.hpp"

namespace diasolve {
namespace {

/// Newmark's average-acceleration rule, or with a spectral radius the generalised-alpha method of
/// Chung and Hulbert ("A Time Integration Algorithm for Structural Dynamics With Improved Numerical
/// Dissipation").
///
/// The unknown is the step's mean velocity. A solve's error is then relative to the motion, whether
/// the step is far shorter or far longer than a mode's period; with x or the acceleration as the
/// unknown it is not.
class Newmark final : public Stepper {
 public:
  Newmark(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer)
      : Stepper(system, settings, observer),
        x_(space_.copy_of(system.initial)),
        v_(space_.copy_of(system.initial_velocity)),
        mean_velocity_(space_.zeros()),
        b_(space_.zeros()),
        work_(space_.zeros()) {
    if (const double radius = settings.spectral_radius.value_or(1); radius < 1) {
      alpha_m_ = (2 * radius - 1) / (radius + 1);
      alpha_f_ = radius / (radius + 1);
      gamma_ = 0.5 - alpha_m_ + alpha_f_;
      beta_ = (gamma_ + 0.5) * (gamma_ + 0.5) / 4;
    }
    const bool singular = has_singular_mass(system, settings);
    // A constraint holds at the ends of the steps, and would swing under their mean force.
    takes_means_ = !singular;
    if (singular || gamma_ != 0.5) a_ = space_.zeros();
    set_up_implicit();
  }

  void prepare(double size) override { solver_->set_weights(weights(size)); }

  StepEnding advance(TimeStep& step) override {
    const StepEnding ending = a_ ? advance_with_acceleration(step) : advance_by_trapezoids(step);
    if (ending == StepEnding::taken) last_size_ = step.size;
    return ending;
  }

  const Vector& state() const override { return x_; }

  void find_motion(double time, Vector& velocity, Vector* acceleration) override {
    space_.combine(velocity, 1 * v_);
    if (acceleration) accelerate(time, x_, v_, 0, *acceleration);
  }

  void exchange(StateArchive& archive) override {
    diasolve::exchange(archive, "x", x_);
    diasolve::exchange(archive, "velocity", v_);
    archive.number("has_acceleration", has_acceleration_);
    has_acceleration_ = has_acceleration_ && a_;
    if (has_acceleration_) diasolve::exchange(archive, "acceleration", *a_);
    if (archive.holds("last_size")) archive.scalar("last_size", last_size_);
    solver_->exchange(archive);
  }

 private:
  /// The mean of u. A table's weight that lies early in a step counts for more in it, and for that
  /// much less in the next, which puts an impulse at its own time.
  std::vector<double> inputs_for(const TimeStep& step) const {
    const auto earliness = [](const Stretch& input) {
      return input.excess / 2 - input.late_excess;
    };
    std::vector<double> inputs = values_of(system_.forcing.over(step), [&](const Stretch& input) {
      return input.mean() + earliness(input);
    });
    if (last_size_ == 0) return inputs;
    const std::vector<Stretch> behind = system_.forcing.over({step.start - last_size_, step.start});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] -= last_size_ / step.size * earliness(behind[i]);
    }
    return inputs;
  }

  StepEnding solve_for_mean_velocity(const TimeStep& step) {
    prepare(step.size);
    space_.combine(mean_velocity_, 1 * v_);
    const StepEnding ending = solver_->solve(step.start + step.size / 2, b_, mean_velocity_);
    if (ending == StepEnding::taken) space_.combine(x_, 1 * x_, step.size * mean_velocity_);
    return ending;
  }

  /// (4 M / h + 2 D + h K) w = 2 (B u - K x) + 4 M v / h, in which no acceleration can go stale.
  StepEnding advance_by_trapezoids(const TimeStep& step) {
    set_product(stiffness_, -2, x_, b_);
    system_.forcing.add_to(b_, {.of_all = 2}, inputs_for(step));
    add_product(mass_, 4 / step.size, v_, b_);
    const StepEnding ending = solve_for_mean_velocity(step);
    if (ending == StepEnding::taken) space_.combine(v_, 2 * mean_velocity_, -1 * v_);
    return ending;
  }

  StepEnding advance_with_acceleration(const TimeStep& step) {
    if (!std::exchange(has_acceleration_, true)) accelerate(step.start, x_, v_, 0, *a_);
    const double h = step.size;
    // With w the mean velocity:  a' = (w - v) / (beta h) + a_a a,  v' = v_w w + v_v v + v_a a.
    const double a_w = 1 / (beta_ * h);
    const double a_a = 1 - 1 / (2 * beta_);
    const double v_w = gamma_ / beta_;
    const double v_v = 1 - v_w;
    const double v_a = h * (1 - v_w / 2);

    set_product(stiffness_, -1, x_, b_);
    const std::vector<Stretch> inputs = system_.forcing.over(step);
    system_.forcing.add_to(b_, {}, values_of(inputs, [&](const Stretch& input) {
                             return std::lerp(input.end, input.start, alpha_f_) +
                                    (takes_means_ ? input.excess : 0);
                           }));
    subtract_product(mass_, -(1 - alpha_m_) * a_w, (1 - alpha_m_) * a_a + alpha_m_);
    if (damping_) subtract_product(damping_, (1 - alpha_f_) * v_v + alpha_f_, (1 - alpha_f_) * v_a);
    const StepEnding ending = solve_for_mean_velocity(step);
    if (ending != StepEnding::taken) return ending;
    space_.combine(work_, 1 * mean_velocity_, -1 * v_);
    space_.combine(v_, 1 * v_, v_w * work_, v_a * *a_);
    space_.combine(*a_, a_a * *a_, a_w * work_);
    return ending;
  }

  Weights weights(double h) const {
    return {.mass = (1 - alpha_m_) / (beta_ * h),
            .damping = (1 - alpha_f_) * gamma_ / beta_,
            .stiffness = (1 - alpha_f_) * h};
  }

  /// b -= A (of_v v + of_a a).
  void subtract_product(const std::shared_ptr<DeviceMatrix>& matrix, double of_v, double of_a) {
    space_.combine(work_, of_v * v_, of_a * *a_);
    add_product(matrix, -1, work_, b_);
  }

  double alpha_m_ = 0;
  double alpha_f_ = 0;
  double gamma_ = 0.5;
  double beta_ = 0.25;
  bool takes_means_ = true;
  Vector x_;
  Vector v_;
  std::optional<Vector> a_;
  bool has_acceleration_ = false;
  double last_size_ = 0;
  Vector mean_velocity_;
  Vector b_;
  Vector work_;
};

}  // namespace

std::unique_ptr<Stepper> make_newmark(const TimeSystem& system, const StepperSettings& settings,
                                      SolveObserver& observer) {
  return std::make_unique<Newmark>(system, settings, observer);
}

}  // namespace diasolve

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
        a_(space_.zeros()),
        mean_velocity_(space_.zeros()),
        b_(space_.zeros()),
        work_(space_.zeros()) {
    if (const double radius = settings.spectral_radius.value_or(1); radius < 1) {
      alpha_m_ = (2 * radius - 1) / (radius + 1);
      alpha_f_ = radius / (radius + 1);
      gamma_ = 0.5 - alpha_m_ + alpha_f_;
      beta_ = (gamma_ + 0.5) * (gamma_ + 0.5) / 4;
    }
    set_up_implicit();
  }

  void prepare(double size) override { solver_->set_weights(weights(size)); }

  StepEnding advance(TimeStep& step) override {
    if (!has_acceleration_ && !find_first_acceleration(step.start)) return StepEnding::solve_failed;
    has_acceleration_ = true;
    const double h = step.size;
    // With w the mean velocity:  a' = (w - v) / (beta h) + a_a a,  v' = v_w w + v_v v + v_a a.
    const double a_w = 1 / (beta_ * h);
    const double a_a = 1 - 1 / (2 * beta_);
    const double v_w = gamma_ / beta_;
    const double v_v = 1 - v_w;
    const double v_a = h * (1 - v_w / 2);

    space_.combine(b_);
    system_.forcing.add_to(b_, 1 - alpha_f_, step.end);
    if (alpha_f_ != 0) system_.forcing.add_to(b_, alpha_f_, step.start);
    add_product(stiffness_, -1, x_, b_);
    subtract_product(mass_, -(1 - alpha_m_) * a_w, (1 - alpha_m_) * a_a + alpha_m_);
    if (damping_) subtract_product(damping_, (1 - alpha_f_) * v_v + alpha_f_, (1 - alpha_f_) * v_a);
    if (!within_range(space_.norm(b_))) return StepEnding::overflowed;

    prepare(h);
    space_.combine(mean_velocity_, 1 * v_);
    if (!solver_->solve(step.start + h / 2, b_, mean_velocity_)) return StepEnding::solve_failed;

    space_.combine(x_, 1 * x_, h * mean_velocity_);
    space_.combine(work_, 1 * mean_velocity_, -1 * v_);
    space_.combine(v_, 1 * v_, v_w * work_, v_a * a_);
    space_.combine(a_, a_a * a_, a_w * work_);
    return StepEnding::taken;
  }

  const Vector& state() const override { return x_; }

  void exchange(StateArchive& archive) override {
    diasolve::exchange(archive, "x", x_);
    diasolve::exchange(archive, "velocity", v_);
    diasolve::exchange(archive, "acceleration", a_);
    archive.number("has_acceleration", has_acceleration_);
    solver_->exchange(archive);
  }

 private:
  Weights weights(double h) const {
    return {.mass = (1 - alpha_m_) / (beta_ * h),
            .damping = (1 - alpha_f_) * gamma_ / beta_,
            .stiffness = (1 - alpha_f_) * h};
  }

  /// b -= A (of_v v + of_a a).
  void subtract_product(const std::shared_ptr<DeviceMatrix>& matrix, double of_v, double of_a) {
    space_.combine(work_, of_v * v_, of_a * a_);
    add_product(matrix, -1, work_, b_);
  }

  /// M a = f - D v - K x. A row without mass has no acceleration to speak of.
  bool find_first_acceleration(double time) {
    find_force(time, x_, b_);
    if (damping_) add_product(damping_, -1, v_, b_);
    const bool lumped = is_diagonal(system_.mass.get());
    const auto massless = massless_rows(system_);
    std::vector<double> factors = diagonal_of(system_, lumped ? system_.mass.get() : nullptr, 1);
    for (std::size_t row = 0; row < factors.size(); ++row) {
      factors[row] = massless && (*massless)[row] != 0 ? 0 : 1 / factors[row];
    }
    const Vector by_row = space_.copy_of(factors);
    space_.scale_rows(lumped ? a_ : b_, {&by_row}, b_);
    if (lumped || space_.norm(b_) == 0) return true;
    solver_->set_weights({.mass = 1}, massless);
    return solver_->solve_apart(b_, a_);
  }

  double alpha_m_ = 0;
  double alpha_f_ = 0;
  double gamma_ = 0.5;
  double beta_ = 0.25;
  Vector x_;
  Vector v_;
  Vector a_;
  bool has_acceleration_ = false;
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

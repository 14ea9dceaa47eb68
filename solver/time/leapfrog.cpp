#include <array>
#include <cmath>
#include <utility>

#include "solver/time/spectrum.hpp"
#include "solver/time/stepper.hpp"

namespace diasolve {
namespace {

/// Central differences. With v the velocity over the step before, of size g, and h this step's:
///   (M + g/2 D) a = f - K x - D v,   next = x + h (v + (g + h)/2 a).
/// At the start g is 0 and v is the initial velocity. Where M and D are diagonal, a step is one
/// sweep.
class Leapfrog final : public Stepper {
 public:
  Leapfrog(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer)
      : Stepper(system, settings, observer),
        previous_(space_.zeros()),
        x_(space_.copy_of(system.initial)),
        next_(space_.zeros()) {
    set_up_explicit();
  }

  void prepare(double size) override {
    spacing_ = size;
    space_.combine(previous_, 1 * x_, -size * space_.copy_of(system_.initial_velocity));
    if (solver_) solver_->set_weights({.mass = 1});
  }

  StepEnding advance(TimeStep& step) override {
    const StepEnding ending = solver_ ? solve_for_next(step) : sweep_for_next(step);
    if (ending != StepEnding::taken) return ending;
    std::swap(previous_, x_);
    std::swap(x_, next_);
    spacing_ = last_size_ = step.size;
    return ending;
  }

  const Vector& state() const override { return x_; }

  // Damping that is centred in time does not move the limit h^2 lambda <= 4.
  std::optional<double> stable_step_instead(double size) override {
    if (solver_) solver_->set_weights({.mass = 1});
    const double safe = 4 / (size * size);
    const double largest = std::abs(outermost_eigenvalue(system_, space_, solver_.get(), safe));
    if (largest <= safe) return {};
    return 0.95 * 2 / std::sqrt(largest);
  }

  void exchange(StateArchive& archive) override {
    diasolve::exchange(archive, "x", x_);
    diasolve::exchange(archive, "previous", previous_);
    archive.scalar("spacing", spacing_);
    archive.scalar("last_size", last_size_);
    if (solver_) solver_->exchange(archive);
  }

 private:
  /// g/2, but h/2 at the start: strong damping taken explicitly would reverse the first velocity.
  double damping_weight(double h) const { return (last_size_ > 0 ? last_size_ : h) / 2; }

  StepEnding solve_for_next(const TimeStep& step) {
    if (!acceleration_) force_ = space_.zeros(), acceleration_ = space_.zeros();
    Vector& velocity = next_;
    space_.combine(velocity, 1 / spacing_ * x_, -1 / spacing_ * previous_);
    find_force(step.start, x_, force_);
    if (damping_) add_product(damping_, -1, velocity, force_);
    if (!within_range(space_.norm(force_))) return StepEnding::overflowed;
    solver_->set_weights({.mass = 1, .damping = damping_ ? damping_weight(step.size) : 0});
    space_.combine(*acceleration_);
    if (!solver_->solve(step.start, force_, *acceleration_)) return StepEnding::solve_failed;
    const double h = step.size;
    space_.combine(next_, 1 * x_, h * velocity, h * (last_size_ + h) / 2 * *acceleration_);
    return StepEnding::taken;
  }

  StepEnding sweep_for_next(const TimeStep& step) {
    set_factors(step.size);
    const double squares =
        space_.leap(stiffness_->operators().fast(), carry_, push_, previous_, x_, next_);
    system_.forcing.add_to(next_, push_, step.start);
    return within_range(std::sqrt(squares)) ? StepEnding::taken : StepEnding::overflowed;
  }

  void set_factors(double h) {
    if (const std::array sizes{spacing_, last_size_, h};
        std::exchange(factor_sizes_, sizes) == sizes)
      return;
    const double reach = h * (last_size_ + h) / 2;
    carry_ = {.of_all = h / spacing_};
    push_ = {.of_all = reach};
    if (!system_.mass && !system_.damping) return;
    std::vector<double> pushes = diagonal_of(system_, system_.mass.get(), 1);
    std::vector<double> carries = diagonal_of(system_, system_.damping.get(), 0);
    for (std::size_t row = 0; row < pushes.size(); ++row) {
      const double mass = pushes[row];
      const double damping = carries[row];
      pushes[row] = reach / (mass + damping_weight(h) * damping);
      carries[row] = (h - pushes[row] * damping) / spacing_;
    }
    push_.of_row = &(pushes_ = space_.copy_of(pushes));
    carry_.of_row = &(carries_ = space_.copy_of(carries));
  }

  Vector previous_;  // x - spacing_ v
  Vector x_;
  double spacing_ = 0;
  double last_size_ = 0;  // g

  Vector next_;
  Vector force_;
  std::optional<Vector> acceleration_;
  std::array<double, 3> factor_sizes_{};
  RowFactors carry_;
  RowFactors push_;
  Vector carries_;
  Vector pushes_;
};

}  // namespace

std::unique_ptr<Stepper> make_leapfrog(const TimeSystem& system, const StepperSettings& settings,
                                       SolveObserver& observer) {
  return std::make_unique<Leapfrog>(system, settings, observer);
}

}  // namespace diasolve

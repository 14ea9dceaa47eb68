#include <array>
#include <cmath>
#include <utility>

#include "solver/time/blocking/leap_blocks.hpp"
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
      : Stepper(system, settings, observer) {
    set_up_explicit();
    Space& home = solver_ ? space_ : space_.on_device();
    for (Vector* vector : {&previous_, &x_, &next_}) *vector = home.zeros();
    space_.combine(x_, 1 * read_only(system.initial));
  }

  void prepare(double size) override {
    spacing_ = block_size_ = size;
    if (solver_) solver_->set_weights({.mass = 1});
    if (!solver_) blocks_ = LeapBlocks::make(system_, settings_, factors_for({size, size, size}));
    if (blocks_) {
      x_ = blocks_->x();
      previous_ = blocks_->previous();
      space_.combine(x_, 1 * read_only(system_.initial));
    }
    space_.combine(previous_, 1 * x_, -size * space_.copy_of(system_.initial_velocity));
  }

  StepEnding advance(TimeStep& step) override {
    if (Watch nothing; most_together(step.size) > 0) return advance_together({&step, 1}, nothing);
    const StepEnding ending = solver_ ? solve_for_next(step) : sweep_for_next(step);
    if (ending != StepEnding::taken) return ending;
    if (blocks_) {
      space_.combine(previous_, 1 * x_);
      space_.combine(x_, 1 * next_);
    } else {
      std::swap(previous_, x_);
      std::swap(x_, next_);
    }
    spacing_ = last_size_ = step.size;
    return ending;
  }

  int most_together(double size) const override {
    const bool steady = size == block_size_ && spacing_ == size && last_size_ == size;
    return blocks_ && steady ? blocks_->depth() : 0;
  }

  StepEnding advance_together(std::span<const TimeStep> steps, Watch& watch) override {
    // So few steps cannot take a state from within range to infinity.
    constexpr std::size_t most_unchecked = 64;
    if ((unchecked_ += steps.size()) > most_unchecked) {
      if (!within_range(space_.norm(x_))) return StepEnding::overflowed;
      unchecked_ = steps.size();
    }
    std::vector<std::vector<double>> inputs;
    for (const TimeStep& step : steps) inputs.push_back(inputs_for(step, last_size_));
    Operators& operators = stiffness_->operators();
    operators.credit(blocks_->advance(inputs, watch, operators.account()));
    x_ = blocks_->x();
    previous_ = blocks_->previous();
    return StepEnding::taken;
  }

  const Vector& state() const override { return x_; }

  void find_motion(double time, Vector& velocity, Vector* acceleration) override {
    Vector& found = acceleration ? *acceleration : next_;
    space_.combine(velocity, 1 / spacing_ * x_, -1 / spacing_ * previous_);
    accelerate(time, x_, velocity, last_size_ / 2, found);
    space_.combine(velocity, 1 * velocity, last_size_ / 2 * found);
  }

  // Damping that is centred in time does not move the limit h^2 lambda <= 4.
  std::optional<double> step_within_spectrum(double size) override {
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
  static double damping_weight(double g, double h) { return (g > 0 ? g : h) / 2; }

  /// The mean of u under the hat that peaks at the step's start, so that no row of a table is lost.
  std::vector<double> inputs_for(const TimeStep& step, double last_size) const {
    const std::vector<Stretch> ahead = system_.forcing.over(step);
    std::vector<double> inputs = values_of(ahead, [](const Stretch& input) {
      return input.start + 2 * (input.excess - input.late_excess);
    });
    if (last_size == 0) return inputs;
    const std::vector<Stretch> behind = system_.forcing.over({step.start - last_size, step.start});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      inputs[i] = std::lerp(inputs[i], behind[i].end + 2 * behind[i].late_excess,
                            last_size / (last_size + step.size));
    }
    return inputs;
  }

  StepEnding solve_for_next(const TimeStep& step) {
    if (!acceleration_) force_ = space_.zeros(), acceleration_ = space_.zeros();
    Vector& velocity = next_;
    space_.combine(velocity, 1 / spacing_ * x_, -1 / spacing_ * previous_);
    find_force(inputs_for(step, last_size_), x_, force_);
    if (damping_) add_product(damping_, -1, velocity, force_);
    solver_->set_weights(
        {.mass = 1, .damping = damping_ ? damping_weight(last_size_, step.size) : 0});
    space_.combine(*acceleration_);
    const StepEnding ending = solver_->solve(step.start, force_, *acceleration_);
    if (ending != StepEnding::taken) return ending;
    const double h = step.size;
    space_.combine(next_, 1 * x_, h * velocity, h * (last_size_ + h) / 2 * *acceleration_);
    return StepEnding::taken;
  }

  StepEnding sweep_for_next(const TimeStep& step) {
    set_factors(step.size);
    const double squares = space_.on_device().leap(stiffness_->operators().fast(), carry_, push_,
                                                   previous_, x_, next_);
    system_.forcing.add_to(next_, push_, inputs_for(step, last_size_));
    return within_range(std::sqrt(squares)) ? StepEnding::taken : StepEnding::overflowed;
  }

  /// For a spacing, a last size and a size.
  LeapBlocks::Factors factors_for(const std::array<double, 3>& sizes) const {
    const auto [spacing, g, h] = sizes;
    const double reach = h * (g + h) / 2;
    if (!system_.mass && !system_.damping) return {{h / spacing}, {reach}};
    std::vector<double> pushes = diagonal_of(system_, system_.mass.get(), 1);
    std::vector<double> carries = diagonal_of(system_, system_.damping.get(), 0);
    for (std::size_t row = 0; row < pushes.size(); ++row) {
      const double mass = pushes[row];
      const double damping = carries[row];
      pushes[row] = reach / (mass + damping_weight(g, h) * damping);
      carries[row] = (h - pushes[row] * damping) / spacing;
    }
    return {std::move(carries), std::move(pushes), true};
  }

  Vector for_the_device(std::span<const double> rows) {
    Vector vector = space_.on_device().zeros();
    space_.combine(vector, 1 * read_only(rows));
    return vector;
  }

  void set_factors(double h) {
    const std::array sizes{spacing_, last_size_, h};
    if (std::exchange(factor_sizes_, sizes) == sizes) return;
    const LeapBlocks::Factors factors = factors_for(sizes);
    if (factors.by_row) {
      carry_.of_row = &(carries_ = for_the_device(factors.carries));
      push_.of_row = &(pushes_ = for_the_device(factors.pushes));
    } else {
      carry_.of_all = factors.carries[0];
      push_.of_all = factors.pushes[0];
    }
  }

  std::unique_ptr<LeapBlocks> blocks_;  // which then hold the next two
  double block_size_ = 0;
  std::size_t unchecked_ = 0;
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

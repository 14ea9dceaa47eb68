#include "solver/time/step_choice.hpp"

#include <algorithm>
#include <cmath>

#include "solver/time/error_gauge.hpp"
#include "solver/time/spectrum.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

/// Whether some unknown creeps back without oscillating, and within half a step.
bool creeps_within(const TimeSystem& system, double size) {
  if (!system.damping) return false;
  const std::vector<double> mass = diagonal_of(system, system.mass.get(), 1);
  const std::vector<double> damping = system.damping->view().diagonal();
  const std::vector<double> stiffness = system.stiffness->view().diagonal();
  bool found = false;
  for (std::size_t row = 0; row < mass.size(); ++row) {
    found = found || (damping[row] * damping[row] > 4 * mass[row] * stiffness[row] &&
                      size * stiffness[row] > 2 * damping[row]);
  }
  return on_any_rank(system.stiffness->comm(), found);
}

/// The largest |x| in each half of a run; infinite if it overflows.
std::array<double, 2> sizes_reached(const TimeSystem& system, const StepperSettings& settings,
                                    double size, std::int64_t steps) {
  SolveObserver unheard;
  const std::unique_ptr<Stepper> stepper = make_stepper(system, settings, unheard);
  stepper->prepare(size);
  std::array<double, 2> largest{};
  for (StepClock clock(size, false, INFINITY, steps); !clock.finished();) {
    TimeStep step = clock.next(INFINITY);
    if (stepper->advance(step) != StepEnding::taken) return {0, INFINITY};
    double& half = largest[2 * clock.steps() / steps];
    half = std::max(half, stepper->space().norm(stepper->state()));
    clock.take(step);
  }
  return largest;
}

/// A whole run's error over what the tolerance allows, and its relative error. Nothing if it fails.
std::optional<std::pair<double, double>> try_steps(const TimeSystem& system,
                                                   const StepperSettings& settings, double steps) {
  SolveObserver unheard;
  const std::unique_ptr<Stepper> stepper = make_stepper(system, settings, unheard);
  StepClock clock(settings.final_time / steps, false, settings.final_time, std::llround(steps));
  stepper->prepare(clock.size());
  const std::unique_ptr<ErrorGauge> gauge = make_time_gauge(*stepper, clock.size());
  while (!clock.finished()) {
    TimeStep step = clock.next(INFINITY);
    if (stepper->advance(step) != StepEnding::taken) return {};
    clock.take(step);
    gauge->follow(clock, step, stepper->state());
  }
  const std::optional<double> error = gauge->relative_error();
  if (!error || *error == 0) return {};
  const double allowed =
      settings.relative_error + settings.absolute_error.value_or(0) / gauge->largest_state();
  return std::pair(*error / allowed, *error);
}

}  // namespace

std::string default_method(const TimeSystem& system, const StepperSettings& settings, double size) {
  const bool swings =
      system.order == 1 || creeps_within(system, size) || has_singular_mass(system, settings);
  return swings ? "sdirk" : "newmark";
}

bool grows_by_the_step(const Stepper& stepper, std::span<const double> start, double size,
                       std::int64_t steps) {
  const TimeSystem& system = stepper.system();
  if (!is_explicit(stepper.settings().method) ||
      (has_symmetric_pencil(system) && is_symmetric(system.damping.get())))
    return false;
  TimeSystem released{system.order, system.stiffness, system.mass, system.damping};
  const double norm = weighted_norm(system.stiffness->comm(), start, {});
  for (const double value : start) released.initial.push_back(value / norm);
  released.initial_velocity.resize(system.initial_velocity.size());
  const StepperSettings settings = for_side_run(stepper.settings());
  const auto [early, late] = sizes_reached(released, settings, size, steps);
  // A wave that grows as it crosses the grid may have left by the second half.
  if (std::max(early, late) < 100 && late < std::max(1.2 * early, 1.5)) return false;
  const std::array finer = sizes_reached(released, settings, size / 2, 2 * steps);
  return std::max(early, late) > 1.4 * std::ranges::max(finer);
}

std::optional<double> stable_step_instead(Stepper& stepper, double size, std::int64_t steps) {
  if (!is_explicit(stepper.settings().method) || stepper.settings().adaptive) return {};
  double stable = stepper.step_within_spectrum(size).value_or(size);
  const std::vector<double> noise = noise_in(stepper.space().rows());
  steps = std::clamp<std::int64_t>(steps, 50, 200);
  for (int tries = 0; tries < 8 && grows_by_the_step(stepper, noise, stable, steps); ++tries) {
    stable /= 2;
  }
  return stable < size ? std::optional(stable) : std::nullopt;
}

double step_from_stability(Stepper& stepper, double longest) {
  const double hertz = stepper.system().forcing.hertz();
  if (hertz > 0) longest = std::min(longest, 0.05 / hertz);
  // Beyond any limit, and yet its square is in range.
  constexpr double endless = 1e100;
  longest = std::min(longest, endless);
  longest = stepper.step_within_spectrum(longest / 0.95).value_or(longest);
  if (longest == endless) throw InputError("this system sets no limit to the step; give -ts_dt");
  return stable_step_instead(stepper, longest, 200).value_or(longest);
}

double step_from_trials(const TimeSystem& system, const StepperSettings& settings, double longest) {
  constexpr double most_steps = 1e7;
  const double time = settings.final_time;
  const StepperSettings trial = for_side_run(settings);
  double steps = std::ceil(std::max({100.0, time / longest, 10 * system.forcing.hertz() * time}));
  for (double earlier = 0; steps < most_steps;) {
    const auto found = try_steps(system, trial, steps);
    if (!found || found->first <= 1) break;
    const auto [excess, error] = *found;
    const double enough = std::min(steps * std::sqrt(excess / 0.6), most_steps);
    // Once the error falls with the square of the step, the rest can be foreseen.
    const bool foreseeable = error < 0.05 && error * steps * steps < 1.4 * earlier;
    earlier = error * steps * steps;
    steps = std::ceil(foreseeable ? enough : std::min(3 * steps, enough));
    if (foreseeable) break;
  }
  return time / steps;
}

}  // namespace diasolve

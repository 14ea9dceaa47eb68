#pragma once

#include "solver/time/stepper.hpp"

// The method and the fixed step, where the user names none. All collective.
namespace diasolve {

/// sdirk; but newmark, which keeps energy, for a second-order system in which it cannot swing with
/// steps of about this size.
std::string default_method(const TimeSystem& system, const StepperSettings& settings, double size);

/// A step that would be stable, if `steps` of this size would not be.
std::optional<double> stable_step_instead(Stepper& stepper, double size, std::int64_t steps);

/// Whether explicit steps of this size make `start` grow, where half steps would not. This sees
/// what the outermost eigenvalue of a nonsymmetric system does not tell.
bool grows_by_the_step(const Stepper& stepper, std::span<const double> start, double size,
                       std::int64_t steps);

/// For an explicit method: at most `longest`, and within the stability limit.
double step_from_stability(Stepper& stepper, double longest);

/// The step with which a whole run should meet the tolerance, from trial runs with longer ones. It
/// is at most `longest`.
double step_from_trials(const TimeSystem& system, const StepperSettings& settings, double longest);

}  // namespace diasolve

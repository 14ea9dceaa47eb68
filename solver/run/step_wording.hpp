#pragma once

#include "solver/run/evolve.hpp"
#include "solver/time/step_clock.hpp"

namespace diasolve {

/// A relative error beyond this is worth telling.
inline constexpr double notable_error = 0.01;

struct Failure {
  std::string reason;
  std::string advice;
};

/// Says what went wrong with a run's steps, and what to do about it.
struct StepWording {
  const EvolveSettings& settings;
  Stepper& stepper;
  const StepClock& clock;
  bool by_trials;  // was the step chosen

  Failure past_the_limit(double stable) const;
  Failure collapsed() const;
  Failure explain(StepEnding ending) const;
  /// Of a run that reached its end.
  std::vector<std::string> on_errors(const EvolveSummary& summary) const;
};

}  // namespace diasolve

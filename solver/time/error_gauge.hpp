#pragma once

#include <limits>

#include "solver/time/stepper.hpp"

namespace diasolve {

/// Follows a run, and estimates one kind of its error: the largest |error| at any time, over the
/// largest |x|, both in the 2-norm. Collective.
class ErrorGauge {
 public:
  virtual ~ErrorGauge() = default;

  /// How many steps may be taken after the clock's latest, before the gauge must see x.
  virtual std::int64_t steps_to_next_look(const StepClock&) const { return 1; }
  /// `step` is the clock's latest, and x the state after it.
  virtual void follow(const StepClock& clock, const TimeStep& step, const Vector& x) = 0;
  virtual void exchange(StateArchive& archive) = 0;

  /// Nothing, until there have been steps enough.
  std::optional<double> relative_error() const {
    if (error_ < 0) return {};
    return error_ == 0 ? 0 : error_ / std::max(size_, error_);
  }
  double largest_state() const { return size_; }

 protected:
  void note(double error, double size) {
    error_ = std::max(error_, error);
    size_ = std::max(size_, size);
  }

  double error_ = -1;
  double size_ = 0;
};

/// For the error that a fixed step of this size causes.
std::unique_ptr<ErrorGauge> make_time_gauge(Stepper& stepper, double size);
/// For the error of explicit steps in float32. Null for any others.
std::unique_ptr<ErrorGauge> make_rounding_gauge(Stepper& stepper, double size);

}  // namespace diasolve

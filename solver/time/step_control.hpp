#pragma once

#include "solver/time/stepper.hpp"

namespace diasolve {

/// Sizes a first-order system's steps so that their errors together meet the tolerance. A new size
/// costs a set-up, so sizes change by powers of two, and divide the way to the next stop evenly.
/// Collective.
class StepControl {
 public:
  StepControl(const TimeSystem& system, const StepperSettings& settings, Space& space);

  /// Short enough to need no check.
  double first_size() const { return first_size_; }
  /// At the start, and at a jump.
  void start_again(double time);
  /// Keeps the size `current` if that differs only by rounding.
  TimeStep next(double time, double current) const;

  /// Takes a step's result, and M times its error. Unknowns without mass follow the others, so
  /// their errors do not count.
  void note(const Vector& x, Vector& weighted_error);
  /// Judges what was noted, and adjusts the size. `decay` is the rate at which that error fades.
  bool accepts(const TimeStep& step, double decay);
  bool has_collapsed(double time) const { return wanted_ < 1e-14 * std::max(time, first_size_); }

  void exchange(StateArchive& archive) {
    if (archive.holds("state_size")) archive.scalar("state_size", state_size_);
  }

 private:
  const TimeSystem& system_;
  const StepperSettings& settings_;
  Space& space_;
  Vector inverse_masses_;
  double first_size_;
  double wanted_;
  double since_ = 0;
  double state_size_;  // the largest |x| so far, or a floor for it
  double error_ = 0;
};

/// What x is measured against while it is zero: a small part of what the input would do to the
/// stiffest row.
double least_state_size(const TimeSystem& system, double final_time);

}  // namespace diasolve

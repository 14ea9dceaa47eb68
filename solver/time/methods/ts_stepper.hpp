#pragma once

#include "solver/time/stepper.hpp"

namespace diasolve {

/// A first-order method of PETSc's TS, taken one step at a time. The implicit and the explicit
/// methods differ in the functions that they give it.
class TsStepper : public Stepper {
 public:
  StepEnding advance(TimeStep& step) override;
  const Vector& state() const override { return x_; }
  bool resumes_exactly() const override { return !settings_.adaptive && settings_.method != TSBDF; }
  void exchange(StateArchive& archive) override;

 protected:
  TsStepper(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer);

  /// Applies the settings, once the functions have been given.
  void configure();

  Owned<TS> ts_;
  Vector x_;          // after the last good step
  Owned<Vec> trial_;  // TS's own
  std::int64_t steps_ = 0;
  /// Set by a callback. TS is not told, since an adaptive one would only try again.
  std::optional<StepEnding> failure_;

 private:
  void set_error_tolerances();

  double state_size_ = 0;  // the largest |x| so far, or a floor for it
};

std::unique_ptr<Stepper> make_implicit_ts(const TimeSystem&, const StepperSettings&,
                                          SolveObserver&);
std::unique_ptr<Stepper> make_runge_kutta(const TimeSystem&, const StepperSettings&,
                                          SolveObserver&);

}  // namespace diasolve

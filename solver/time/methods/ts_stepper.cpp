#include "solver/time/methods/ts_stepper.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "solver/time/step_control.hpp"

namespace diasolve {

TsStepper::TsStepper(const TimeSystem& system, const StepperSettings& settings,
                     SolveObserver& observer)
    : Stepper(system, settings, observer),
      x_(space_.copy_of(system.initial)),
      trial_(new_vector_like(as_vec(space_.comm(), space_.rows(), {}))) {
  std::ranges::copy(system.initial, WriteRows(trial_).begin());
  check(TSCreate(space_.comm(), ts_.out()));
  check(TSSetType(ts_, settings.method.c_str()));
  check(TSSetSolution(ts_, trial_));
}

void TsStepper::configure() {
  TSAdapt adapt = nullptr;
  check(TSGetAdapt(ts_, &adapt));
  check(TSAdaptSetType(adapt, settings_.adaptive ? TSADAPTBASIC : TSADAPTNONE));
  check(TSSetMaxStepRejections(ts_, 100));
  if (settings_.customise) settings_.customise(ts_);
  if (!settings_.adaptive) check(TSAdaptSetType(adapt, TSADAPTNONE));
  check(TSSetErrorIfStepFails(ts_, PETSC_FALSE));
  check(TSSetMaxSteps(ts_, std::numeric_limits<PetscInt>::max()));
  // Fixed steps are laid out by our own clock; matching would halve the last two.
  check(TSSetMaxTime(ts_, settings_.adaptive ? settings_.final_time : 1e300));
  check(TSSetExactFinalTime(
      ts_, settings_.adaptive ? TS_EXACTFINALTIME_MATCHSTEP : TS_EXACTFINALTIME_STEPOVER));
}

/// PETSc's own default, an absolute 1e-4, would leave a small state with no control at all.
void TsStepper::set_error_tolerances() {
  if (state_size_ == 0) state_size_ = least_state_size(system_, settings_.final_time);
  state_size_ = std::max(state_size_, space_.largest(x_));
  const double absolute = settings_.absolute_error.value_or(settings_.relative_error * state_size_);
  check(TSSetTolerances(ts_, absolute, nullptr, settings_.relative_error, nullptr));
}

StepEnding TsStepper::advance(TimeStep& step) {
  if (settings_.adaptive) set_error_tolerances();
  check(TSSetTime(ts_, step.start));
  check(TSSetTimeStep(ts_, step.size));
  if (steps_ == 0) {
    check(TSSetUp(ts_));
    check(TSViewFromOptions(ts_, nullptr, "-ts_view"));
    check(TSMonitor(ts_, 0, step.start, trial_));
  }
  // A stage carried over from the step before would be missing from a checkpoint.
  if (resumes_exactly()) check(TSRestartStep(ts_));
  check(TSStep(ts_));
  if (failure_) return *failure_;
  if (!within_range(space_.norm(read_only(ReadRows(trial_))))) return StepEnding::overflowed;
  TSConvergedReason reason = TS_CONVERGED_ITERATING;
  check(TSGetConvergedReason(ts_, &reason));
  if (reason < 0) return StepEnding::rejected;

  space_.combine(x_, 1 * read_only(ReadRows(trial_)));
  if (settings_.adaptive) {
    check(TSGetTime(ts_, &step.end));
    check(TSGetTimeStep(ts_, &step.size));
  }
  check(TSMonitor(ts_, static_cast<PetscInt>(++steps_), step.end, trial_));
  return StepEnding::taken;
}

void TsStepper::exchange(StateArchive& archive) {
  diasolve::exchange(archive, "x", x_);
  archive.number("ts_steps", steps_);
  if (solver_) solver_->exchange(archive);
  if (archive.loading()) std::ranges::copy(x_.on_host(), WriteRows(trial_).begin());
}

std::unique_ptr<Stepper> make_ts_stepper(const TimeSystem& system, const StepperSettings& settings,
                                         SolveObserver& observer) {
  return (settings.method == TSRK ? make_runge_kutta : make_implicit_ts)(system, settings,
                                                                         observer);
}

}  // namespace diasolve

#include "solver/run/step_wording.hpp"

#include <fmt/core.h>

#include <cmath>

#include "solver/choice/advice.hpp"

namespace diasolve {
namespace {

/// Rounded down to two digits, so that it can be typed as it is.
double two_digits(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::floor(value / unit) * unit;
}

}  // namespace

Failure StepWording::past_the_limit(double stable) const {
  return Failure{
      "unstable",
      fmt::format("the step {:g} is past the stability limit of {} for this system. "
                  "-ts_dt {:.2g} would be stable; or use an implicit method, -ts_type {}",
                  clock.size(), settings.stepper.method, two_digits(stable),
                  stepper.system().order == 1 ? "sdirk" : "newmark")};
}

Failure StepWording::collapsed() const {
  return Failure{"step_rejected", fmt::format("the step has collapsed to {:.2g} at t = {:g}, "
                                              "too short ever to end the run: the error "
                                              "tolerance is near rounding, or the solution is "
                                              "not smooth. Raise -ts_rtol or -ts_atol",
                                              clock.size(), clock.time())};
}

Failure StepWording::explain(StepEnding ending) const {
  const std::string where = fmt::format("step {}, from t = {:g}", clock.steps() + 1, clock.time());
  if (ending == StepEnding::overflowed) {
    return {"unstable",
            fmt::format(
                "the state overflowed in {}: the system or the method is unstable. Check the sign "
                "of the matrix (-stiffness takes K, -matrix takes -K), or try -ts_dt {:.2g}",
                where, two_digits(clock.size() / 2))};
  }
  if (ending == StepEnding::rejected) {
    return {
        "step_rejected",
        fmt::format("no size of {} met the error tolerance; raise -ts_rtol or -ts_atol", where)};
  }
  StepSolver& solver = *stepper.solver();
  return {std::string(name_of(solver.latest().ending)),
          fmt::format("in {}, the solve was {}", where,
                      diasolve::explain(solver.latest(), solver.linear_solver()))};
}

std::vector<std::string> StepWording::on_errors(const EvolveSummary& summary) const {
  std::vector<std::string> notices;
  const StepperSettings& asked = settings.stepper;
  const double error = summary.time_error.value_or(0);
  // A resumed run keeps the step that was chosen for a shorter one.
  const bool missed = by_trials && !asked.absolute_error && error > 2 * asked.relative_error;
  if (error > notable_error || missed) {
    notices.push_back(fmt::format(
        "the step size causes an error of {}; {}",
        error > 0.99 ? "100% or more" : fmt::format("about {:.2g}%", 100 * error),
        by_trials ? "give a shorter -ts_dt and no tolerance, or start again if this was resumed"
        : settings.step > 0 ? "shorten -ts_dt, or give -ts_rtol in its place"
                            : "give a shorter -ts_dt, or a smaller -ts_rtol"));
  }
  const double rounding = summary.rounding_error.value_or(0);
  if (rounding > std::max(summary.time_error.value_or(0), 1e-6)) {
    notices.push_back(fmt::format(
        "float32 multiplies cause an error of {:.1e}, which is more than the step size does; "
        "-dia_device host has none",
        rounding));
  }
  return notices;
}

}  // namespace diasolve

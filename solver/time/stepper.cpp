#include "solver/time/stepper.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/errors.hpp"

namespace diasolve {

std::vector<std::string> first_order_methods() { return {"beuler", "cn", "theta", "bdf", "rk"}; }
std::vector<std::string> second_order_methods() { return {"newmark", "leapfrog"}; }

std::unique_ptr<Stepper> make_stepper(const TimeSystem& system, const StepperSettings& settings,
                                      SolveObserver& observer) {
  const std::vector<std::string> methods =
      system.order == 1 ? first_order_methods() : second_order_methods();
  if (std::ranges::count(methods, settings.method) == 0) {
    throw InputError(fmt::format("-ts_type {} is not for a system of -order {}; choose from {}",
                                 settings.method, system.order, fmt::join(methods, ", ")));
  }
  if (settings.spectral_radius && settings.method != "newmark") {
    throw InputError("-ts_alpha_radius is for -ts_type newmark");
  }
  if (system.order == 1) return make_ts_stepper(system, settings, observer);
  if (settings.adaptive) {
    throw InputError(
        fmt::format("-ts_type {} takes fixed steps; remove -ts_adapt_type, -ts_rtol and -ts_atol",
                    settings.method));
  }
  return (settings.method == "newmark" ? make_newmark : make_leapfrog)(system, settings, observer);
}

Stepper::Stepper(const TimeSystem& system, StepperSettings settings, SolveObserver& observer)
    : system_(system),
      settings_(std::move(settings)),
      observer_(observer),
      stiffness_(std::make_shared<DeviceMatrix>(system.stiffness, settings_.device)),
      space_(stiffness_->operators().space()) {}

std::shared_ptr<DeviceMatrix> Stepper::for_right_sides(
    const std::shared_ptr<const System>& matrix) const {
  if (!matrix) return {};
  auto placed = matrix == system_.stiffness
                    ? stiffness_
                    : std::make_shared<DeviceMatrix>(matrix, settings_.device);
  if (DeviceOperator& fast = placed->operators().fast(); !fast.single_precision()) fast.plan();
  return placed;
}

void Stepper::make_solver() {
  // How many steps there will be may change at a resume, and must not change the solver.
  constexpr double usual_steps = 100;
  solver_ =
      std::make_unique<StepSolver>(system_, implicit_, settings_.device, settings_.solver,
                                   settings_.adaptive && implicit_ ? 1 : usual_steps, observer_);
}

void Stepper::set_up_implicit() {
  implicit_ = true;
  stiffness_ = for_right_sides(system_.stiffness);
  mass_ = for_right_sides(system_.mass);
  damping_ = for_right_sides(system_.damping);
  make_solver();
}

void Stepper::set_up_explicit() {
  if (system_.mass && !system_.mass->traits().positive_diagonal) {
    throw InputError(
        fmt::format("-ts_type {} is explicit, and needs a mass matrix with a positive "
                    "diagonal; use -ts_type {}, which takes a singular one",
                    settings_.method, system_.order == 1 ? "beuler or cn" : "newmark"));
  }
  DeviceOperator& fast = stiffness_->operators().fast();
  fast.plan();
  if (fast.single_precision()) {
    observer_.notice(
        "explicit steps multiply in float32 on this device, and nothing corrects them: "
        "expect no more than six or seven digits");
  }
  if (is_diagonal(system_.mass.get()) && is_diagonal(system_.damping.get())) return;
  damping_ = for_right_sides(system_.damping);
  make_solver();
}

void Stepper::add_product(const std::shared_ptr<DeviceMatrix>& matrix, double scale,
                          const Vector& x, Vector& y) {
  if (matrix) {
    if (!product_) product_ = space_.zeros();
    matrix->operators().in_double().multiply(x, *product_);
  }
  space_.combine(y, 1 * y, scale * (matrix ? *product_ : x));
}

void Stepper::find_force(double time, const Vector& x, Vector& y) {
  Operators& stiffness = stiffness_->operators();
  (implicit_ ? stiffness.in_double() : stiffness.fast()).multiply(x, y);
  space_.combine(y, -1 * y);
  system_.forcing.add_to(y, 1, time);
}

std::vector<Operators*> Stepper::operators() const {
  std::vector<Operators*> all;
  for (const auto& matrix : {stiffness_, mass_, damping_}) {
    if (matrix) all.push_back(&matrix->operators());
  }
  if (solver_)
    all.insert(implicit_ ? all.begin() : all.end(), &solver_->linear_solver().operators());
  return all;
}

}  // namespace diasolve

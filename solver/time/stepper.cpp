#include "solver/time/stepper.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "solver/time/spectrum.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

/// Jacobi suits any mass matrix that is well clear of singular.
std::unique_ptr<StepSolver> make_mass_solver(const TimeSystem& system,
                                             const StepperSettings& settings,
                                             SolveObserver& observer) {
  const SolverSettings plain{.preconditioner = PCJACOBI, .tolerances = {1e-10, 0, 1000}};
  return std::make_unique<StepSolver>(system, false, for_side_run(settings).device, plain, 1,
                                      observer);
}

}  // namespace

StepperSettings for_side_run(StepperSettings settings) {
  settings.adaptive = false;
  const auto is_simulated = [](const Device* device) { return device->info().simulated; };
  if (is_simulated(settings.device.device)) settings.device = on_host(settings.device);
  settings.device.view = false;
  if (const auto users = settings.customise) {
    settings.customise = [users](TS ts) {
      users(ts);
      check(TSMonitorCancel(ts));
    };
  }
  if (const auto users = settings.solver.petsc.customise) {
    settings.solver.petsc.customise = [users](KSP ksp) {
      users(ksp);
      check(KSPMonitorCancel(ksp));
    };
  }
  return settings;
}

bool has_singular_mass(const TimeSystem& system, const StepperSettings& settings) {
  if (!system.mass) return false;
  const Traits& traits = system.mass->traits();
  if (traits.empty_rows > 0 || traits.zero_on_diagonal) return true;
  if (traits.dominance < 0.999) return false;
  SolveObserver unheard;
  const std::unique_ptr<StepSolver> solver = make_mass_solver(system, settings, unheard);
  solver->set_weights({.mass = 1});
  // In the units that give M a diagonal of ones, b is of size 1.
  std::vector<double> roots = system.mass->view().diagonal();
  for (double& root : roots) root = std::sqrt(std::abs(root));
  Space& space = solver->linear_solver().operators().space();
  const Vector units = space.copy_of(roots);
  Vector b = space.copy_of(noise_in(space.rows()));
  Vector x = space.zeros();
  space.scale_rows(b, {&units}, b);
  if (!solver->solve_apart(b, x)) return true;
  space.scale_rows(x, {&units}, x);
  return space.largest(x) > 1e4;
}

std::vector<std::string> first_order_methods() {
  return {"sdirk", "beuler", "cn", "theta", "bdf", "rk"};
}
std::vector<std::string> second_order_methods() { return {"newmark", "sdirk", "leapfrog"}; }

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
  if (settings.method == "sdirk") return make_sdirk(system, settings, observer);
  if (system.order == 1) return make_ts_stepper(system, settings, observer);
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
  const double solves = !settings_.adaptive || !implicit_ ? usual_steps
                        : settings_.method == "sdirk"     ? 20
                                                          : 1;
  solver_ = std::make_unique<StepSolver>(system_, implicit_, settings_.device, settings_.solver,
                                         solves, observer_);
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
                    "diagonal; use -ts_type sdirk, which takes a singular one",
                    settings_.method));
  }
  stiffness_->operators().fast().plan();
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

void Stepper::set_product(const std::shared_ptr<DeviceMatrix>& matrix, double scale,
                          const Vector& x, Vector& y) {
  if (matrix) matrix->operators().in_double().multiply(x, y);
  space_.combine(y, scale * (matrix ? y : x));
}

void Stepper::find_force(std::span<const double> inputs, const Vector& x, Vector& y) {
  Operators& stiffness = stiffness_->operators();
  (implicit_ ? stiffness.in_double() : stiffness.fast()).multiply(x, y);
  space_.combine(y, -1 * y);
  system_.forcing.add_to(y, {}, inputs);
}

void Stepper::accelerate(double time, const Vector& x, const Vector& v, double lead, Vector& a) {
  if (!mass_solver_) mass_solver_ = make_mass_solver(system_, settings_, unheard_);
  if (!damping_) damping_ = for_right_sides(system_.damping);
  Vector force = space_.zeros();
  find_force(system_.forcing.at(time), x, force);
  if (damping_) add_product(damping_, -1, v, force);
  const auto massless = massless_rows(system_);
  for (Index row = 0; massless && row < force.size(); ++row) {
    if ((*massless)[row] != 0) force.on_host()[row] = 0;
  }
  mass_solver_->set_weights({.mass = 1, .damping = lead}, massless);
  space_.combine(a);
  // A singular M may leave none to be found.
  if (!mass_solver_->solve_apart(force, a) && mass_solver_->latest().residual > 1e-6)
    space_.combine(a);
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

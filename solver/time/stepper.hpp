#pragma once

#include <petscts.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/time/step_clock.hpp"
#include "solver/time/step_solver.hpp"

namespace diasolve {

struct StepperSettings {
  std::string method;  // empty for the default
  bool adaptive = false;
  double final_time = 0;
  // What steps of our choosing may cause. The relative error is of the largest |x| so far.
  double relative_error = 1e-4;
  std::optional<double> absolute_error;
  std::optional<double> spectral_radius;  // of generalised alpha, at infinite frequency
  /// Has the last word on one of PETSc's methods, as TSSetFromOptions does.
  std::function<void(TS)> customise;
  int block_steps = 0;  // that leapfrog takes over rows while they are in cache; 0 to choose
  DeviceChoice device;
  SolverSettings solver;
};

/// What is wanted of each of several steps that are taken together.
struct Watch {
  std::span<const Index> rows;           // ascending
  std::vector<double>* peaks = nullptr;  // raised to each |x|
  std::vector<double> values;            // of those rows, after each step in turn
};

/// One method of time stepping, and its state. Collective.
class Stepper {
 public:
  virtual ~Stepper() = default;

  /// Forms and plans what steps of this size need. Comes before everything else.
  virtual void prepare(double size) = 0;

  /// Leaves the state as it was unless the step is taken. An adaptive method may shorten `step`,
  /// and sets its size to the one that it would try next.
  virtual StepEnding advance(TimeStep& step) = 0;

  /// How many steps of this size may go to `advance_together` now; often none.
  virtual int most_together(double /*size*/) const { return 0; }
  virtual StepEnding advance_together(std::span<const TimeStep> /*steps*/, Watch& /*watch*/) {
    return StepEnding::rejected;
  }

  virtual const Vector& state() const = 0;

  /// Of a second-order system, at the time that it has reached.
  virtual void find_motion(double /*time*/, Vector& /*velocity*/, Vector* /*acceleration*/) {}

  /// The size of any motion that the latest step was too long to follow and has damped away, though
  /// it would still be there after `time`.
  virtual double lost_motion(double /*time*/) { return 0; }

  /// The order of an explicit method.
  virtual int accuracy() const { return 2; }
  /// A step within this method's limit for the outermost eigenvalue, if `size` is past it. May
  /// come before `prepare`.
  virtual std::optional<double> step_within_spectrum(double /*size*/) { return {}; }

  virtual bool resumes_exactly() const { return true; }
  /// The state, x included.
  virtual void exchange(StateArchive& archive) = 0;

  const TimeSystem& system() const { return system_; }
  const StepperSettings& settings() const { return settings_; }
  Space& space() const { return space_; }
  bool in_single_precision() const { return stiffness_->operators().fast().single_precision(); }
  /// Null if no step needs a solve.
  StepSolver* solver() const { return solver_.get(); }
  /// Those in use, the busiest first.
  std::vector<Operators*> operators() const;

 protected:
  Stepper(const TimeSystem& system, StepperSettings settings, SolveObserver& observer);

  /// For an implicit method. Products with K, M and D go into right-hand sides, which nothing
  /// checks, so on a float32 device they are left to the host.
  void set_up_implicit();
  /// For an explicit method, whose products with K are its main work and run on the device. It
  /// gets a solver unless M and D are diagonal.
  void set_up_explicit();

  /// y += scale A x in double, for A one of the matrices below; a null one is the identity.
  void add_product(const std::shared_ptr<DeviceMatrix>& matrix, double scale, const Vector& x,
                   Vector& y);
  /// y = scale A x, likewise.
  void set_product(const std::shared_ptr<DeviceMatrix>& matrix, double scale, const Vector& x,
                   Vector& y);
  /// y = B inputs - K x.
  void find_force(std::span<const double> inputs, const Vector& x, Vector& y);
  /// Solves (M + lead D) a = B u(time) - K x - D v, with a = 0 in a row that has no mass.
  void accelerate(double time, const Vector& x, const Vector& v, double lead, Vector& a);

  const TimeSystem& system_;
  StepperSettings settings_;
  SolveObserver& observer_;
  std::shared_ptr<DeviceMatrix> stiffness_;
  std::shared_ptr<DeviceMatrix> mass_;
  std::shared_ptr<DeviceMatrix> damping_;
  Space& space_;
  std::unique_ptr<StepSolver> solver_;

 private:
  std::shared_ptr<DeviceMatrix> for_right_sides(const std::shared_ptr<const System>& matrix) const;
  void make_solver();

  bool implicit_ = false;
  std::optional<Vector> product_;
  SolveObserver unheard_;
  std::unique_ptr<StepSolver> mass_solver_;
};

std::vector<std::string> first_order_methods();
std::vector<std::string> second_order_methods();
inline bool is_explicit(const std::string& method) {
  return method == "rk" || method == "leapfrog";
}

/// For a run that only serves another: in double, with fixed steps, and with no monitors.
StepperSettings for_side_run(StepperSettings settings);

/// Collective. Also true of an M that is too near singular to solve with simply.
bool has_singular_mass(const TimeSystem& system, const StepperSettings& settings);

/// A method that does not suit the system or the settings is an InputError on every rank.
/// `observer` is told the notices.
std::unique_ptr<Stepper> make_stepper(const TimeSystem& system, const StepperSettings& settings,
                                      SolveObserver& observer);

std::unique_ptr<Stepper> make_ts_stepper(const TimeSystem&, const StepperSettings&, SolveObserver&);
std::unique_ptr<Stepper> make_sdirk(const TimeSystem&, const StepperSettings&, SolveObserver&);
std::unique_ptr<Stepper> make_newmark(const TimeSystem&, const StepperSettings&, SolveObserver&);
std::unique_ptr<Stepper> make_leapfrog(const TimeSystem&, const StepperSettings&, SolveObserver&);

}  // namespace diasolve

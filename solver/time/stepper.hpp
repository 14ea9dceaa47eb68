#pragma once

#include <petscts.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solver/time/step_clock.hpp"
#include "solver/time/step_solver.hpp"

namespace diasolve {

enum class StepEnding { taken, solve_failed, overflowed, rejected };

struct StepperSettings {
  std::string method;
  bool adaptive = false;
  double final_time = 0;
  // Of each adaptive step. With no absolute error, it follows the size of the state.
  double relative_error = 0;
  std::optional<double> absolute_error;
  double input_peak = 0;                  // the largest |u|
  std::optional<double> spectral_radius;  // of generalised alpha, at infinite frequency
  /// Has the last word on one of PETSc's methods, as TSSetFromOptions does.
  std::function<void(TS)> customise;
  DeviceChoice device;
  SolverSettings solver;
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

  virtual const Vector& state() const = 0;

  /// A step that would be stable, if `size` is past this method's limit.
  virtual std::optional<double> stable_step_instead(double /*size*/) { return {}; }

  virtual bool resumes_exactly() const { return true; }
  /// The state, x included.
  virtual void exchange(StateArchive& archive) = 0;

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
  /// y = B u(time) - K x.
  void find_force(double time, const Vector& x, Vector& y);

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
};

/// False for NaN, and well before a vector's square overflows.
inline bool within_range(double norm) { return norm < 1e150; }

std::vector<std::string> first_order_methods();
std::vector<std::string> second_order_methods();

/// A method that does not suit the system or the settings is an InputError on every rank.
/// `observer` is told the notices.
std::unique_ptr<Stepper> make_stepper(const TimeSystem& system, const StepperSettings& settings,
                                      SolveObserver& observer);

std::unique_ptr<Stepper> make_ts_stepper(const TimeSystem&, const StepperSettings&, SolveObserver&);
std::unique_ptr<Stepper> make_newmark(const TimeSystem&, const StepperSettings&, SolveObserver&);
std::unique_ptr<Stepper> make_leapfrog(const TimeSystem&, const StepperSettings&, SolveObserver&);

}  // namespace diasolve

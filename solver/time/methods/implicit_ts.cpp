#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "solver/time/methods/ts_stepper.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

constexpr const char* stepper_key = "diasolve_stepper";

/// Costs nothing: PETSc remembers the norm of a vector that it has set.
bool known_to_be_zero(Vec vector) {
  PetscBool known = PETSC_FALSE;
  double norm = 1;
  check(VecNormAvailable(vector, NORM_2, &known, &norm));
  return known && norm == 0;
}

/// beuler, cn, theta and bdf. TS poses each stage as F(t, x, x') = M x' + K x - B u = 0, with
/// x' = shift x + a known part. In place of its Newton solver, ours solves
/// (shift M + K) x = -F(x = 0).
class ImplicitTs final : public TsStepper {
 public:
  ImplicitTs(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer)
      : TsStepper(system, settings, observer),
        b_(space_.zeros()),
        stage_(space_.zeros()),
        zero_(new_vector_like(trial_)),
        residual_(new_vector_like(trial_)),
        jacobian_(create_shell(stiffness_, ShellUse::exact)) {
    set_up_implicit();
    SNES stage_solver = nullptr;
    check(TSGetSNES(ts_, &stage_solver));
    check(SNESSetType(stage_solver, SNESSHELL));
    // No option may come between TS and the two functions below, so the SNES reads none, and they
    // are given after the TS has read its own.
    check(SNESSetOptionsPrefix(stage_solver, "diasolve_stage_"));
    check(TSSetIFunction(ts_, nullptr, residual, this));
    configure();
    check(TSSetIJacobian(ts_, jacobian_, jacobian_, note_shift, this));
    if (type_of(stage_solver) != SNESSHELL) {
      throw InputError("-ts_problem_type does not apply: each step is one linear solve");
    }
    check(SNESShellSetSolve(stage_solver, solve_stage));
    attach(as_object(stage_solver), stepper_key, std::make_unique<ImplicitTs*>(this));
    check_method();
  }

  void prepare(double size) override { set_shift(1 / (theta_ * size)); }

  StepEnding advance(TimeStep& step) override {
    if (steps_ == 0 && theta_ < 1 && breaks_constraints(step.start)) return settle(step);
    return TsStepper::advance(step);
  }

 private:
  void check_method() {
    if (settings_.method == TSBDF) {
      PetscInt order = 0;
      check(TSBDFGetOrder(ts_, &order));
      if (order > 2 && !settings_.adaptive) {
        observer_.notice(
            "bdf starts with low-order steps, so with fixed steps its error is of second "
            "order at best; -ts_rtol makes them adaptive");
      }
      return;
    }
    // The midpoint form meets a constraint between the steps, and lets x swing about it.
    if (settings_.method == TSTHETA && massless_rows(system_))
      check(TSThetaSetEndpoint(ts_, PETSC_TRUE));
    check(TSThetaGetTheta(ts_, &theta_));
    if (!(theta_ >= 0.5 && theta_ <= 1)) {
      throw InputError(
          fmt::format("-ts_theta_theta takes a number from 0.5 to 1, not {}: below 0.5 the "
                      "method is stable only for short steps",
                      theta_));
    }
  }

  void set_shift(double shift) { solver_->set_weights({.mass = shift, .stiffness = 1}); }

  /// Whether a row without mass, which is a constraint, is not met at the start.
  bool breaks_constraints(double time) {
    const auto massless = massless_rows(system_);
    if (!massless) return false;
    find_force(system_.forcing.at(time), x_, b_);
    return weighted_norm(space_.comm(), b_.on_host(), *massless) > 1e-12 * space_.norm(b_);
  }

  /// The theta method would swing about such a constraint for ever. Two half steps of backward
  /// Euler meet it, and keep second order (Rannacher's start).
  StepEnding settle(TimeStep& step) {
    observer_.notice(
        "the initial state does not meet the equations that have no mass, so the first "
        "step is two half steps of backward Euler");
    const double shift = 2 / step.size;
    set_shift(shift);
    space_.combine(stage_, 1 * x_);
    for (const double time : {step.start + step.size / 2, step.end}) {
      space_.combine(b_);
      system_.forcing.add_to(b_, 1, time);
      add_product(mass_, shift, stage_, b_);
      const StepEnding ending = solver_->solve(time, b_, stage_);
      if (ending != StepEnding::taken) return ending;
    }
    std::swap(x_, stage_);
    std::ranges::copy(x_.on_host(), WriteRows(trial_).begin());
    ++steps_;
    return StepEnding::taken;
  }

  static PetscErrorCode residual(TS, PetscReal time, Vec x, Vec rate, Vec result, void* context) {
    return guard([&] {
      auto& self = *static_cast<ImplicitTs*>(context);
      const WriteRows rows(result);
      Vector sum(rows);
      self.space_.combine(sum);
      self.system_.forcing.add_to(sum, -1, time);
      if (!known_to_be_zero(x)) self.add_product(self.stiffness_, 1, read_only(ReadRows(x)), sum);
      if (!known_to_be_zero(rate)) self.add_product(self.mass_, 1, read_only(ReadRows(rate)), sum);
    });
  }

  static PetscErrorCode note_shift(TS, PetscReal time, Vec, Vec, PetscReal shift, Mat, Mat,
                                   void* context) {
    auto& self = *static_cast<ImplicitTs*>(context);
    self.stage_time_ = time;
    self.stage_shift_ = shift;
    return petsc_success;
  }

  static PetscErrorCode solve_stage(SNES snes, Vec x) {
    return guard([&] { (*attached<ImplicitTs*>(as_object(snes), stepper_key))->solve(snes, x); });
  }

  void solve(SNES snes, Vec x) {
    if (failure_) return;
    check(VecSet(zero_, 0));
    check(SNESComputeFunction(snes, zero_, residual_));
    space_.combine(b_, -1 * read_only(ReadRows(residual_)));
    check(SNESComputeJacobian(snes, zero_, jacobian_, jacobian_));
    // bdf's shift wavers with the rounding of its times. That much is moved to the right-hand side.
    const double excess = solver_->weights().mass - stage_shift_;
    if (std::abs(excess) > 1e-9 * stage_shift_ || resumes_exactly()) {
      set_shift(stage_shift_);
    } else if (excess != 0) {
      add_product(mass_, excess, read_only(ReadRows(x)), b_);
    }
    space_.combine(stage_, 1 * x_);
    const StepEnding ending = solver_->solve(stage_time_, b_, stage_);
    if (ending == StepEnding::taken) {
      std::ranges::copy(stage_.on_host(), WriteRows(x).begin());
    } else {
      failure_ = ending;
    }
  }

  double theta_ = 1;
  double stage_time_ = 0;
  double stage_shift_ = 0;
  Vector b_;
  Vector stage_;
  Owned<Vec> zero_;
  Owned<Vec> residual_;
  Owned<Mat> jacobian_;  // TS wants one, and never multiplies by it
};

}  // namespace

std::unique_ptr<Stepper> make_implicit_ts(const TimeSystem& system, const StepperSettings& settings,
                                          SolveObserver& observer) {
  return std::make_unique<ImplicitTs>(system, settings, observer);
}

}  // namespace diasolve

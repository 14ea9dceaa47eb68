#include <algorithm>
#include <numbers>
#include <numeric>

#include "solver/time/methods/ts_stepper.hpp"
#include "solver/time/spectrum.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

/// R(z), by which one step multiplies a solution of x' = lambda x, for z = h lambda.
class Amplification {
 public:
  explicit Amplification(TS ts) {
    PetscInt stages = 0;
    const double* a = nullptr;
    const double* b = nullptr;
    check(TSRKGetTableau(ts, &stages, &a, &b, nullptr, &embedded_, nullptr, nullptr, nullptr));
    // The coefficient of z^k is b' A^(k-1) 1.
    std::vector<double> powers(stages, 1.0);
    for (PetscInt k = 0; k < stages; ++k) {
      coefficients_.push_back(std::inner_product(powers.begin(), powers.end(), b, 0.0));
      for (PetscInt i = stages - 1; i >= 0; --i) {
        powers[i] = std::inner_product(powers.begin(), powers.begin() + i, a + i * stages, 0.0);
      }
    }
  }

  bool estimates_its_error() const { return embedded_ != nullptr; }

  /// How far the stable region reaches along -e^(i angle), for an angle from 0 to a right angle.
  double reach(double angle) const {
    constexpr double stride = 1e-4;
    // On the imaginary axis several methods grow, but by no more than their own error.
    const double allowed = angle == 0 ? 1 : 1.001;
    double radius = stride;
    while (std::abs(at(-std::polar(radius + stride, angle))) <= allowed) radius += stride;
    return radius;
  }

 private:
  std::complex<double> at(std::complex<double> z) const {
    std::complex<double> sum = 0;
    for (std::size_t k = coefficients_.size(); k-- > 0;) sum = sum * z + coefficients_[k];
    return sum;
  }

  std::vector<double> coefficients_{1};
  const double* embedded_ = nullptr;
};

/// PETSc's explicit Runge-Kutta methods take no mass matrix, so each stage solves with it here.
class RungeKutta final : public TsStepper {
 public:
  RungeKutta(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer)
      : TsStepper(system, settings, observer) {
    set_up_explicit();
    if (solver_) force_ = space_.zeros();
    if (system.mass && !solver_) {
      std::vector<double> masses = system.mass->view().diagonal();
      for (double& mass : masses) mass = 1 / mass;
      inverse_masses_ = space_.copy_of(masses);
    }
    check(TSSetRHSFunction(ts_, nullptr, rate, this));
    configure();
    if (settings.adaptive && !Amplification(ts_).estimates_its_error()) {
      throw InputError(
          "this -ts_rk_type has no error estimate, so its steps cannot adapt; use 3bs or 5dp");
    }
  }

  void prepare(double) override {
    if (solver_) solver_->set_weights({.mass = 1});
  }

  int accuracy() const override {
    PetscInt order = 0;
    check(TSRKGetOrder(ts_, &order));
    return static_cast<int>(order);
  }

  std::optional<double> step_within_spectrum(double size) override {
    prepare(size);
    constexpr double right_angle = std::numbers::pi / 2;
    const Amplification method(ts_);
    const bool real = system_.stiffness->traits().symmetric;
    const double everywhere =
        std::min({method.reach(0), method.reach(2 * right_angle / 3), method.reach(right_angle)});
    const std::complex<double> outermost = outermost_eigenvalue(
        system_, space_, solver_.get(), (real ? method.reach(0) : everywhere) / size);
    // A mode that truly grows is no fault of the method.
    if (outermost.imag() == 0 && outermost.real() <= 0) return {};
    const double reach = method.reach(std::min(std::abs(std::arg(outermost)), right_angle));
    if (size * std::abs(outermost) <= reach) return {};
    return 0.95 * (real ? reach : std::min(reach, everywhere)) / std::abs(outermost);
  }

 private:
  static PetscErrorCode rate(TS, PetscReal time, Vec x, Vec result, void* context) {
    return guard([&] {
      const WriteRows rows(result);
      Vector rate(rows);
      static_cast<RungeKutta*>(context)->find_rate(time, read_only(ReadRows(x)), rate);
    });
  }

  /// M^-1 (B u - K x).
  void find_rate(double time, const Vector& x, Vector& rate) {
    find_force(system_.forcing.at(time), x, solver_ ? force_ : rate);
    if (inverse_masses_) space_.scale_rows(rate, {&*inverse_masses_}, rate);
    if (!solver_) return;
    space_.combine(rate);
    if (failure_) return;
    const StepEnding ending = solver_->solve(time, force_, rate);
    if (ending != StepEnding::taken) failure_ = ending;
  }

  Vector force_;
  std::optional<Vector> inverse_masses_;
};

}  // namespace

std::unique_ptr<Stepper> make_runge_kutta(const TimeSystem& system, const StepperSettings& settings,
                                          SolveObserver& observer) {
  return std::make_unique<RungeKutta>(system, settings, observer);
}

}  // namespace diasolve

#include "solver/time/spectrum.hpp"

#include <algorithm>
#include <cmath>

#include "solver/krylov/tridiagonal.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

/// Gershgorin's bound, for a diagonal M.
double largest_row_sum(const TimeSystem& system) {
  const std::vector<double> mass = diagonal_of(system, system.mass.get(), 1);
  const std::vector<double> sums = row_sizes(system, system.stiffness.get());
  double bound = 0;
  for (std::size_t row = 0; row < sums.size(); ++row)
    bound = std::max(bound, sums[row] / mass[row]);
  return reduce(system.stiffness->comm(), MPI_MAX, bound);
}

class Pencil {
 public:
  Pencil(const TimeSystem& system, Space& space, StepSolver* solver)
      : system_(system), space_(space), solver_(solver), force_(space.zeros()) {
    std::vector<double> masses = diagonal_of(system, system.mass.get(), 1);
    for (double& mass : masses) mass = 1 / mass;
    inverse_masses_ = space.copy_of(masses);
  }

  /// Lanczos, in M's inner product. Its estimate rises towards the eigenvalue, so it goes on for
  /// as long as the estimate is just short of `safe`.
  double symmetric(double safe) {
    constexpr int least_steps = 40;
    constexpr int most_steps = 1000;
    Vector current = start();  // M times the Lanczos vector, times `norm`
    Vector previous = space_.zeros();
    Vector vector = space_.zeros();
    Tridiagonal lanczos;
    divide_by_mass(current, vector);
    double norm = std::sqrt(dot(current, vector));
    for (int step = 1;; ++step) {
      space_.combine(vector, 1 / norm * vector);
      space_.combine(current, 1 / norm * current);
      system_.stiffness->multiply(vector.on_host(), force_.on_host());
      if (step > 1) lanczos.beside.push_back(norm);
      lanczos.diagonal.push_back(dot(force_, vector));
      space_.combine(previous, 1 * force_, -lanczos.diagonal.back() * current,
                     (step == 1 ? 0 : -norm) * previous);
      std::swap(previous, current);
      divide_by_mass(current, vector);
      norm = std::sqrt(std::max(dot(current, vector), 0.0));
      const double estimate = lanczos.eigenvalue(step - 1);
      const double doubt = 20.0 / (step * step);
      const bool clear = estimate > safe || estimate * (1 + doubt) < safe;
      if (norm <= 1e-12 * std::abs(estimate) || step == most_steps ||
          (step >= least_steps && clear)) {
        return estimate;
      }
    }
  }

  /// The power method. The modulus is its rate of growth, and the angle comes from the two-term
  /// recurrence that its last three vectors satisfy best.
  std::complex<double> general() {
    constexpr int steps = 400;
    Vector older = start();
    Vector old = space_.zeros();
    Vector newest = space_.zeros();
    double logarithms = 0;
    for (int step = 0; step < steps; ++step) {
      apply(older, old);
      const double growth = space_.norm(old);
      if (growth == 0) return 0;
      space_.combine(old, 1 / growth * old);
      if (step >= steps / 4) logarithms += std::log(growth);
      std::swap(older, old);
    }
    const double modulus = std::exp(logarithms / (0.75 * steps));
    apply(older, old);
    apply(old, newest);
    const double overlap = dot(older, old);
    const double square = dot(old, old);
    const double determinant = square - overlap * overlap;
    if (determinant <= 1e-8 * square) return std::copysign(modulus, overlap);
    // newest = sum old - product older, for the sum and product of a pair of eigenvalues.
    const double sum = (dot(newest, old) - overlap * dot(newest, older)) / determinant;
    const double product = sum * overlap - dot(newest, older);
    if (sum * sum >= 4 * product) return std::copysign(modulus, sum);
    return std::polar(modulus, std::acos(sum / (2 * std::sqrt(product))));
  }

 private:
  double dot(const Vector& a, const Vector& b) { return space_.dot(a, b); }

  Vector start() const { return space_.copy_of(noise_in(space_.rows())); }

  void divide_by_mass(const Vector& b, Vector& x) {
    if (!solver_) return space_.scale_rows(x, {&inverse_masses_}, b);
    space_.combine(x);
    if (!solver_->solve_apart(b, x) && is_breakdown(solver_->latest().ending)) {
      throw InputError(
          "an explicit method must solve with the mass matrix, which seems to be singular; use an "
          "implicit -ts_type");
    }
  }

  void apply(const Vector& x, Vector& y) {
    system_.stiffness->multiply(x.on_host(), force_.on_host());
    divide_by_mass(force_, y);
  }

  const TimeSystem& system_;
  Space& space_;
  StepSolver* solver_;
  Vector force_;
  Vector inverse_masses_;
};

}  // namespace

std::vector<double> noise_in(const Share& rows) {
  std::vector<double> noise(rows.size());
  for (Index row = 0; row < rows.size(); ++row) noise[row] = noise_at(rows.first + row) - 0.49;
  return noise;
}

std::complex<double> outermost_eigenvalue(const TimeSystem& system, Space& space,
                                          StepSolver* solver, double safe) {
  const bool lumped = is_diagonal(system.mass.get());
  if (lumped && largest_row_sum(system) <= safe) return 0;
  Pencil pencil(system, space, lumped ? nullptr : solver);
  return has_symmetric_pencil(system) ? pencil.symmetric(safe) : pencil.general();
}

}  // namespace diasolve

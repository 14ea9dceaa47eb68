#pragma once

#include <algorithm>
#include <cmath>

#include "solver/choice/linear_solver.hpp"

namespace diasolve {

inline void multiply_rows(std::span<double> rows, const std::vector<double>& factors) {
  std::ranges::transform(factors, rows, rows.begin(), std::multiplies());
}

inline void divide_rows(std::span<double> rows, const std::vector<double>& factors) {
  std::ranges::transform(rows, factors, rows.begin(), std::divides());
}

/// The power of two that brings b to a size whose square is in range; 1 for any ordinary b.
inline double range_factor(double largest) {
  if (largest == 0 || !std::isfinite(largest) || (largest > 1e-100 && largest < 1e100)) return 1;
  return std::ldexp(1.0, std::clamp(-std::ilogb(largest), -1000, 1000));
}

/// Holds b and x in the units of the balanced system, and within range, for as long as it lives.
struct LinearSolver::Posing {
  Posing(LinearSolver& solver, const Vector& given_b, Vector& given_x, double least_atol)
      : owner(solver), space(solver.operators().space()), b(&given_b), x(given_x) {
    const Balance& balance = owner.balance_;
    if (balance.scales_rows) multiply_rows(own_b().on_host(), balance.rows);
    divide_rows(x.on_host(), balance.columns);
    factor = range_factor(space.largest(*b));
    if (factor != 1) {
      space.combine(own_b(), factor * *b);
      space.combine(x, factor * x);
    }
    const Tolerances& tolerances = owner.tolerances();
    atol = factor * std::max(tolerances.atol, least_atol);
    if (owner.situation_.traits.free_rows_symmetric)
      unreachable = owner.subspace_->unreachable_part(*b);
    criterion.emplace(space, *b, owner.weights_, tolerances.rtol, atol);
    if (unreachable.from_rounding && unreachable.norm > criterion->tolerance() / 10) {
      owner.subspace_->remove_means(own_b());
      criterion.emplace(space, *b, owner.weights_, tolerances.rtol, atol);
    }
  }
  Posing(const Posing&) = delete;
  ~Posing() {
    if (factor != 1) space.combine(x, 1 / factor * x);
    multiply_rows(x.on_host(), owner.balance_.columns);
  }

  Vector& own_b() {
    if (!copy) b = &copy.emplace(space.copy_of(*b));
    return *copy;
  }

  Equations equations() {
    Operators& operators = owner.operators();
    return {space,
            &operators.fast(),
            operators.exact(),
            *b,
            x,
            *criterion,
            owner.system_.get(),
            &*owner.subspace_,
            [&operators]() -> Operator& {
              operators.fall_back();
              return operators.fast();
            }};
  }

  bool has_solution() const {
    return unreachable.from_rounding || unreachable.norm <= criterion->tolerance();
  }

  ResidualSize measure() {
    Vector residual = space.zeros();
    owner.operators().exact().multiply(x, residual);
    space.combine(residual, 1 * *b, -1 * residual);
    return criterion->measure(residual);
  }

  LinearSolver& owner;
  Space& space;
  const Vector* b;
  Vector& x;
  std::optional<Vector> copy;
  double factor = 1;
  double atol = 0;
  Subspace::Unreachable unreachable;
  std::optional<Criterion> criterion;
};

}  // namespace diasolve

#pragma once

#include <optional>
#include <vector>

#include "solver/system/balance.hpp"
#include "solver/system/space.hpp"

namespace diasolve {

struct Tolerances {
  double rtol = 1e-8;
  double atol = 0;
  std::int64_t max_iterations = 100000;
};

/// The ways to weigh a matrix's rows, each absent where it would tell nothing new.
struct RowWeights {
  RowWeights() = default;
  /// Collective. For the matrix as the user gave it.
  explicit RowWeights(const System& system);
  /// From now on, residuals are those of the balanced system.
  void follow(const Balance& balance);

  std::optional<std::vector<double>> users_units;
  std::optional<std::vector<double>> evened;   // by each row's largest entry
  std::optional<std::vector<double>> by_part;  // so that each part of b is of one size
  bool columns_balanced = false;
  /// Whether the rows' units are so far apart that rounding in the largest can hide the others.
  bool extreme = false;
};

struct ResidualSize {
  double norm = 0;         // in the units that the method works in
  double relative = 0;     // |b - A x| / |b| in the user's
  double excess = 0;       // how many times too large it is, by the strictest test
  double firm_excess = 0;  // the same, by the tests that are never waived

  bool passes() const { return excess <= 1; }
};

/// The meaning of "converged": |b - A x| <= max(rtol |b|, atol), and nearly that under each of the
/// rows' weights, so that no row can hide behind a larger one. Collective.
class Criterion {
 public:
  /// `b` and `weights` must outlive it.
  Criterion(Space& space, const Vector& b, const RowWeights& weights, double rtol, double atol);

  /// Puts `limit` in the place of max(rtol |b|, atol).
  void set_limit(double limit);

  double b_norm() const { return b_norm_; }
  /// The norm that a residual like b would have to reach.
  double tolerance() const;
  double relative(double norm) const { return b_norm_ > 0 ? norm / b_norm_ : norm; }
  /// Whether the method's norm is the user's.
  bool in_users_units() const { return !weights_.users_units; }

  ResidualSize measure(const Vector& residual) const;
  /// The factor by which the norm should fall before the next check.
  double reduction_needed(const ResidualSize& size) const;
  /// Zeroes the entries of a true residual that are only the rounding of b's. In a penalty row they
  /// dwarf all the others, and no correction can remove them.
  void drop_rounding_noise(Vector& residual) const;

 private:
  struct Test {
    const std::vector<double>* weights;  // null for none
    double slack;
    bool waivable;  // once rounding has stopped all progress
    double b_norm = 0;
    double limit = 0;
  };
  double norm_under(const Test& test, const Vector& vector, double unweighted) const;

  Space& space_;
  const Vector& b_;
  const RowWeights& weights_;
  double b_norm_;
  std::vector<Test> tests_;  // the user's first
};

}  // namespace diasolve

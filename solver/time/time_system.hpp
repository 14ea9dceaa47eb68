#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "devices/vector_unit.hpp"
#include "solver/system/system.hpp"
#include "solver/time/step_clock.hpp"
#include "support/input_signal.hpp"

namespace diasolve {

/// B u(t), for this rank's rows.
class Forcing {
 public:
  struct Term {
    Index row;
    Index input;
    double weight;
  };

  Forcing() = default;
  Forcing(const RowBlock& input_matrix, std::shared_ptr<const InputSignal> signal);

  /// B's entries, by rows.
  const std::vector<Term>& terms() const { return terms_; }
  /// The largest |entry| of B in these rows, times the largest |u|.
  double largest() const;
  double longest_step(double time) const {
    return signal_ ? signal_->longest_step(time) : INFINITY;
  }
  double hertz() const { return signal_ ? signal_->hertz() : 0; }

  std::vector<double> at(double time) const;
  std::vector<Stretch> over(const TimeStep& step) const;

  /// y += scale B inputs.
  void add_to(Vector& y, RowFactors scale, std::span<const double> inputs) const;
  void add_to(Vector& y, double scale, double time) const {
    add_to(y, {.of_all = scale}, at(time));
  }

 private:
  std::vector<Term> terms_;
  std::vector<Index> rows_;            // that have terms
  mutable std::vector<double> loads_;  // room for their values
  std::size_t input_count_ = 0;
  std::shared_ptr<const InputSignal> signal_;
};

/// One value for each input.
template <class Value>
std::vector<double> values_of(const std::vector<Stretch>& inputs, Value value) {
  std::vector<double> values(inputs.size());
  std::ranges::transform(inputs, values.begin(), value);
  return values;
}

/// M x' + K x = B u, or M x'' + D x' + K x = B u. The matrices have the same rows on each rank.
struct TimeSystem {
  int order = 1;
  std::shared_ptr<const System> stiffness;
  std::shared_ptr<const System> mass;     // null for the identity
  std::shared_ptr<const System> damping;  // null for none
  Forcing forcing;
  std::vector<double> initial;
  std::vector<double> initial_velocity;  // of a second-order system
};

/// Collective. Whether there is nothing off the diagonal. A null matrix has nothing there.
bool is_diagonal(const System* matrix);

/// Collective. A null matrix is.
inline bool is_symmetric(const System* matrix) { return !matrix || matrix->traits().symmetric; }
/// Collective. Whether K and M both are.
inline bool has_symmetric_pencil(const TimeSystem& system) {
  return is_symmetric(system.stiffness.get()) && is_symmetric(system.mass.get());
}

/// This rank's part of the diagonal of `matrix`; `absent` in every row if it is null.
std::vector<double> diagonal_of(const TimeSystem& system, const System* matrix, double absent);

/// The sum of each row's |entries|; 1 for a null matrix.
std::vector<double> row_sizes(const TimeSystem& system, const System* matrix);

/// Collective. 1 in each row where the mass matrix is empty, and 0 elsewhere, if there is such a
/// row.
std::optional<std::vector<double>> massless_rows(const TimeSystem& system);

}  // namespace diasolve

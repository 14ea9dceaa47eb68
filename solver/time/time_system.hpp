#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "devices/vector_unit.hpp"
#include "solver/system/system.hpp"

namespace diasolve {

/// B u(t), for this rank's rows.
class Forcing {
 public:
  using Signal = std::function<void(double time, std::span<double> inputs)>;

  Forcing() = default;
  Forcing(const RowBlock& input_matrix, Signal signal);

  /// The largest |entry| of B in these rows.
  double largest_weight() const;

  /// y += scale B u(time).
  void add_to(Vector& y, RowFactors scale, double time) const;
  void add_to(Vector& y, double scale, double time) const {
    add_to(y, RowFactors{.of_all = scale}, time);
  }

 private:
  struct Term {
    Index row;
    Index input;
    double weight;
  };

  std::vector<Term> terms_;
  std::size_t input_count_ = 0;
  Signal signal_;
};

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

/// This rank's part of the diagonal of `matrix`; `absent` in every row if it is null.
std::vector<double> diagonal_of(const TimeSystem& system, const System* matrix, double absent);

/// Collective. 1 in each row where the mass matrix is empty, and 0 elsewhere, if there is such a
/// row.
std::optional<std::vector<double>> massless_rows(const TimeSystem& system);

}  // namespace diasolve

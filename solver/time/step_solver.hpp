#pragma once

#include <optional>

#include "solver/choice/linear_solver.hpp"
#include "solver/time/guess_history.hpp"
#include "solver/time/time_system.hpp"

namespace diasolve {

enum class StepEnding { taken, solve_failed, overflowed, rejected };

/// False for NaN, and well before a vector's square overflows.
inline bool within_range(double norm) { return norm < 1e150; }

/// The matrix mass M + damping D + stiffness K.
struct Weights {
  double mass = 0;
  double damping = 0;
  double stiffness = 0;

  bool operator==(const Weights&) const = default;
};

/// Solves with a step's matrix, which is formed and preconditioned once for each set of weights and
/// planned once in all. All but `set_weights` need weights to have been set. Collective.
class StepSolver {
 public:
  /// Without `with_stiffness`, K's weight must stay 0. `solves` are expected of each set of
  /// weights.
  StepSolver(const TimeSystem& system, bool with_stiffness, DeviceChoice device,
             SolverSettings settings, double solves, SolveObserver& observer);

  /// `extra_diagonal`, if given, is added to the matrix until the weights next change.
  void set_weights(const Weights& weights,
                   const std::optional<std::vector<double>>& extra_diagonal = {});
  const Weights& weights() const { return weights_; }

  static constexpr int no_sequence = -1;
  /// x holds the unknown's value before the step, and the tolerance applies to its change. The
  /// solve starts from what earlier solves of its sequence, 0 or 1, suggest for `time`.
  StepEnding solve(double time, const Vector& b, Vector& x, int sequence = 0);
  /// Starts from x, and plays no part in later guesses.
  bool solve_apart(const Vector& b, Vector& x);

  const Outcome& latest() const { return latest_; }
  std::int64_t iterations() const { return iterations_; }
  LinearSolver& linear_solver() { return *solver_; }

  void exchange(StateArchive& archive);

 private:
  LinearSolver::Extras tolerances_for(const Vector& start);

  const TimeSystem& system_;
  DeviceChoice device_;
  SolverSettings settings_;
  double solves_;
  SolveObserver& observer_;
  std::shared_ptr<System> matrix_;
  Weights weights_;
  std::vector<double> row_scales_;
  std::optional<Parts> parts_;  // only where there are several
  std::optional<LinearSolver> solver_;

  std::vector<GuessHistory> histories_;
  Vector right_side_;
  Vector unknown_;
  Outcome latest_;
  std::int64_t iterations_ = 0;
};

}  // namespace diasolve

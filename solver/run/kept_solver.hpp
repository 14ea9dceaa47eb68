#pragma once

#include "solver/run/columns.hpp"
#include "solver/run/solve.hpp"

namespace diasolve {

/// Collective. Refuses an array called `name` unless it has, on each rank, the system's rows.
void require_rows(MPI_Comm comm, const std::string& name, GlobalIndex own_rows, const Share& rows);

/// `solve`, taken apart: one set-up, and then any number of solves and changes of the matrix.
/// Vectors come and go in the rows that the matrix was given in. Collective.
class KeptSolver {
 public:
  /// The system has no vectors. The choice of solver counts on `solves` sharing each set-up.
  KeptSolver(LinearSystem system, SolveSettings settings, double solves, RunObserver& observer);

  const Share& rows() const { return rows_; }
  const Tolerances& tolerances() const { return settings_.solver.tolerances; }

  /// The result's vectors lie on the host, and may outlive the solver. Its totals are this solve's,
  /// and the first result after a set-up counts that too.
  RunResult solve(const VectorViews& b, const VectorViews& guesses, const Tolerances& tolerances,
                  RunObserver& observer);

  /// Takes a matrix of the same rows. The plan is kept if it has no entry outside the first's
  /// pattern. If this throws after checking the rows, only another update can follow.
  void update(RowBlock matrix, RunObserver& observer);

  /// Ends the choice, for a caller whose own method leaves no room for a hand-over.
  void settle(RunObserver& observer);
  /// z = M⁻¹ r, or M⁻ᵀ r.
  void precondition(std::span<const double> r, std::span<double> z, bool transposed);

 private:
  void set_up(HeldRows matrix, RunObserver& observer);
  bool take_values(const RowBlock& matrix);
  void pin();
  void count_idle_rows(const VectorViews& b, const Tolerances& tolerances,
                       SolveSummary& summary) const;
  void finish_set_up(const Traits& traits, RunObserver& observer);
  LinearSolver& solver();
  /// Renumbered copies go into `moved`, if any are needed.
  VectorViews in_solver_order(const VectorViews& vectors, VectorBlock& moved) const;
  Vector in_callers_rows(Vector vector);

  LinearSystem given_;  // less its matrix
  Share rows_;
  SolveSettings settings_;
  double solves_;
  Reordering order_;
  RunResult facts_;  // what all results of one set-up share
  std::shared_ptr<System> matrix_;
  std::optional<LinearSolver> solver_;
  std::optional<std::vector<double>> idle_;  // see pin_idle_unknowns
  bool ready_ = false;
};

}  // namespace diasolve

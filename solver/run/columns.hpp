#pragma once

#include "solver/choice/linear_solver.hpp"
#include "solver/run/ordering.hpp"

namespace diasolve {

/// This rank's rows of vectors that someone else holds.
using VectorViews = std::vector<std::span<const double>>;

/// Solves for several right-hand sides in turn, and numbers all their iterations as one run,
/// however many solvers share them. Collective.
class Columns final : SolveObserver {
 public:
  Columns(LinearSolver& solver, VectorViews b, std::vector<Vector>& x, const Reordering& order,
          RunObserver& observer)
      : solver_(solver),
        b_(std::move(b)),
        x_(x),
        order_(order),
        saved_view_(order),
        observer_(observer) {}

  void resume(const SavedState& saved);
  /// Stops at the first column that does not converge.
  Outcome solve();
  /// The same, with no iteration.
  Outcome check();
  SolveSummary summarise(const Outcome& outcome) const;

  /// The latest number in the log, or -1.
  std::int64_t logged() const { return logged_; }

 private:
  void iterated(const Iteration& iteration) override;
  bool pause(const OfferState& offer, bool last) override;
  void notice(const std::string& message) override { observer_.notice(message); }
  /// The solver's state holds the current column's x.
  void exchange(StateArchive& archive);

  LinearSolver& solver_;
  VectorViews b_;
  std::vector<Vector>& x_;
  const Reordering& order_;
  InUserOrder saved_view_;
  RunObserver& observer_;
  StateArchive* saved_ = nullptr;
  std::size_t column_ = 0;
  std::int64_t logged_ = -1;
  double worst_residual_ = 0;
  bool just_resumed_ = false;
};

}  // namespace diasolve

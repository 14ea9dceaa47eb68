#pragma once

#include "devices/host/panel.hpp"
#include "solver/choice/linear_solver.hpp"
#include "solver/run/ordering.hpp"

namespace diasolve {

/// This rank's rows of vectors that someone else holds.
using VectorViews = std::vector<std::span<const double>>;

/// Solves for several right-hand sides, and numbers all their iterations as one run, however many
/// solvers share them. Where it pays, up to eight first step together. Each is then checked and
/// finished in turn. Collective.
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
  /// Stops at the first column that does not converge, and gives that one's outcome.
  Outcome solve();
  /// The same, with no iteration.
  Outcome check();
  SolveSummary summarise(const Outcome& outcome) const;

  /// The latest number in the log, or -1.
  std::int64_t logged() const { return logged_; }

 private:
  Outcome solve_the_rest();
  /// Gives an outcome if the run ends there.
  std::optional<Outcome> step_together();
  std::span<std::int64_t> group_iterations() {
    return std::span(joint_iterations_).first(group_.size());
  }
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
  Index column_ = 0;
  RowRange group_;  // the latest columns to step together
  bool stepping_together_ = false;
  std::array<std::int64_t, panel_width> joint_iterations_{};
  std::int64_t logged_ = -1;
  // Of the columns that are finished.
  double worst_residual_ = 0;
  Tolerances loosest_{0, 0};

  bool just_resumed_ = false;
};

}  // namespace diasolve

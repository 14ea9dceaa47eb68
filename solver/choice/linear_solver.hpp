#pragma once

#include "solver/choice/rung_solver.hpp"
#include "solver/petsc/diamg.hpp"

namespace diasolve {

struct SolverSettings {
  std::optional<std::string> method;          // a KSP type; chosen for the matrix if absent
  std::optional<std::string> preconditioner;  // a PC type; likewise
  Tolerances tolerances;
  std::optional<GridSides> grid;  // found from the matrix if absent
  PetscSettings petsc;
  bool in_turn = false;  // right-hand sides must not step together
};

/// What the caller knows of a system beyond its entries.
struct Hints {
  bool finds_null_space = false;
  int block_size = 1;  // the ranks' rows must hold whole blocks
  VectorBlock rigid_body_modes;
  double solves = 1;
};

class JointCg;

/// Right-hand sides that step together.
struct JointSolve {
  std::span<const std::span<const double>> b;
  std::span<Vector> x;
  std::span<std::int64_t> iterations;  // that each has had
};

/// Solves with a System, always to a checked residual, by climbing the ladder that was chosen for
/// it. Collective.
class LinearSolver final : SolveObserver {
 public:
  /// It may scale the system's values: see `Balance`. Vectors stay in the caller's units.
  LinearSolver(std::shared_ptr<System> system, const DeviceChoice& device, SolverSettings settings,
               Hints hints);

  /// Once the system has all new values. Solvers that have failed are not tried again.
  void follow_new_values();
  RungSolver& rung_solver();
  Operators& operators() { return matrix_->operators(); }
  const Situation& situation() const { return situation_; }
  /// That the matrix lies on. It is searched for now, unless the choice has needed it.
  std::optional<Lattice> grid() const;
  const Subspace& subspace() const { return *subspace_; }
  const Tolerances& tolerances() const { return settings_.tolerances; }
  void set_tolerances(const Tolerances& tolerances) { settings_.tolerances = tolerances; }
  /// Why the present solver was chosen.
  std::string choice() const;

  struct Extras {
    StateArchive* saved = nullptr;  // a state to go on from, x included
    std::int64_t iterations = 0;    // that x has had, which count towards the limit
    double least_atol = 0;
    std::optional<std::vector<double>> part_weights;  // see RowWeights
  };
  /// Improves on the x given. `observer` hears of an iteration 0 whenever a solver starts.
  Outcome solve(const Vector& b, Vector& x, SolveObserver& observer, Extras extras);
  /// Whether the present solver has a joint form.
  bool can_step_together();
  /// Whether that pays for so many columns, the `first` of a run being among them or not.
  bool should_step_together(Index columns, bool first);
  /// Brings each x near its solution, for `solve` to check and finish. Gives an ending if the
  /// iteration limit or a request has ended the run.
  std::optional<Ending> step_together(const JointSolve& joint, SolveObserver& observer,
                                      StateArchive* saved);
  /// Whether x has converged, with no iteration.
  Outcome check(const Vector& b, Vector& x);
  /// y = A x, in double.
  void multiply(const Vector& x, Vector& y);
  /// z = M⁻¹ r, or M⁻ᵀ r, for the present solver's M.
  void precondition(const Vector& r, Vector& z, bool transposed);

  /// What carries over from one solve to the next: the solver reached, and a move to the host.
  void exchange(StateArchive& archive);

 private:
  struct Posing;
  /// What a joint solve keeps of a column's Posing.
  struct Posed {
    bool ordinary;  // or else it is left to `solve`
    double b_norm;
    double first_residual;
  };
  Posed pose_for(JointCg& cg, std::span<const double> b, Vector& x, bool resumes);
  bool needs_grid() const;
  Outcome climb(Equations& equations, StateArchive* saved);
  std::size_t next_rung(Ending ending) const;
  void move_to(const std::string& name);
  void pack();
  ConvertingArchive in_callers_units() const;

  void iterated(const Iteration& iteration) override;
  bool pause(const OfferState& offer, bool last) override;
  void notice(const std::string& message) override { observer_->notice(message); }

  std::shared_ptr<System> system_;
  std::shared_ptr<DeviceMatrix> matrix_;
  SolverSettings settings_;
  Hints hints_;
  Situation situation_;
  RowWeights weights_;
  Balance balance_;
  std::optional<Subspace> subspace_;
  std::vector<Rung> ladder_;
  std::size_t rung_ = 0;
  std::optional<RungSolver> rung_solver_;

  // Of the solve under way.
  SolveObserver* observer_ = nullptr;
  std::int64_t iterations_ = 0;
  bool handed_over_ = false;
};

}  // namespace diasolve

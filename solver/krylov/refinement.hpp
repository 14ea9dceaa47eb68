#pragma once

#include "solver/krylov/monitor.hpp"

namespace diasolve {

/// Any method that solves A d = r from d = 0.
class InnerSolver {
 public:
  virtual ~InnerSolver() = default;

  /// Is told each iteration, from 0, with the method's own norm. An ending stops the solve.
  using Watch = std::function<std::optional<Ending>(std::int64_t iteration, double norm)>;
  virtual Ending solve(const Vector& r, Vector& d, std::int64_t most_iterations,
                       const Watch& watch) = 0;

  /// d as it stands, from within `watch`.
  virtual void build_solution(Vector& d) = 0;
  /// Whether its norm is |r - A d|.
  virtual bool has_true_norm() const = 0;
  /// Whether float32 rounding within it limits what one pass can gain.
  virtual bool is_rough() const { return false; }
  virtual std::string name() const = 0;
};

/// Iterative refinement: solves A d = b - A x and adds d to x, until the true residual passes. It
/// keeps its vectors from solve to solve. Collective.
class Refinement {
 public:
  explicit Refinement(Space& space) : r_(space.zeros()), d_(space.zeros()), trial_(space.zeros()) {}

  /// Of a `saved` state there is only x, which is in place.
  Outcome solve(InnerSolver& inner, Monitor& monitor, bool x_is_zero,
                const StateArchive* saved = nullptr);
  /// x as it stands, from within a solve.
  void build_solution(Vector& into);

 private:
  Ending pass(int stalls);
  std::optional<Ending> watch(std::int64_t iteration, double norm);
  std::optional<Ending> after_a_poor_pass(Ending ending);
  void offer(StateArchive& archive, Vector& x) const;

  Vector r_;
  Vector d_;
  Vector trial_;

  InnerSolver* inner_ = nullptr;
  Monitor* monitor_ = nullptr;
  ResidualSize truth_;  // of x
  // Of the pass under way.
  bool in_pass_ = false;
  std::int64_t pass_start_ = 0;
  double reduction_ = 1;
  double first_norm_ = 0;
  bool checkpoint_owed_ = false;
};

}  // namespace diasolve

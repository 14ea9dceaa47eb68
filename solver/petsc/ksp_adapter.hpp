#pragma once

#include "solver/petsc/ksp_operator.hpp"

namespace diasolve {

inline constexpr const char* diacg_name = "diacg";
inline constexpr const char* diabcgs_name = "diabcgs";
inline constexpr const char* diarefine_name = "diarefine";
inline constexpr const char* diamg_name = "diamg";

/// Registers the KSP and PC types above.
void register_solver_types();

/// A solve that our own program poses. The KSP adds its preconditioner and its monitors.
struct PosedSolve {
  Equations& equations;
  Limits limits;
  SolveObserver& observer;
  bool x_is_zero = false;
  StateArchive* saved = nullptr;  // a state to go on from, whose x is in place
  Outcome outcome;
};

/// What our KSP types share: they turn a KSPSolve into Equations and a Monitor, with PETSc's
/// monitors and convergence test as the referee.
class KspAdapter : public KspType, Referee {
 public:
  /// KSPSolve, for a KSP of this type.
  void solve_posed(KSP ksp, PosedSolve& posed);

  void set_from_options(KSP ksp) override;
  void set_up(KSP ksp) override;
  void solve(KSP ksp) final;
  void build_solution(KSP ksp, Vec into) final;
  void build_residual(KSP ksp, Vec into) final;
  void reset() override { operator_.reset(); }

 protected:
  virtual Outcome run(KSP ksp, Monitor& monitor, bool x_is_zero, StateArchive* saved) = 0;
  /// x as it stands, from within `run`.
  virtual void build_iterate(Vector& into) = 0;
  /// The preconditioned or the natural norm of the present residual.
  virtual double other_norm(KSP ksp, KSPNormType type);
  /// Whether the method takes the matrix to be symmetric.
  virtual bool assumes_symmetry() const { return false; }

  VecWindow& window() { return operator_->window(); }
  Mat fast_matrix() const { return operator_->fast_matrix(); }

 private:
  Outcome solve_for_the_caller(KSP ksp);
  Outcome run_monitored(KSP ksp, PosedSolve& posed);

  bool has_own_test() const final { return own_test_; }
  std::optional<double> limit_from(double first_norm) final;
  void show(std::int64_t iteration, double norm) final;
  std::optional<Ending> rule(std::int64_t iteration, double norm,
                             std::optional<Ending> proposed) final;
  double shown_norm(double residual);

  std::optional<KspOperator> operator_;
  PosedSolve* posed_ = nullptr;
  // Of the solve under way.
  KSP ksp_ = nullptr;
  bool own_test_ = false;
  std::optional<std::pair<double, double>> shown_;  // a residual, and the norm shown for it
  KSPConvergedReason reason_ = KSP_CONVERGED_ITERATING;
};

/// Lifts PETSc's default -ksp_divtol. On the way to convergence, the true residual of an
/// ill-conditioned system can grow far more than the preconditioned one that it was chosen for.
void allow_residual_growth(KSP ksp);

PetscErrorCode create_diacg(KSP ksp);
PetscErrorCode create_diabcgs(KSP ksp);
PetscErrorCode create_diarefine(KSP ksp);
PetscErrorCode create_diamg(PC pc);

}  // namespace diasolve

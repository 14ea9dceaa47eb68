#include "solver/petsc/ksp_adapter.hpp"

#include <cmath>

#include "solver/petsc/ksp_reasons.hpp"
#include "solver/petsc/messages.hpp"
#include "solver/petsc/options.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

class WarningObserver final : public SolveObserver {
 public:
  explicit WarningObserver(MPI_Comm comm) : comm_(comm) {}
  void notice(const std::string& message) override { warn(comm_, message); }

 private:
  MPI_Comm comm_;
};

/// Sets a member for the length of a scope.
template <class T>
class Setting {
 public:
  Setting(T& member, T value) : member_(member), earlier_(std::exchange(member, value)) {}
  Setting(const Setting&) = delete;
  ~Setting() { member_ = earlier_; }

 private:
  T& member_;
  T earlier_;
};

KSPNormType norm_type_of(KSP ksp) {
  KSPNormType type = KSP_NORM_DEFAULT;
  check(KSPGetNormType(ksp, &type));
  return type;
}

}  // namespace

void register_solver_types() {
  check(KSPRegister(diacg_name, create_diacg));
  check(KSPRegister(diabcgs_name, create_diabcgs));
  check(KSPRegister(diarefine_name, create_diarefine));
  check(PCRegister(diamg_name, create_diamg));
}

void allow_residual_growth(KSP ksp) {
  constexpr double petsc_default = 1e4;
  double rtol = 0, atol = 0, divergence = 0;
  PetscInt iterations = 0;
  check(KSPGetTolerances(ksp, &rtol, &atol, &divergence, &iterations));
  if (divergence == petsc_default)
    check(KSPSetTolerances(ksp, rtol, atol, Limits().divergence, iterations));
}

// The options take effect at the first solve. This checks them, and marks them as used.
void KspAdapter::set_from_options(KSP ksp) { device_from_options(comm_of(ksp), prefix_of(ksp)); }

void KspAdapter::set_up(KSP ksp) {
  Mat matrix = nullptr;
  check(KSPGetOperators(ksp, &matrix, nullptr));
  if (!wrapped_by(matrix)) return;
  // PETSc scales both operators, and the shell follows the assembled one already.
  if (scales_diagonally(ksp)) {
    throw InputError("-ksp_diagonal_scale would scale diasolve's shell twice; use -pc_type jacobi");
  }
  // PETSc would do this next, and a preconditioner may multiply while it is set up.
  const CheckedScope checked;
  PC pc = nullptr;
  check(KSPGetPC(ksp, &pc));
  check(PCSetUp(pc));
}

void KspAdapter::solve_posed(KSP ksp, PosedSolve& posed) {
  const Setting<PosedSolve*> setting(posed_, &posed);
  const Equations& equations = posed.equations;
  const Space& space = equations.space;
  // A guess, since PETSc would otherwise take a pass to zero it.
  check(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  check(KSPSolve(ksp, as_vec(space.comm(), space.rows(), equations.b.on_host()),
                 as_vec(space.comm(), space.rows(), equations.x.on_host())));
}

void KspAdapter::solve(KSP ksp) {
  const CheckedScope checked;
  reason_ = KSP_CONVERGED_ITERATING;
  set_result(ksp, 0, reason_);
  if (!operator_) operator_.emplace();
  operator_->follow(ksp);
  own_test_ = !posed_ && (norm_type_of(ksp) != KSP_NORM_UNPRECONDITIONED || !has_default_test(ksp));
  Outcome outcome{.ending = Ending::preconditioner_failed};
  if (posed_) {
    outcome = posed_->outcome = run_monitored(ksp, *posed_);
    // PETSc's viewers read the host's copy.
    std::as_const(posed_->equations.x).on_host();
  } else if (!preconditioner_has_failed(ksp)) {
    outcome = solve_for_the_caller(ksp);
  }
  set_result(ksp, outcome.iterations,
             reason_ != KSP_CONVERGED_ITERATING ? reason_ : as_reason(ksp, outcome.ending));
}

Outcome KspAdapter::solve_for_the_caller(KSP ksp) {
  Vec b = nullptr;
  Vec x = nullptr;
  PetscBool has_guess = PETSC_FALSE;
  Limits limits;
  double rtol = 0, atol = 0;
  PetscInt iterations = 0;
  MatNullSpace null_space = nullptr;
  check(KSPGetRhs(ksp, &b));
  check(KSPGetSolution(ksp, &x));
  check(KSPGetInitialGuessNonzero(ksp, &has_guess));
  check(KSPGetTolerances(ksp, &rtol, &atol, &limits.divergence, &iterations));
  limits.iterations = iterations;
  check(MatGetNullSpace(fast_matrix(), &null_space));

  // PETSc's methods go by a norm that cannot see the part of b that no x can give.
  Owned<Vec> reachable;
  const System* system = operator_->system();
  if (null_space && (assumes_symmetry() || (system && system->traits().symmetric))) {
    reachable = new_vector_like(b);
    check(VecCopy(b, reachable));
    check(MatNullSpaceRemove(null_space, reachable));
  }
  const ReadRows b_rows(reachable ? reachable.get() : b);
  const WriteRows x_rows(x);
  Space& space = operator_->space();
  const Vector right_side = read_only(b_rows);
  Vector given_x(x_rows);
  // PETSc's own array would cross a device's link at every step.
  Vector moved_x = space.off_host() ? space.copy_of(given_x) : Vector();
  Vector& solution = space.off_host() ? moved_x : given_x;
  const RowWeights unweighted;
  Criterion criterion(space, right_side, own_test_ ? unweighted : operator_->weights(),
                      own_test_ ? 0 : rtol, own_test_ ? 0 : atol);
  Equations equations{.space = space,
                      .fast = &operator_->fast(),
                      .exact = operator_->exact(),
                      .b = right_side,
                      .x = solution,
                      .criterion = criterion,
                      .system = system,
                      .fall_back = [this]() -> Operator& { return operator_->fall_back(); }};
  WarningObserver observer(comm_of(ksp));
  PosedSolve posed{equations, limits, observer, !has_guess};
  const Outcome outcome = run_monitored(ksp, posed);
  if (space.off_host()) std::ranges::copy(std::as_const(moved_x).on_host(), x_rows.begin());
  return outcome;
}

Outcome KspAdapter::run_monitored(KSP ksp, PosedSolve& posed) {
  const Setting<KSP> under_way(ksp_, ksp);
  Monitor monitor(posed.equations, posed.limits, posed.observer, this);
  return run(ksp, monitor, posed.x_is_zero, posed.saved);
}

std::optional<double> KspAdapter::limit_from(double first_norm) {
  if (posed_ || own_test_) return {};
  run_convergence_test(ksp_, 0, first_norm);
  return limit_of_default_test(ksp_);
}

double KspAdapter::other_norm(KSP ksp, KSPNormType) {
  Vec b = nullptr;
  check(KSPGetRhs(ksp, &b));
  const Owned<Vec> residual = new_vector_like(b);
  const Owned<Vec> preconditioned = new_vector_like(b);
  build_residual(ksp, residual);
  precondition(ksp, residual, preconditioned);
  double norm = 0;
  check(VecNorm(preconditioned, NORM_2, &norm));
  return norm;
}

double KspAdapter::shown_norm(double residual) {
  const KSPNormType type = norm_type_of(ksp_);
  if (type == KSP_NORM_NONE) return 0;
  if (type == KSP_NORM_UNPRECONDITIONED) return residual;
  if (!shown_ || shown_->first != residual) shown_ = {residual, other_norm(ksp_, type)};
  return shown_->second;
}

void KspAdapter::show(std::int64_t iteration, double norm) {
  shown_.reset();
  show_iteration(ksp_, iteration, shown_norm(norm));
}

std::optional<Ending> KspAdapter::rule(std::int64_t iteration, double norm,
                                       std::optional<Ending> proposed) {
  reason_ = KSP_CONVERGED_ITERATING;
  if (posed_ || proposed == Ending::not_finite) return proposed;
  const KSPConvergedReason reason = run_convergence_test(ksp_, iteration, shown_norm(norm));
  // The default test sees only the recurrence, so its tolerance must be met by the true residual
  // too.
  const bool unchecked = !own_test_ && proposed != Ending::converged &&
                         (reason == KSP_CONVERGED_RTOL || reason == KSP_CONVERGED_ATOL);
  if (reason != KSP_CONVERGED_ITERATING && !unchecked) return as_ending(reason_ = reason);
  if (proposed != Ending::converged) return proposed;
  // The test wants more iterations, which cannot be had once nothing is left.
  if (norm != 0) return {};
  reason_ = KSP_CONVERGED_ATOL;
  return proposed;
}

void KspAdapter::build_solution(KSP ksp, Vec into) {
  if (ksp_) {
    const WriteRows rows(into);
    Vector iterate(rows);
    return build_iterate(iterate);
  }
  Vec x = nullptr;
  check(KSPGetSolution(ksp, &x));
  check(VecCopy(x, into));
}

void KspAdapter::build_residual(KSP ksp, Vec into) {
  if (!operator_) operator_.emplace().follow(ksp);
  Vec x = nullptr;
  Vec b = nullptr;
  check(KSPBuildSolution(ksp, nullptr, &x));
  check(KSPGetRhs(ksp, &b));
  {
    const WriteRows rows(into);
    Vector product(rows);
    operator_->exact().multiply(read_only(ReadRows(x)), product);
  }
  check(VecAYPX(into, -1, b));
}

}  // namespace diasolve

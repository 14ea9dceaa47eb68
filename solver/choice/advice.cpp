#include "solver/choice/advice.hpp"

#include <fmt/core.h>

#include <cmath>

namespace diasolve {
namespace {

constexpr const char* check_the_model = "Check its boundary conditions and empty rows";

/// The way to the solvers that the ladder would have tried, if the user has ruled them out.
std::string way_out(const Situation& situation) {
  if (situation.is_left_to_us()) return {};
  if (!situation.method && !situation.preconditioner)
    return "run on the host, which has stronger solvers";
  return "leave the choice to diasolve, by giving no -ksp_type or -pc_type";
}

std::string out_of_reach(const Outcome& outcome, double rtol) {
  const double reachable = std::pow(10, std::ceil(std::log10(2 * outcome.excess)));
  if (!(reachable < 0.1)) {
    return fmt::format("the matrix is singular to double precision, so rounding decides x. {}",
                       check_the_model);
  }
  return fmt::format(
      "the tolerance {:g} is out of reach of double precision for this system, where rounding "
      "stops the residual at {:.1e}. Use -ksp_rtol {:.0e} or larger",
      rtol, outcome.excess, reachable);
}

std::string cause_and_remedy(const Outcome& outcome, LinearSolver& solver) {
  const Situation& situation = solver.situation();
  const std::string method = solver.rung_solver().method_name();
  const std::string preconditioner = solver.rung_solver().preconditioner_name();
  const std::string way = way_out(situation);
  const std::string or_else = way.empty() ? "" : ", or " + way;
  const std::string if_singular =
      way.empty() || preconditioner == PCLU ? check_the_model : "If it is not, " + way;
  switch (outcome.ending) {
    case Ending::iteration_limit:
      return fmt::format(
          "the iteration limit of {} was reached. Go on with -resume and a higher -ksp_max_it{}",
          solver.tolerances().max_iterations, or_else);
    case Ending::out_of_reach:
      return out_of_reach(outcome, solver.tolerances().rtol);
    case Ending::out_of_range:
      return "the solution is too large or too small for double precision. Scale the matrix or b";
    case Ending::no_solution:
      return "the matrix is singular, since every row of a connected part of it sums to zero, and "
             "b's sum there is too far from zero, so there is no solution. Fix one value of that "
             "part by a boundary condition, or subtract b's mean on it";
    case Ending::nonsymmetric:
      return fmt::format(
          "the matrix is not symmetric, and {} needs a symmetric one. Use -ksp_type gmres{}",
          method, or_else);
    case Ending::indefinite_matrix:
      return fmt::format(
          "the matrix is indefinite or singular, and {} needs a definite one. Use -ksp_type "
          "gmres{}",
          method, or_else);
    case Ending::indefinite_preconditioner:
      return fmt::format(
          "the {} preconditioner is indefinite for this matrix, and {} needs a definite one. Use "
          "-ksp_type gmres{}",
          preconditioner, method, or_else);
    case Ending::preconditioner_failed:
      return fmt::format("the {} preconditioner failed{}; the matrix may be singular. {}",
                         preconditioner,
                         situation.traits.zero_on_diagonal ? " on a zero on the diagonal"
                                                           : ", most likely on a zero pivot",
                         if_singular);
    default:
      return fmt::format(
          "{} with {} {}; the matrix may be singular, with no solution for this b. {}", method,
          preconditioner,
          outcome.ending == Ending::breakdown ? "broke down" : name_of(outcome.ending),
          if_singular);
  }
}

}  // namespace

std::string explain(const Outcome& outcome, LinearSolver& solver) {
  return fmt::format("not converged after {} iterations, with true residual {:.2g}: {}",
                     outcome.iterations, outcome.residual, cause_and_remedy(outcome, solver));
}

}  // namespace diasolve

#include "solver/options/solver_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "solver/options/options.hpp"
#include "solver/options/petsc_names.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"
#include "support/names.hpp"

namespace diasolve::options {
namespace {

using Kind = Option::Kind;

const Option solver_type{.name = "-ksp_type",
                         .help = "any of PETSc's, diacg or diabcgs [chosen for the matrix]",
                         .placeholder = "NAME"};
const Option preconditioner_type{.name = "-pc_type",
                                 .help = "any of PETSc's, or diamg [chosen for the matrix]",
                                 .placeholder = "NAME"};
const Option grid{.name = "-grid",
                  .help = "the grid that the rows lie on, for diamg [found from the matrix]",
                  .placeholder = "NXxNYxNZ"};
const Option relative_tolerance{.name = "-ksp_rtol",
                                .kind = Kind::real,
                                .fallback = "1e-8",
                                .help = "on the true residual, relative to |b|",
                                .least = 0,
                                .most = 1};
const Option absolute_tolerance{.name = "-ksp_atol",
                                .kind = Kind::real,
                                .fallback = "0",
                                .help = "on the true residual",
                                .least = 0};
const Option max_iterations{.name = "-ksp_max_it",
                            .kind = Kind::integer,
                            .fallback = "100000",
                            .help = "the iteration limit of one solve",
                            .least = 0,
                            .most = std::numeric_limits<std::int32_t>::max()};

std::optional<std::string> named_type(const Settings& settings, const Option& option,
                                      const std::vector<std::string>& types) {
  if (!settings.has(option)) return {};
  std::string type = settings.text(option);
  if (std::ranges::count(types, type) > 0) return type;
  throw InputError(fmt::format("{}: {}", option.name, unknown_name(type, types)));
}

bool any_option_starts_with(std::string_view start) {
  return std::ranges::any_of(option_names(),
                             [&](const std::string& name) { return name.starts_with(start); });
}

}  // namespace

const Option null_space{.name = "-nullspace",
                        .kind = Kind::choice,
                        .fallback = "auto",
                        .help = "for a singular matrix whose rows sum to zero",
                        .choices = {"auto", "none", "constant"}};

std::vector<Option> with_solver(std::vector<Option> first) {
  first.insert(first.end(),
               {symmetric, solver_type, preconditioner_type, grid, relative_tolerance,
                absolute_tolerance, max_iterations, partition, reorder, reorder_limit});
  return first;
}

std::vector<Option> of_a_job() {
  return {output, json, resume, checkpoint_every, checkpoint_seconds, io_mode, timeline};
}

std::vector<Option> with_solver_and_job(std::vector<Option> first) {
  first = with_solver(std::move(first));
  std::ranges::copy(of_a_job(), std::back_inserter(first));
  return first;
}

RunSettings run_settings(MPI_Comm comm, const Settings& settings) {
  const std::string order = settings.text(reorder);
  return {.device = choose_device(rank_in(comm), settings),
          .ordering = order == "auto"  ? Ordering::automatic
                      : order == "rcm" ? Ordering::rcm
                                       : Ordering::none,
          .reorder_limit = settings.integer(reorder_limit),
          .partition = settings.text(partition) == "rows" ? Partition::rows : Partition::work};
}

Tolerances tolerances(const Settings& settings) {
  if (settings.real(relative_tolerance) == 1)
    throw InputError("-ksp_rtol 1 is met by x = 0; give a number below 1");
  return {settings.real(relative_tolerance), settings.real(absolute_tolerance),
          settings.integer(max_iterations)};
}

SolverSettings solver_settings(const Settings& settings) {
  if (find_option("-dia_word") == "fixed16") {
    throw InputError(
        "-dia_word fixed16 is for `multiply` only: a solver's vectors are not integers");
  }
  SolverSettings solver{
      .method = named_type(settings, solver_type, solver_types()),
      .preconditioner = named_type(settings, preconditioner_type, preconditioner_types()),
      .tolerances = tolerances(settings),
      .petsc = {.customise = [](KSP ksp) { check(KSPSetFromOptions(ksp)); },
                .names_factor_package = any_option_starts_with("-pc_factor_mat_solver_type"),
                .names_asm_type = any_option_starts_with("-pc_asm_type")},
      // PETSc reports a reason or a rate for each of its own solves.
      .in_turn = any_option_starts_with("-ksp_converged_r")};
  if (settings.has(grid)) solver.grid = parse_grid(settings.text(grid));
  // Someone who tunes one of these has chosen it.
  if (!solver.method && any_option_starts_with("-ksp_gmres_")) solver.method = KSPGMRES;
  if (!solver.preconditioner && any_option_starts_with("-pc_jacobi_"))
    solver.preconditioner = PCJACOBI;
  if (!solver.preconditioner &&
      (any_option_starts_with("-sub_") || any_option_starts_with("-pc_bjacobi_")))
    solver.preconditioner = PCBJACOBI;
  return solver;
}

SolveSettings solve_settings(MPI_Comm comm, const Settings& settings) {
  const std::string asked = settings.text(null_space);
  return {run_settings(comm, settings), solver_settings(settings),
          asked == "auto"   ? NullSpace::automatic
          : asked == "none" ? NullSpace::none
                            : NullSpace::constant};
}

}  // namespace diasolve::options

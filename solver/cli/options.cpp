#include "solver/cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "solver/cli/petsc_names.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve::options {

using Kind = Option::Kind;

const Option matrix{
    .name = "-matrix", .help = "a matrix file, or FILE:NAME", .placeholder = "FILE"};
const Option problem{.name = "-problem",
                     .help = "a built-in problem, such as poisson3d:64",
                     .placeholder = "NAME:N"};
const Option symmetric{
    .name = "-symmetric",
    .kind = Kind::flag,
    .help = "mirror a matrix that holds one triangle; false if it is triangular"};
const Option partition{.name = "-partition",
                       .kind = Kind::choice,
                       .fallback = "work",
                       .help = "share rows out by rows plus nonzeros, or evenly",
                       .choices = {"work", "rows"}};
const Option reorder{.name = "-reorder",
                     .kind = Kind::choice,
                     .fallback = "none",
                     .help = "renumber the unknowns to narrow the band; results keep your order",
                     .choices = {"none", "rcm"}};
const Option reorder_limit{
    .name = "-reorder_limit",
    .kind = Kind::integer,
    .fallback = "1e8",
    .help = "the most rows plus nonzeros that one rank may gather to reorder",
    .least = 1,
    .most = 1e9};
const Option json{.name = "-json", .kind = Kind::flag, .help = "print one JSON object"};
const Option output{.name = "-output",
                    .fallback = "diasolve.h5",
                    .help = "the result, as HDF5 or as .csv, .txt, .mtx or .npy",
                    .placeholder = "RUN.h5"};
const Option io_mode{.name = "-io_mode",
                     .kind = Kind::choice,
                     .fallback = "serial",
                     .help = "write from the first rank, or from all through parallel HDF5",
                     .choices = {"serial", "collective"}};
const Option timeline{.name = "-timeline",
                      .help = "write one simulated multiply as a trace that Perfetto opens",
                      .placeholder = "FILE.json"};
const Option resume{
    .name = "-resume", .kind = Kind::flag, .help = "go on from this output's checkpoint or result"};
const Option checkpoint_every{.name = "-checkpoint_every",
                              .kind = Kind::integer,
                              .help = "iterations or steps between checkpoints",
                              .least = 1};
const Option checkpoint_seconds{.name = "-checkpoint_seconds",
                                .kind = Kind::real,
                                .fallback = "300",
                                .help = "wall time between checkpoints",
                                .least = std::numeric_limits<double>::min()};

namespace {

const Option solver_type{.name = "-ksp_type",
                         .help = "any of PETSc's, or diacg [diacg if it suits, else gmres]",
                         .placeholder = "NAME"};
const Option preconditioner_type{.name = "-pc_type",
                                 .help = "any of PETSc's [jacobi with CG, else bjacobi]",
                                 .placeholder = "NAME"};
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

void check_type(const Settings& settings, const Option& option,
                const std::vector<std::string>& types) {
  const std::string type = settings.text(option);
  if (type.empty() || std::ranges::count(types, type) > 0) return;
  throw InputError(fmt::format("{}: {}", option.name, unknown_name(type, types)));
}

}  // namespace

std::vector<Option> with_solver_and_job(std::vector<Option> first) {
  first.insert(first.end(),
               {symmetric, solver_type, preconditioner_type, relative_tolerance, absolute_tolerance,
                max_iterations, output, json, resume, checkpoint_every, checkpoint_seconds, io_mode,
                partition, reorder, reorder_limit, timeline});
  return first;
}

void refuse_to_replace(const Settings& settings, std::span<const Option> inputs,
                       const std::filesystem::path& result) {
  for (const Option& input : inputs) {
    const std::string source = settings.text(input);
    std::error_code missing;
    if (std::filesystem::equivalent(source, result, missing) ||
        std::filesystem::equivalent(source.substr(0, source.rfind(':')), result, missing)) {
      throw InputError(fmt::format("-output {} would replace the file given to {}; choose another",
                                   result.string(), input.name));
    }
  }
}

Tolerances checked_tolerances(const Settings& settings) {
  check_type(settings, solver_type, solver_types());
  check_type(settings, preconditioner_type, preconditioner_types());
  if (find_option("-dia_word") == "fixed16") {
    throw InputError(
        "-dia_word fixed16 is for `multiply` only: a solver's vectors are not integers");
  }
  const Tolerances tolerances{.rtol = settings.real(relative_tolerance),
                              .atol = settings.real(absolute_tolerance),
                              .max_iterations = settings.integer(max_iterations)};
  if (tolerances.rtol == 1) throw InputError("-ksp_rtol 1 is met by x = 0; give a number below 1");
  return tolerances;
}

}  // namespace diasolve::options

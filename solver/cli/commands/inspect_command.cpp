#include <fmt/core.h>

#include "outputs/json.hpp"
#include "outputs/pattern.hpp"
#include "solver/choice/linear_solver.hpp"
#include "solver/cli/commands/forecast.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/options/options.hpp"
#include "solver/run/portrait.hpp"
#include "solver/run/run.hpp"
#include "spmv/structure.hpp"
#include "support/names.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {
namespace {

constexpr std::size_t line_width = 100;
constexpr std::size_t label_width = 16;

struct Inspection {
  MatrixPortrait matrix;
  Structure structure;
  StructureType type = StructureType::clustered;
  DeviceReport device;
  std::string grid;  // empty if there is none
  Suggestion solver;
  Suggestion preconditioner{"none", "no solver suits the matrix"};
  SpeedForecast speed;
  Timings seconds;
};

/// What `solve` would start with.
void foresee_solver(Inspection& found, const RowBlock& matrix, const DeviceChoice& device) {
  if (matrix.rows.total != matrix.columns || matrix.columns == 0) {
    found.solver = {"none", "`solve` needs a square matrix; `multiply` takes this one"};
    return;
  }
  HeldRows held(matrix);
  const Hints hints{.finds_null_space = true,
                    .block_size = block_size_of(PETSC_COMM_SELF, held.view())};
  const auto system = std::make_shared<System>(PETSC_COMM_SELF, std::move(held));
  found.matrix.symmetric = system->traits().symmetric;
  LinearSolver solver(system, device, {}, hints);
  const SolveSummary first = describe(solver);
  found.grid = first.grid;
  found.solver = {first.solver, first.choice};
  if (const GlobalIndex parts = solver.subspace().floating_parts(); parts > 0) {
    found.solver.reason +=
        fmt::format(". It is singular, with {} whose rows sum to zero, where b must do so too",
                    counted(parts, "connected part"));
  }
  found.preconditioner = {first.preconditioner,
                          "`solve` starts with it, and hands over to another if it proves slow"};
}

Inspection inspect(Session& session) {
  const DeviceChoice choice = choose_device(0, session.settings);
  Stopwatch watch;
  NamedMatrix input = read_named_matrix(session);
  Trial trial(input.matrix);
  Inspection found{.matrix = portrait_of(session.comm, trial.system().view())};
  found.matrix.source = input.source;
  found.seconds.read = watch.lap();
  foresee_solver(found, std::exchange(input.matrix, {}), choice);
  found.structure = analyse(trial.csr());
  found.type = classify(trial.csr(), found.structure);
  found.device = {.device = choice.device->info().name,
                  .rows = found.matrix.rows,
                  .nonzeros = found.matrix.nonzeros,
                  .plan = choice.device->plan(trial.csr(), choice.request)};
  found.seconds.plan = watch.lap();
  found.speed = forecast_speed(session, trial, found.structure, choice);
  found.seconds.solve = watch.lap();
  return found;
}

Json as_json(const Suggestion& suggestion) {
  return {{"choice", suggestion.choice}, {"reason", suggestion.reason}};
}

std::string as_json(const Inspection& found) {
  const Structure& structure = found.structure;
  const Json json{{"command", "inspect"},
                  {"matrix", found.matrix.source},
                  {"rows", found.matrix.rows},
                  {"columns", found.matrix.columns},
                  {"nonzeros", found.matrix.nonzeros},
                  {"ranks", 1},
                  {"symmetric", found.matrix.symmetric == true},
                  {"type", numeral(found.type)},
                  {"solver_grid", found.grid.empty() ? Json() : Json(found.grid)},
                  {"diagonals", structure.diagonals.size()},
                  {"lower_bandwidth", structure.lower_bandwidth},
                  {"upper_bandwidth", structure.upper_bandwidth},
                  {"longest_row", structure.longest_row},
                  {"empty_rows", structure.empty_rows},
                  {"advice",
                   {{"solver", as_json(found.solver)},
                    {"preconditioner", as_json(found.preconditioner)},
                    {"reorder", as_json(found.speed.reordering)},
                    {"gain_over_aij", found.speed.gain}}},
                  {"seconds", to_json(found.seconds)},
                  {"devices", Json::array({to_json(found.device)})}};
  return to_text(json) + '\n';
}

/// Folded at spaces, with later lines under the first.
std::string paragraph(std::string_view label, std::string_view words) {
  constexpr std::size_t room = line_width - label_width;
  std::string text;
  while (!words.empty()) {
    const std::size_t end =
        std::min(words.size() <= room ? words.size() : words.rfind(' ', room), words.size());
    text += fmt::format("{:<{}}{}\n", std::exchange(label, ""), label_width, words.substr(0, end));
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return text;
}

std::string advice_text(const Inspection& found) {
  const auto told = [](std::string_view label, const Suggestion& suggestion) {
    return paragraph(label, suggestion.choice + ": " + suggestion.reason);
  };
  const Plan& plan = found.device.plan;
  const SpeedForecast& speed = found.speed;
  return told("kernel", {plan.kernel, plan.reason}) + told("solver", found.solver) +
         told("preconditioner", found.preconditioner) +
         paragraph("gain over AIJ",
                   fmt::format("{:.2f} times for the multiply, as just timed on the host with {}",
                               speed.gain, speed.kernel)) +
         told("reordering", speed.reordering);
}

std::string as_text(const Inspection& found) {
  const MatrixPortrait& matrix = found.matrix;
  const Structure& structure = found.structure;
  const Plan& plan = found.device.plan;
  std::string text = fmt::format(
      "matrix          {}: {} x {}, {}, {}\n"
      "structure       type {}, {}, bandwidth {} below and {} above, longest row {}, {}\n",
      matrix.source, matrix.rows, matrix.columns, counted(matrix.nonzeros, "nonzero"),
      matrix.symmetric == true ? "symmetric" : "not symmetric", numeral(found.type),
      counted(std::ssize(structure.diagonals), "diagonal"), structure.lower_bandwidth,
      structure.upper_bandwidth, structure.longest_row, counted(structure.empty_rows, "empty row"));
  text += '\n' + pattern_picture(matrix) + '\n';
  text += fmt::format("  {:<20} {:>11} {:>12}\n", "kernel on " + found.device.device, "size",
                      "padding");
  for (const Candidate& candidate : plan.candidates) {
    text += fmt::format("{} {:<20} {:>11} {:>12}{}\n", candidate.kernel == plan.kernel ? '*' : ' ',
                        candidate.kernel, readable_bytes(candidate.bytes), candidate.padding,
                        candidate.refusal.empty() ? "" : "  " + candidate.refusal);
  }
  return text + '\n' + advice_text(found);
}

ExitCode run_inspect(Session& session) {
  session.line.refuse_unused("`inspect`");
  on_first_rank(session, [](Session& alone) {
    const Inspection found = inspect(alone);
    alone.console.print(alone.settings.flag(options::json) ? as_json(found) : as_text(found));
  });
  return ExitCode::done;
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .usage = "-matrix FILE | -problem NAME:N [OPTIONS]",
          .summary = "show a matrix's pattern and each format's size, and advise on solving it",
          .options = {options::matrix, options::problem, options::symmetric, options::reorder_limit,
                      options::json},
          .takes_device = true,
          .run = run_inspect};
}

}  // namespace diasolve

#include <fmt/core.h>

#include "outputs/json.hpp"
#include "outputs/pattern.hpp"
#include "solver/cli/assembly.hpp"
#include "solver/cli/forecast.hpp"
#include "solver/cli/loading.hpp"
#include "solver/cli/options.hpp"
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
  DeviceReport device;
  Suggestion solver;
  Suggestion preconditioner{"none", "no solver suits the matrix"};
  SpeedForecast speed;
  Timings seconds;
};

Inspection inspect(Session& session) {
  const DeviceChoice choice = choose_device(0, session.settings);
  Stopwatch watch;
  NamedMatrix input = read_named_matrix(session);
  Inspection found{.matrix = std::move(input.portrait)};
  Trial trial(assemble(session.comm, std::move(input.matrix), false));
  found.seconds.read = watch.lap();
  std::optional<MatrixFacts> facts;
  if (found.matrix.rows == found.matrix.columns) facts = examine(trial.matrix());
  found.matrix.symmetric = facts && facts->symmetric;
  found.structure = analyse(trial.csr());
  found.device = {.device = choice.device->info().name,
                  .rows = found.matrix.rows,
                  .nonzeros = found.matrix.nonzeros,
                  .plan = choice.device->plan(trial.csr(), choice.request)};
  found.seconds.plan = watch.lap();
  found.solver = suggest_solver(facts, found.structure);
  if (facts && found.solver.choice != "none") {
    found.preconditioner = suggest_preconditioner(*facts, trial.csr());
  }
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
                  {"type", numeral(structure.type)},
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
      matrix.symmetric == true ? "symmetric" : "not symmetric", numeral(structure.type),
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

ExitCode run(Session& session) {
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
          .run = run};
}

}  // namespace diasolve

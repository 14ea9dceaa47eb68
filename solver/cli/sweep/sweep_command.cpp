#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/problems.hpp"
#include "inputs/shares.hpp"
#include "outputs/output_lock.hpp"
#include "outputs/sweep.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/cli/sweep/variations.hpp"
#include "solver/options/options.hpp"
#include "solver/options/solver_options.hpp"
#include "solver/petsc/options.hpp"
#include "solver/scaling/prediction.hpp"
#include "support/child.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

// SimGrid takes about a minute for so many.
constexpr std::size_t most_simulated_messages = 500'000;

const Option vary_option{.name = "-vary",
                         .help = "a constant or an option, and its values; give several for a grid",
                         .placeholder = "NAME=A,B,..."};
const Option ranks_option{.name = "-ranks",
                          .kind = Option::Kind::integer,
                          .fallback = "1",
                          .help = "ranks of the job that is predicted",
                          .least = 1,
                          .most = 1 << 16};
const Option scaling_option{
    .name = "-scaling",
    .kind = Option::Kind::choice,
    .fallback = "strong",
    .help = "keep the matrix, or let a built-in problem grow with the ranks",
    .choices = {"strong", "weak"}};
const Option platform_option{.name = "-platform",
                             .help = "a SimGrid platform, in place of the described fat tree",
                             .placeholder = "FILE.xml"};
const Option sweep_rhs{.name = "-rhs",
                       .fallback = "ones",
                       .help = "b; one stored with the matrix comes first",
                       .placeholder = "FILE|ones"};
const Option sweep_output{.name = "-output",
                          .fallback = "sweep.h5",
                          .help = "the result; the CSV file and the plot get its name",
                          .placeholder = "NAME.h5"};
const Option plot_option{.name = "-plot",
                         .kind = Option::Kind::flag,
                         .fallback = "true",
                         .help = "draw the plot, which needs Python"};

/// Those that -vary can name, besides the devices'.
std::vector<Option> variable_options() {
  return options::with_solver({options::matrix, options::problem, ranks_option, scaling_option,
                               sweep_rhs, options::null_space});
}

/// A point's solve on one rank. Points that differ only in their ranks share one.
class Solved final : RunObserver {
 public:
  /// If `to_predict`, the solver must be one whose iterations do not depend on the partition.
  Solved(Session& session, bool to_predict) {
    const Settings& settings = session.settings;
    SolveSettings how = options::solve_settings(session.comm, settings);
    if (to_predict && !how.solver.preconditioner) how.solver.preconditioner = PCJACOBI;
    how.solver.in_turn = how.solver.in_turn || to_predict;
    // PETSc reads these two for itself.
    for (const auto& [name, type] : {std::pair("-ksp_type", how.solver.method),
                                     std::pair("-pc_type", how.solver.preconditioner)}) {
      if (type) check(PetscOptionsSetValue(nullptr, name, type->c_str()));
    }
    NamedMatrix input = read_named_matrix(session, !settings.has(sweep_rhs));
    require_square(input.matrix, input.source, "`sweep`");
    if (to_predict) whole = input.matrix;
    LinearSystem system{session.comm, hold(session.comm, std::exchange(input.matrix, {})),
                        std::move(input.right_hand_sides)};
    if (system.b.empty()) system.b = read_vectors_for(session, sweep_rhs, system.matrix.rows());
    result = solve(std::move(system), how, *this);
    result.matrix.source = input.source;
    result.vectors.clear();
    choice_ = how.device;
  }

  const Prediction& prediction() {
    const SolveSummary& solve = *result.solve;
    if ((solve.preconditioner != PCJACOBI && solve.preconditioner != PCNONE) ||
        result.device.totals.modelled.library_calls > 0 || solve.fell_back || result.reordered) {
      throw InputError(fmt::format(
          "only diacg and diabcgs with jacobi or none, on rows in their own order, take the same "
          "iterations on any number of ranks; this was {} with {}{}",
          solve.solver, solve.preconditioner,
          solve.fell_back    ? ", and fell back to the host"
          : result.reordered ? ", reordered"
                             : ""));
    }
    if (!prediction_) prediction_.emplace(result, calls_, whole, choice_);
    return *prediction_;
  }

  RunResult result;
  RowBlock whole;

 private:
  void begin(std::int64_t, const Meter& meter) override {
    meter.main().account().listen([this](const VectorCall& call) { ++calls_[call]; });
  }

  DeviceChoice choice_;
  Prediction::Calls calls_;
  std::optional<Prediction> prediction_;
};

/// Each side grows alike, as nearly as whole numbers allow.
GridProblem grown(GridProblem problem, int ranks) {
  Grid& grid = problem.grid;
  double growth = ranks;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const auto side = static_cast<double>(grid.sides[axis]);
    grid.sides[axis] = std::llround(side * std::pow(growth, 1.0 / (grid.dimensions - axis)));
    growth *= side / static_cast<double>(grid.sides[axis]);
  }
  return problem;
}

Split split_for(const Session& session, const RowBlock& whole, int ranks) {
  const Settings& settings = session.settings;
  const ReadOptions how{.partition = read_options(session).partition};
  if (settings.has(options::matrix)) {
    return {ranks, [=, &whole](int rank) { return rows_for(whole, how.partition, rank, ranks); }};
  }
  GridProblem problem = parse_problem(settings.text(options::problem), problem_names());
  if (settings.text(scaling_option) == "weak") problem = grown(problem, ranks);
  return {ranks, [=](int rank) { return generate_rows(problem, how, rank, ranks); }};
}

fs::path network_program() {
  return program_folder().parent_path() / "libexec/diasolve/diasolve-network";
}

void predict(Session& session, Solved& solved, SweepPoint& point) {
  const Settings& settings = session.settings;
  const auto ranks = static_cast<int>(point.ranks);
  const Prediction& prediction = solved.prediction();
  const DeviceChoice choice = choose_device(0, settings);
  const Cluster cluster(settings, ranks, choice.request.threads, choice.device->info().simulated);
  const Split split = split_for(session, solved.whole, ranks);
  point.rows = split.ranks().front().rows.total;
  const bool found = file_exists(network_program());
  if (!found || split.messages().size() > most_simulated_messages) {
    point.network = "formula";
    point.remark +=
        fmt::format("{}messages are priced by a formula, which lets none get in another's way: {}",
                    point.remark.empty() ? "" : "; ",
                    found ? "they are too many for SimGrid" : "diasolve was built without SimGrid");
    point.cost = prediction.cost_on(cluster, split, delays_by_formula(cluster, split));
    return;
  }
  point.network = "simgrid";
  point.cost = prediction.cost_on(
      cluster, split,
      simulated_delays(cluster, split, network_program(), settings.text(platform_option)));
}

void fill_in(Session& session, Solved& solved, SweepPoint& point) {
  const RunResult& result = solved.result;
  point.device = result.device.device;
  point.solver = result.solve->solver + " with " + result.solve->preconditioner;
  point.rows = result.matrix.rows;
  point.ranks = session.settings.integer(ranks_option);
  point.iterations = result.solve->iterations;
  point.converged = result.solve->converged;
  const JobCost alone = cost_of_job({&result.device, 1}).value();
  point.remark = !point.converged          ? "not converged: " + result.solve->reason
                 : result.solve->fell_back ? "fell back to the host"
                                           : caveat_of({}, alone);
  if (point.ranks > 1) return predict(session, solved, point);
  point.cost = alone;
}

/// Refuses what would fail at some point, before any has taken its time.
void check_point(const Settings& settings) {
  const DeviceChoice choice = choose_device(0, settings);
  if (choice.listed.size() > 1) {
    throw InputError("`sweep` takes one device at a time; use -vary device=" +
                     settings.text(device_option));
  }
  if (!open_account(choice, 0, 1)->ledger().is_kept()) {
    throw InputError(fmt::format("{} is real and has no description, so `sweep` cannot model it",
                                 choice.device->info().name));
  }
  options::solver_settings(settings);
  if (settings.has(options::problem)) {
    parse_problem(settings.text(options::problem), problem_names());
  } else if (settings.text(scaling_option) == "weak") {
    throw InputError("-scaling weak needs a -problem, since a matrix from a file cannot grow");
  }
}

Sweep sweep_over(Session& session, const Variations& variations) {
  const Stopwatch watch;
  Sweep sweep{.names = variations.names(), .options = options_in_effect()};
  bool to_predict = false;
  for (std::size_t i = 0; i < variations.size(); ++i) {
    const Settings settings = variations.apply(i, session.settings);
    check_point(settings);
    to_predict = to_predict || settings.integer(ranks_option) > 1;
  }
  std::optional<Solved> solved;
  std::vector<std::string> solved_for;
  for (std::size_t i = 0; i < variations.size(); ++i) {
    session.console.progress(fmt::format("point {} of {}", i + 1, variations.size()));
    SweepPoint& point = sweep.points.emplace_back(SweepPoint{.values = variations.values(i)});
    Session here = session;
    here.settings = variations.apply(i, session.settings);
    std::vector<std::string> key = point.values;
    for (std::size_t k = 0; k < key.size(); ++k) {
      const std::string& name = sweep.names[k];
      if (name == "ranks" || name == "scaling" || name.starts_with("network_")) key[k].clear();
    }
    try {
      if (!solved || key != solved_for) solved.emplace(here, to_predict);
      solved_for = key;
      fill_in(here, *solved, point);
    } catch (const Error& refused) {
      if (refused.code() != ExitCode::bad_input) throw;
      point.remark = refused.what();
    }
    if (!point.cost || sweep.matrix.rows > 0) continue;
    sweep.matrix = solved->result.matrix;
    session.line.refuse_unused(point.solver);
  }
  if (sweep.matrix.rows == 0) throw InputError(sweep.points.front().remark);
  sweep.seconds.solve = watch.seconds();
  return sweep;
}

void check_request(const Session& session, const OutputPaths& paths) {
  const Settings& settings = session.settings;
  if (size_of(session.comm) > 1) {
    throw InputError("`sweep` runs in one process; leave out mpirun, and give -vary ranks=1,8,64");
  }
  if (!settings.has(vary_option))
    throw InputError("give -vary NAME=A,B,..., such as -vary device=host,mlu270");
  if (paths.output().extension() != ".h5") {
    throw InputError(
        "-output: give a name that ends in .h5; the CSV file and the plot go beside it");
  }
  for (const fs::path& path : {paths.output(), paths.with(".csv")}) {
    options::refuse_to_replace(settings, std::array{options::matrix, sweep_rhs}, path);
  }
  if (!settings.has(platform_option)) return;
  if (!file_exists(network_program()))
    throw InputError("-platform needs a diasolve that was built with SimGrid");
  if (!file_exists(settings.text(platform_option))) {
    throw InputError(
        fmt::format("-platform {}: there is no such file", settings.text(platform_option)));
  }
}

ExitCode run_sweep(Session& session) {
  const OutputPaths paths(session.settings.text(sweep_output));
  check_request(session, paths);
  std::vector<std::string> lists = session.line.typed_values(vary_option.name);
  if (lists.empty()) lists.push_back(session.settings.text(vary_option));
  const Variations variations(lists, variable_options(), session.settings);
  const OutputLock lock(paths);
  Sweep sweep = sweep_over(session, variations);
  for (std::size_t i = 0; i + 1 < lists.size(); ++i) sweep.options += " -vary " + lists[i];

  session.console.print(session.settings.flag(options::json) ? sweep_json(sweep)
                                                             : sweep_table(sweep));
  publish(session.comm, sweep_document(sweep), paths.result(), IoMode::serial);
  publish_text(paths.with(".csv"), sweep_csv(sweep));
  session.console.notice(
      fmt::format("wrote {} and {}", paths.result().string(), paths.with(".csv").string()));
  if (!session.settings.flag(plot_option)) return ExitCode::done;
  try {
    return draw_report({paths.with(".png"), paths.result()});
  } catch (const InputError& lacking) {
    session.console.warn(std::string("there is no plot: ") + lacking.what());
    return ExitCode::done;
  }
}

}  // namespace

Command sweep_command() {
  std::vector<Option> all{vary_option};
  std::ranges::copy(variable_options(), std::back_inserter(all));
  all.insert(all.end(), {platform_option, sweep_output, plot_option, options::json});
  return {.name = "sweep",
          .usage = "-matrix FILE | -problem NAME:N -vary NAME=A,B,... [OPTIONS]",
          .summary = "model a solve for each value of some constants, or on many ranks",
          .options = all,
          .takes_device = true,
          .run = run_sweep};
}

}  // namespace diasolve

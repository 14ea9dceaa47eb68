#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "solver/cli/advice.hpp"
#include "solver/cli/assembly.hpp"
#include "solver/cli/job.hpp"
#include "solver/cli/loading.hpp"
#include "solver/cli/options.hpp"
#include "solver/krylov/linear_system.hpp"
#include "solver/petsc/work_vectors.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"

namespace diasolve {
namespace {

const Option rhs_option{.name = "-rhs",
                        .fallback = "ones",
                        .help = "b, or several as columns; one stored with the matrix comes first",
                        .placeholder = "FILE|ones"};
const Option guess_option{.name = "-guess", .help = "the first x [zero]", .placeholder = "FILE"};
const Option null_space_option{.name = "-nullspace",
                               .kind = Option::Kind::choice,
                               .fallback = "none",
                               .help = "for a singular matrix whose rows sum to zero",
                               .choices = {"none", "constant"}};

/// A x = b for each of several b.
struct System {
  Reordering order;
  Owned<Mat> matrix;
  MatrixFacts facts;
  Vectors b;
  Vectors x;

  std::uint64_t fingerprint() const {
    // With a null space, another of the solutions is wanted.
    MatNullSpace null_space = nullptr;
    check(MatGetNullSpace(matrix, &null_space));
    std::uint64_t sum = fingerprint_of(matrix) + (null_space ? 1 : 0);
    for (std::size_t i = 0; i < b.size(); ++i) sum += checksum_term(i, fingerprint_of(b[i]));
    return sum;
  }
};

Vectors first_guesses(Session& session, const VectorBlock& stored, const System& system) {
  const Vectors& b = system.b;
  Vectors x;
  if (session.settings.has(guess_option)) {
    x = read_vectors_like(session, guess_option, b.front(), system.order);
  } else if (stored.size() == b.size()) {
    x = as_vectors(stored, b.front());
  } else {
    x.push_back(new_work_vector(b.front()));
  }
  if (x.size() != 1 && x.size() != b.size()) {
    throw InputError(
        fmt::format("-guess: {} holds {} vectors, for {} right-hand sides; give one, or one each",
                    session.settings.text(guess_option), x.size(), b.size()));
  }
  while (x.size() < b.size()) x.push_back(copy_of(x.front()));
  return x;
}

System read_system(Session& session, MatrixPortrait& portrait) {
  NamedMatrix input = read_named_matrix(session, !session.settings.has(rhs_option));
  require_square(input.matrix, input.portrait.source, "`solve`");
  System system{.order = Reordering::asked_for(session, std::array{&std::as_const(input.matrix)})};
  reorder(session.comm, system.order, input);
  system.matrix = assemble(session.comm, std::move(input.matrix), true);
  system.facts = examine(system.matrix);
  portrait = std::move(input.portrait);
  portrait.symmetric = system.facts.symmetric;

  const Owned<Vec> model = new_output_vector(system.matrix);
  const bool stored = !input.right_hand_sides.empty();
  system.b = stored ? as_vectors(input.right_hand_sides, model)
                    : read_vectors_like(session, rhs_option, model, system.order);
  system.x = first_guesses(session, input.guesses, system);
  return system;
}

/// Applies -nullspace, or suggests it. With it, x is the solution whose mean is zero.
void set_null_space(Session& session, const System& system) {
  const bool asked = session.settings.text(null_space_option) == "constant";
  if (asked && !system.facts.rows_sum_to_zero) {
    throw InputError(
        "-nullspace constant: some row of the matrix does not sum to zero, so a constant "
        "is not in its null space; leave the option out");
  }
  if (!asked && system.facts.rows_sum_to_zero) {
    session.console.notice(
        "every row sums to zero, so the matrix is singular; if b is consistent "
        "with that (pure Neumann boundaries), give -nullspace constant");
  }
  if (!asked) return;
  Owned<MatNullSpace> constants;
  check(MatNullSpaceCreate(session.comm, PETSC_TRUE, 0, nullptr, constants.out()));
  check(MatSetNullSpace(system.matrix, constants));
  for (const Owned<Vec>& x : system.x) check(MatNullSpaceRemove(constants, x));
}

double mean_of(Vec vector) {
  double sum = 0;
  check(VecSum(vector, &sum));
  return sum / static_cast<double>(share_of(vector).total);
}

/// Whether the part of b that no x can give is itself beyond the tolerance.
bool has_no_solution(const MatrixFacts& facts, Vec b, const Tolerances& tolerances) {
  if (!facts.symmetric || !facts.rows_sum_to_zero) return false;
  const double unreachable = std::abs(mean_of(b)) * std::sqrt(share_of(b).total);
  return unreachable > std::max(tolerances.rtol * norm_of(b), tolerances.atol);
}

/// Solves the columns in turn, and shows the job one run of iterations.
class Columns final : SolveObserver {
 public:
  Columns(Session& session, Job& job, System& system, LinearSolver& solver)
      : session_(session), job_(job), system_(system), solver_(solver) {}

  std::int64_t logged() const { return logged_; }
  std::size_t current() const { return column_; }

  void load(Job::Resumed& resumed) {
    SavedRun& saved = *resumed.state;
    if (resumed.from_result) {
      saved.number("logged", logged_);
      first_ = logged_;
      for (std::size_t i = 0; i < system_.x.size(); ++i)
        saved.read("x", i, WriteRows(system_.x[i]));
    } else {
      exchange(saved);
      resume_ = &saved;
    }
    pending_ = Event::resume;
  }

  /// Stops at the first column that does not converge.
  Outcome solve(const Tolerances& tolerances) {
    for (; column_ < system_.b.size(); ++column_) {
      Outcome outcome = solve_column(tolerances);
      outcome.iterations = logged_;
      if (!outcome.converged()) return outcome;
      worst_residual_ = std::max(worst_residual_, outcome.residual);
      first_ = logged_;
    }
    return {Ending::converged, logged_, worst_residual_};
  }

 private:
  Outcome solve_column(const Tolerances& tolerances) {
    Vec b = system_.b[column_];
    Vec x = system_.x[column_];
    if (!has_no_solution(system_.facts, b, tolerances)) {
      return solver_.solve(b, x, *this, std::exchange(resume_, nullptr));
    }
    LinearSystem column(system_.matrix, b, tolerances.rtol, tolerances.atol);
    const double residual = column.relative(column.true_residual(x, new_vector_like(b)).plain);
    iterated({.residual = residual});
    return {.ending = Ending::no_solution, .residual = residual};
  }

  void iterated(const Iteration& iteration) override {
    LogEntry entry{iteration};
    entry.iteration.number += first_;
    if (entry.iteration.number <= logged_) return;
    if (pending_ != Event::none) entry.iteration.event = std::exchange(pending_, Event::none);
    logged_ = entry.iteration.number;
    job_.record(entry);
  }

  bool pause(const OfferState& offer, bool last) override {
    return job_.pause(
        [&](StateArchive& archive) {
          exchange(archive);
          offer(archive);
        },
        last);
  }

  void notice(const std::string& message) override { session_.console.notice(message); }

  /// The solver's state holds the current column's x.
  void exchange(StateArchive& archive) {
    archive.number("logged", logged_);
    archive.number("column", column_);
    archive.number("column_first_iteration", first_);
    archive.scalar("worst_residual", worst_residual_);
    for (std::size_t i = 0; i < system_.x.size(); ++i) {
      if (i != column_) archive.vector(fmt::format("column_{}", i), WriteRows(system_.x[i]));
    }
  }

  Session& session_;
  Job& job_;
  System& system_;
  LinearSolver& solver_;
  StateArchive* resume_ = nullptr;
  std::size_t column_ = 0;
  std::int64_t first_ = 0;    // the number of the current column's iteration 0
  std::int64_t logged_ = -1;  // the latest number in the log
  double worst_residual_ = 0;
  Event pending_ = Event::none;
};

/// What a result keeps of its summary, so that -resume can repeat it.
void exchange(StateArchive& archive, SolveSummary& summary) {
  archive.text("solver", summary.solver);
  archive.text("preconditioner", summary.preconditioner);
  archive.number("converged", summary.converged);
  archive.number("logged", summary.iterations);
  archive.number("fell_back", summary.fell_back);
}

/// The saved run's summary, if its x meets the tolerance asked for now.
std::optional<SolveSummary> already_solved(SavedRun& saved, Mat shell, const System& system,
                                           const Tolerances& tolerances) {
  SolveSummary summary{.reason = std::string(name_of(Ending::converged)),
                       .tolerance = tolerances.rtol};
  exchange(saved, summary);
  if (!summary.converged) return {};
  const Owned<Vec> residual = new_vector_like(system.b.front());
  for (std::size_t i = 0; i < system.b.size(); ++i) {
    LinearSystem column(shell, system.b[i], tolerances.rtol, tolerances.atol);
    const ResidualSize truth = column.true_residual(system.x[i], residual);
    if (column.excess(truth) > 1) return {};
    summary.residual = std::max(summary.residual, column.relative(truth.plain));
  }
  summary.resumed_from = summary.iterations;
  return summary;
}

ExitCode run(Session& session) {
  const Tolerances tolerances = options::checked_tolerances(session.settings);
  Job job(session, "solve", RunLog::Kind::iterations, std::array{options::matrix, rhs_option});
  Summary& summary = job.summary();

  Stopwatch watch;
  System system = read_system(session, summary.matrix);
  set_null_space(session, system);
  job.identify(system.fingerprint(), share_of(system.b.front()), system.order);
  Job::Resumed resumed = job.find_saved();
  summary.seconds.read = watch.lap();

  const Owned<Mat> shell = create_shell(system.matrix, job.device(resumed));
  DeviceOperator& device = *operator_of(shell);
  LinearSolver solver(shell, system.facts, tolerances);
  Columns columns(session, job, system, solver);
  if (resumed.state) columns.load(resumed);
  device.plan();
  refuse_unused_options(session, solver);
  if (resumed.from_result)
    summary.solve = already_solved(*resumed.state, shell, system, tolerances);
  if (summary.solve) {
    session.console.notice(job.paths().output().string() + " already meets the tolerance");
    job.summarise(*resumed.state);
    return job.end();
  }

  job.watch({&device}, resumed);
  summary.seconds.plan = watch.lap();

  const std::int64_t resumed_from = std::max<std::int64_t>(columns.logged(), 0);
  job.begin(columns.logged());
  const Outcome outcome = columns.solve(tolerances);
  job.close();
  SolveSummary& told =
      summary.solve.emplace(SolveSummary{.solver = solver.solver_name(),
                                         .preconditioner = solver.preconditioner_name(),
                                         .converged = outcome.converged(),
                                         .reason = std::string(name_of(outcome.ending)),
                                         .iterations = outcome.iterations,
                                         .residual = outcome.residual,
                                         .tolerance = tolerances.rtol,
                                         .resumed_from = resumed_from,
                                         .fell_back = device.fell_back()});
  if (outcome.ending == Ending::stopped) return job.end_stopped();

  if (!outcome.converged()) {
    told.advice = explain(outcome, solver, system.facts, tolerances);
    if (system.b.size() > 1) {
      told.advice = fmt::format("right-hand side {} of {}, {}", columns.current() + 1,
                                system.b.size(), told.advice);
    }
  }
  for (const Owned<Vec>& x : system.x) system.order.to_user_order(WriteRows(x));
  job.publish_result(
      {.shared = {as_dataset("/x", system.x)}},
      [&](StateArchive& archive) { exchange(archive, told); }, !outcome.converged());
  return job.end();
}

}  // namespace

Command solve_command() {
  return {.name = "solve",
          .usage = "-matrix FILE | -problem NAME:N [OPTIONS]",
          .summary = "solve A x = b",
          .options = options::with_solver_and_job(
              {options::matrix, options::problem, rhs_option, guess_option, null_space_option}),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run};
}

}  // namespace diasolve

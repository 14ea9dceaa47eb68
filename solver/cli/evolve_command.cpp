#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "outputs/snapshots.hpp"
#include "solver/cli/advice.hpp"
#include "solver/cli/evolve_options.hpp"
#include "solver/cli/job.hpp"
#include "solver/cli/options.hpp"
#include "solver/cli/trajectory.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

struct Failure {
  std::string reason;
  std::string advice;
};

/// Rounded down to two digits, so that it can be typed as it is.
double two_digits(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return std::floor(value / unit) * unit;
}

/// One run of `evolve`, from its input to its result.
class Evolution final : SolveObserver {
 public:
  Evolution(Session& session, Job& job, EvolveInput& input)
      : session_(session),
        job_(job),
        input_(input),
        settings_(stepper_settings(session.settings, input)),
        clock_(step_clock(session.settings, input)),
        snapshot_every_(steps_between_snapshots(session.settings)),
        trajectory_(input.output_matrix),
        snapshots_(session.comm, job.paths(), share_of(input.system.initial),
                   [&job](const Document& segment, const std::filesystem::path& path) {
                     job.write(segment, path);
                   }) {
    job.summary().evolve = {.method = settings_.method};
    job.before_checkpoint = [this](Document& checkpoint) {
      trajectory_.add_to(checkpoint);
      snapshots_.add_to_checkpoint(checkpoint);
    };
  }

  ExitCode run() {
    Stopwatch watch;
    const Job::Resumed resumed =
        job_.find_saved([&](SavedRun& saved) { snapshots_.vouch_for(saved); });
    job_.summary().seconds.read += watch.lap();
    set_up(resumed);
    if (resumed.from_result && clock_.finished() && reached_its_end_) {
      session_.console.notice(fmt::format("{} has reached t = {} already",
                                          job_.paths().output().string(), clock_.time()));
      summarise({});
      job_.summarise(*resumed.state);
      return job_.end();
    }
    if (input_.signal) input_.signal->require_until(clock_.horizon());
    std::optional<Failure> failure = check_stability();
    job_.watch(stepper_->operators(), resumed);
    job_.summary().seconds.plan = watch.lap();

    begin(resumed);
    while (!failure && !clock_.finished()) {
      if (job_.pause([&](StateArchive& archive) { exchange(archive); }, false)) {
        job_.close();
        summarise(Failure{"stopped"});
        return job_.end_stopped();
      }
      failure = take_step();
    }
    job_.close();
    summarise(failure);
    reached_its_end_ = !failure;
    publish();
    return job_.end();
  }

 private:
  void notice(const std::string& message) override { session_.console.notice(message); }

  void set_up(const Job::Resumed& resumed) {
    settings_.device = job_.device(resumed);
    stepper_ = make_stepper(input_.system, settings_, *this);
    stepper_->prepare(clock_.size());
    if (StepSolver* solver = stepper_->solver()) {
      refuse_unused_options(session_, solver->linear_solver());
    } else {
      session_.line.refuse_unused(settings_.method + ", which solves nothing here");
    }
    if (resumed.state) exchange(*resumed.state);
    resumed_from_ = clock_.steps();
  }

  void exchange(StateArchive& archive) {
    const auto same_as_saved = [&](const std::string& name, const std::string& now) {
      std::string saved = now;
      archive.text(name, saved);
      return saved == now;
    };
    if (!same_as_saved("method", settings_.method)) {
      throw InputError(fmt::format(
          "-resume: the saved run did not use -ts_type {}. Give the one that it used, or "
          "start another run with its x as -initial",
          settings_.method));
    }
    clock_.exchange(archive);
    const std::uint64_t signal = input_.signal ? input_.signal->fingerprint(clock_.time()) : 0;
    if (!same_as_saved("signal", fmt::format("{:016x}", signal))) {
      throw InputError(fmt::format(
          "-resume: up to t = {}, the saved run had another -signal; give the same one, "
          "another -output, or no -resume",
          clock_.time()));
    }

    archive.scalar("largest_residual", largest_residual_);
    archive.number("reached_its_end", reached_its_end_);
    stepper_->exchange(archive);
  }

  /// Comes before the first step, since an instability spoils many steps before it shows.
  std::optional<Failure> check_stability() {
    if (clock_.finished()) return {};
    const double size = std::min(clock_.size(), clock_.horizon() - clock_.time());
    const std::optional<double> stable = stepper_->stable_step_instead(size);
    if (!stable) return {};
    return Failure{
        "unstable",
        fmt::format("the step {:g} is past the stability limit of {} for this system. "
                    "-ts_dt {:.2g} would be stable; or use an implicit method, -ts_type {}",
                    clock_.size(), settings_.method, two_digits(*stable),
                    input_.system.order == 1 ? "cn" : "newmark")};
  }

  void begin(const Job::Resumed& resumed) {
    job_.begin(resumed.state ? clock_.steps() : -1);
    if (!resumed.state) return record({});
    trajectory_.load(*resumed.state);
    snapshots_.load(*resumed.state, resumed.from_result);
    event_ = Event::resume;
    reached_its_end_ = false;
    if (!stepper_->resumes_exactly()) {
      notice(fmt::format(
          "{}{} starts again from the saved x, so it resumes within its tolerance and not to "
          "the same bits",
          settings_.adaptive ? "adaptive " : "", settings_.method));
    }
  }

  std::int64_t iterations() const {
    return stepper_->solver() ? stepper_->solver()->iterations() : 0;
  }

  bool fell_back() const {
    return std::ranges::any_of(stepper_->operators(), &DeviceOperator::fell_back);
  }

  std::optional<Failure> take_step() {
    const std::int64_t iterations_before = iterations();
    const bool had_fallen_back = fell_back();
    Step step = clock_.next(input_.signal ? input_.signal->longest_step(clock_.time()) : INFINITY);
    const StepEnding ending = stepper_->advance(step);
    if (ending != StepEnding::taken) return explain_step(ending);
    clock_.take(step);
    if (fell_back() != had_fallen_back) event_ = Event::fallback;
    const double residual = stepper_->solver() ? stepper_->solver()->latest().residual : 0;
    largest_residual_ = std::max(largest_residual_, residual);
    record({.iteration = {.residual = residual, .event = std::exchange(event_, Event::none)},
            .step_iterations = iterations() - iterations_before});
    return {};
  }

  void record(LogEntry entry) {
    entry.iteration.number = clock_.steps();
    entry.time = clock_.time();
    trajectory_.add(clock_.time(), stepper_->state());
    if (snapshot_every_ > 0 && clock_.steps() % snapshot_every_ == 0) {
      const ReadRows rows(stepper_->state());
      std::vector<double> snapshot(rows.begin(), rows.end());
      input_.order.to_user_order(snapshot);
      snapshots_.add(clock_.time(), std::move(snapshot));
    }
    job_.record(entry);
  }

  Failure explain_step(StepEnding ending) const {
    const std::string where =
        fmt::format("step {}, from t = {:g}", clock_.steps() + 1, clock_.time());
    if (ending == StepEnding::overflowed) {
      return {
          "unstable",
          fmt::format(
              "the state overflowed in {}: the system or the method is unstable. Check the sign "
              "of the matrix (-stiffness takes K, -matrix takes -K), or try -ts_dt {:.2g}",
              where, two_digits(clock_.size() / 2))};
    }
    if (ending == StepEnding::rejected) {
      return {
          "step_rejected",
          fmt::format("no size of {} met the error tolerance; raise -ts_rtol or -ts_atol", where)};
    }
    StepSolver& solver = *stepper_->solver();
    return {std::string(name_of(solver.latest().ending)),
            fmt::format("in {}, the solve was {}", where,
                        explain(solver.latest(), solver.linear_solver(), solver.facts(),
                                settings_.tolerances))};
  }

  void summarise(const std::optional<Failure>& failure) {
    Summary& summary = job_.summary();
    summary.evolve = {settings_.method, clock_.steps(), clock_.time()};
    StepSolver* solver = stepper_->solver();
    summary.solve = {
        .solver = solver ? solver->linear_solver().solver_name() : "none",
        .preconditioner = solver ? solver->linear_solver().preconditioner_name() : "none",
        .converged = !failure,
        .reason = failure ? failure->reason : std::string(name_of(Ending::converged)),
        .advice = failure ? failure->advice : "",
        .iterations = iterations(),
        .residual = largest_residual_,
        .tolerance = settings_.tolerances.rtol,
        .resumed_from = resumed_from_,
        .fell_back = fell_back()};
  }

  void publish() {
    Document result;
    trajectory_.add_to(result);
    snapshots_.add_to_result(result);
    if (input_.grid) {
      const auto [nx, ny, nz] = input_.grid->sides;
      result.attributes = {{"/grid", "nx", nx},
                           {"/grid", "ny", ny},
                           {"/grid", "nz", nz},
                           {"/grid", "spacing", input_.grid->spacing}};
    }
    // Even a failed run's result holds all that its last good step left.
    job_.publish_result(
        std::move(result), [&](StateArchive& archive) { exchange(archive); }, false);
  }

  Session& session_;
  Job& job_;
  EvolveInput& input_;
  StepperSettings settings_;
  StepClock clock_;
  std::int64_t snapshot_every_;
  Trajectory trajectory_;
  Snapshots snapshots_;
  std::unique_ptr<Stepper> stepper_;

  double largest_residual_ = 0;
  bool reached_its_end_ = false;
  std::int64_t resumed_from_ = 0;
  Event event_ = Event::none;
};

ExitCode run(Session& session) {
  options::checked_tolerances(session.settings);
  // One run's result may well be the next one's initial state.
  std::vector<Option> inputs = evolve_system_options();
  std::erase_if(inputs, [](const Option& option) { return option.name.starts_with("-initial"); });
  Job job(session, "evolve", RunLog::Kind::steps, inputs);

  const Stopwatch watch;
  EvolveInput input = read_evolve_input(session);
  job.identify(input.fingerprint, share_of(input.system.initial), input.order);
  job.summary().matrix = std::move(input.portrait);
  job.summary().seconds.read = watch.seconds();
  return Evolution(session, job, input).run();
}

}  // namespace

Command evolve_command() {
  std::vector<Option> own = evolve_system_options();
  std::ranges::copy(evolve_step_options(), std::back_inserter(own));
  return {.name = "evolve",
          .usage =
              "-stiffness FILE | -matrix FILE | -problem NAME:N  -ts_dt X -ts_max_time X [OPTIONS]",
          .summary = "step a first- or second-order system through time",
          .options = options::with_solver_and_job(std::move(own)),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run};
}

}  // namespace diasolve

#include "solver/run/evolve.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "solver/run/assembled_model.hpp"
#include "solver/run/ordering.hpp"
#include "solver/run/step_wording.hpp"
#include "solver/time/error_gauge.hpp"
#include "solver/time/step_choice.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

/// A grid that is given also serves to show the result, so the matrix need not lie on it.
void settle_grid(SolverSettings& solver, const System& stiffness) {
  if (!solver.grid || solver.preconditioner == diamg_name) return;
  const auto [nx, ny, nz] = *solver.grid;
  try {
    grid_of(stiffness, solver.grid);
  } catch (const Error&) {
    if (static_cast<double>(nx) * static_cast<double>(ny) * static_cast<double>(nz) !=
        static_cast<double>(stiffness.rows().total))
      throw;
    solver.grid.reset();
  }
}

/// One run, from its first step to its last. It lives on in the result, to offer its state.
class Evolution final : SolveObserver {
 public:
  Evolution(AssembledModel model, const EvolveSettings& settings, RunObserver& observer)
      : order_(std::move(model.order)),
        stored_(order_),
        settings_(settings),
        observer_(observer),
        signal_(std::move(model.signal)),
        system_(std::move(model.system)),
        receivers_(std::move(model.receivers)) {}

  const System& stiffness() const { return *system_.stiffness; }

  void run(const SavedState& saved, RunResult& result) {
    Stopwatch watch;
    set_up(saved);
    const Meter meter(stepper_->operators(), saved.device);
    const std::int64_t resumed_from = clock_.steps();
    result.was_done_already = saved.is_result && clock_.finished() && reached_its_end_;
    std::optional<Failure> failure;
    if (!result.was_done_already) {
      if (signal_) signal_->require_until(clock_.horizon());
      failure = check_stability();
      result.seconds.plan = watch.lap();
      begin(saved, meter);
      watch.lap();
      while (!failure && !clock_.finished()) failure = take_steps(meter);
      if (!failure) failure = check_growth();
      result.seconds.solve = watch.lap();
      reached_its_end_ = !failure;
    }
    result.device = meter.report();
    result.evolve = summarise_steps();
    if (!failure && !result.was_done_already) {
      for (const std::string& message : wording().on_errors(*result.evolve)) notice(message);
    }
    result.solve = summarise(failure, meter);
    result.solve->resumed_from = resumed_from;
  }

  /// Even a failed run's state is all that its last good step left.
  void offer_state(StateArchive& archive) { exchange(stored_.around(archive)); }

 private:
  void notice(const std::string& message) override { observer_.notice(message); }

  StepWording wording() const { return {settings_, *stepper_, clock_, by_trials_}; }

  /// What the user left open, a resumed run takes from the saved one.
  void choose_method(const SavedState& saved) {
    StepperSettings& settings = settings_.stepper;
    if (settings.method.empty() && saved.archive) saved.archive->text("method", settings.method);
    if (settings.method.empty()) {
      settings.method = default_method(
          system_, settings, settings_.step > 0 ? settings_.step : settings.final_time / 1000);
    }
    settings.adaptive = settings.adaptive || (settings_.step == 0 && !is_explicit(settings.method));
    if (!settings.adaptive) return;
    if (std::isinf(settings.final_time))
      throw InputError("steps that meet a tolerance need -ts_max_time; or give -ts_dt");
    // The solves' errors must stay well below the steps'.
    double& rtol = settings.solver.tolerances.rtol;
    if (settings.relative_error > 0)
      rtol = std::min(rtol, std::max(1e-3 * settings.relative_error, 1e-11));
    by_trials_ = system_.order == 2;
    settings.adaptive = !by_trials_;
  }

  double choose_step(const SavedState& saved) {
    const StepperSettings& settings = settings_.stepper;
    double size = settings_.step > 0 ? settings_.step : settings.final_time;
    if (settings.adaptive || (settings_.step > 0 && !by_trials_)) return size;
    if (saved.archive) {
      saved.archive->scalar("step_size", size);
      return size;
    }
    if (is_explicit(settings.method))
      size = step_from_stability(*stepper_, std::min(size, settings.final_time / 100));
    if (!by_trials_) return size;
    if (signal_) signal_->require_until(settings.final_time);
    return step_from_trials(system_, settings, size);
  }

  void set_up(const SavedState& saved) {
    StepperSettings& settings = settings_.stepper;
    settings.device = device_to_resume_on(settings_.device, saved, system_.stiffness->rows());
    settle_grid(settings.solver, stiffness());
    choose_method(saved);
    stepper_ = make_stepper(system_, settings, *this);
    clock_ = {choose_step(saved), settings.adaptive, settings.final_time, settings_.most_steps};
    stepper_->prepare(clock_.size());
    if (!settings.adaptive && settings_.estimates_error)
      time_gauge_ = make_time_gauge(*stepper_, clock_.size());
    if (settings_.estimates_error) rounding_gauge_ = make_rounding_gauge(*stepper_, clock_.size());
    recorder_.emplace(settings_.recording, std::move(receivers_), *stepper_, order_, observer_);
    if (StepSolver* solver = stepper_->solver()) {
      prepare(solver->linear_solver(), observer_);
    } else {
      observer_.prepared(settings.method + ", which solves nothing here");
    }
    if (saved.archive) offer_state(*saved.archive);
  }

  void exchange(StateArchive& archive) {
    const auto same_as_saved = [&](const std::string& name, const std::string& now) {
      std::string saved = now;
      archive.text(name, saved);
      return saved == now;
    };
    if (!same_as_saved("method", settings_.stepper.method)) {
      throw InputError(fmt::format(
          "-resume: the saved run did not use -ts_type {}. Give the one that it used, or "
          "start another run with its x as -initial",
          settings_.stepper.method));
    }
    clock_.exchange(archive);
    if (!same_as_saved("signal",
                       fmt::format("{:016x}", signal_ ? signal_->fingerprint(clock_.time()) : 0))) {
      throw InputError(fmt::format(
          "-resume: up to t = {}, the saved run had another -signal; give the same one, "
          "another -output, or no -resume",
          clock_.time()));
    }
    archive.scalar("largest_residual", largest_residual_);
    archive.number("reached_its_end", reached_its_end_);
    stepper_->exchange(archive);
    recorder_->exchange(archive);
    for (ErrorGauge* gauge : gauges()) gauge->exchange(archive);
  }

  std::vector<ErrorGauge*> gauges() const {
    std::vector all{time_gauge_.get(), rounding_gauge_.get()};
    std::erase(all, nullptr);
    return all;
  }

  /// Comes before the first step, since an instability spoils many steps before it shows.
  std::optional<Failure> check_stability() {
    if (clock_.finished()) return {};
    const double size = std::min(clock_.size(), clock_.horizon() - clock_.time());
    const std::optional<double> stable =
        stable_step_instead(*stepper_, size, clock_.whole_steps_left());
    return stable ? std::optional(wording().past_the_limit(*stable)) : std::nullopt;
  }

  /// Growth that was too slow to show in that check has had the whole run to stand out.
  std::optional<Failure> check_growth() {
    if (!within_range(stepper_->space().norm(stepper_->state())))
      return wording().explain(StepEnding::overflowed);
    const std::optional<double> error = time_gauge_ ? time_gauge_->relative_error() : std::nullopt;
    if (!is_explicit(settings_.stepper.method) || settings_.stepper.adaptive ||
        clock_.steps() < 50 || error.value_or(1) < notable_error ||
        !grows_by_the_step(*stepper_, stepper_->state().on_host(), clock_.size(),
                           std::min<std::int64_t>(clock_.steps(), 20000)))
      return {};
    return wording().past_the_limit(clock_.size() / 4);
  }

  void begin(const SavedState& saved, const Meter& meter) {
    observer_.begin(saved.archive ? clock_.steps() : -1, meter);
    if (!saved.archive) {
      recorder_->record(0, 0);
      return observer_.record({});
    }
    event_ = Event::resume;
    reached_its_end_ = false;
    if (stepper_->resumes_exactly()) return;
    notice(
        fmt::format("{}{} starts again from the saved x, so it resumes within its tolerance and "
                    "not to the same bits",
                    settings_.stepper.adaptive ? "adaptive " : "", settings_.stepper.method));
  }

  std::int64_t iterations() const {
    return stepper_->solver() ? stepper_->solver()->iterations() : 0;
  }

  std::optional<Failure> take_steps(const Meter& meter) {
    if (pause_in_user_order(
            observer_, order_, [&](StateArchive& archive) { exchange(archive); }, false)) {
      return Failure{std::string(name_of(Ending::stopped))};
    }
    if (clock_.collapsed()) return wording().collapsed();
    const std::vector<TimeStep> block = next_block();
    return block.empty() ? take_one(meter) : take_together(block);
  }

  /// Whole steps that may be taken at once: nothing needs the whole state before the last.
  std::vector<TimeStep> next_block() const {
    std::int64_t most = stepper_->most_together(clock_.size());
    if (most == 0 || settings_.recording.velocity || settings_.recording.acceleration) return {};
    most = std::min(most, recorder_->steps_to_next_look(clock_.steps()));
    if (const std::int64_t every = settings_.pause_every; every > 0)
      most = std::min(most, every - clock_.steps() % every);
    for (const ErrorGauge* gauge : gauges())
      most = std::min(most, gauge->steps_to_next_look(clock_));
    std::vector<TimeStep> block;
    for (StepClock clock = clock_; std::ssize(block) < most && !clock.finished();) {
      const TimeStep step = clock.next(INFINITY);
      if (step.size != clock.size()) break;
      clock.take(block.emplace_back(step));
    }
    return block;
  }

  std::optional<Failure> take_together(std::span<const TimeStep> block) {
    Watch watch = recorder_->watch();
    const StepEnding ending = stepper_->advance_together(block, watch);
    if (ending != StepEnding::taken) return wording().explain(ending);
    for (const TimeStep& step : block) {
      clock_.take(step);
      log(0, 0);
    }
    for (ErrorGauge* gauge : gauges()) gauge->follow(clock_, block.back(), stepper_->state());
    recorder_->record(clock_.steps(), block, watch);
    return {};
  }

  std::optional<Failure> take_one(const Meter& meter) {
    const std::int64_t iterations_before = iterations();
    const bool had_fallen_back = meter.fell_back();
    TimeStep step = clock_.next(system_.forcing.longest_step(clock_.time()));
    const StepEnding ending = stepper_->advance(step);
    if (ending != StepEnding::taken) return wording().explain(ending);
    clock_.take(step);
    if (meter.fell_back() != had_fallen_back) event_ = Event::fallback;
    for (ErrorGauge* gauge : gauges()) gauge->follow(clock_, step, stepper_->state());
    recorder_->record(clock_.steps(), clock_.time());
    log(stepper_->solver() ? stepper_->solver()->latest().residual : 0,
        iterations() - iterations_before);
    return {};
  }

  void log(double residual, std::int64_t step_iterations) {
    largest_residual_ = std::max(largest_residual_, residual);
    observer_.record({{.number = clock_.steps(),
                       .residual = residual,
                       .event = std::exchange(event_, Event::none)},
                      clock_.time(),
                      step_iterations});
  }

  EvolveSummary summarise_steps() const {
    EvolveSummary summary{settings_.stepper.method, clock_.steps(), clock_.time()};
    if (!settings_.stepper.adaptive) summary.step = clock_.size();
    if (rounding_gauge_) summary.rounding_error = rounding_gauge_->relative_error();
    if (time_gauge_) summary.time_error = time_gauge_->relative_error();
    // Steps that pass over a wave may agree with one another, and all be wrong.
    const double angle =
        2 * std::numbers::pi * system_.forcing.hertz() * std::min(clock_.size(), clock_.time());
    if (time_gauge_ && angle > 1) {
      summary.time_error =
          std::max(summary.time_error.value_or(0), std::min(angle * angle / 12, 1.0));
    }
    return summary;
  }

  SolveSummary summarise(const std::optional<Failure>& failure, const Meter& meter) {
    StepSolver* solver = stepper_->solver();
    SolveSummary summary =
        solver ? describe(solver->linear_solver()) : SolveSummary{"none", "none"};
    summary.converged = !failure;
    summary.reason = failure ? failure->reason : std::string(name_of(Ending::converged));
    summary.advice = failure ? failure->advice : "";
    summary.iterations = iterations();
    summary.residual = largest_residual_;
    summary.tolerance = settings_.stepper.solver.tolerances.rtol;
    summary.fell_back = meter.fell_back();
    return summary;
  }

  Reordering order_;
  InUserOrder stored_;
  EvolveSettings settings_;
  RunObserver& observer_;
  std::shared_ptr<const InputSignal> signal_;
  TimeSystem system_;
  Receivers receivers_;  // until the recorder takes them
  bool by_trials_ = false;
  StepClock clock_{0, false, 0, 0};
  std::unique_ptr<Stepper> stepper_;
  std::unique_ptr<ErrorGauge> time_gauge_;
  std::unique_ptr<ErrorGauge> rounding_gauge_;
  std::optional<Recorder> recorder_;

  double largest_residual_ = 0;
  bool reached_its_end_ = false;
  Event event_ = Event::none;
};

}  // namespace

RunResult evolve(Model model, const EvolveSettings& settings, RunObserver& observer) {
  const Stopwatch watch;
  AssembledModel assembled = assemble(std::move(model), settings, observer);
  RunResult result{.matrix = std::move(assembled.portrait),
                   .reordered = assembled.order.active(),
                   .rows = assembled.system.stiffness->rows()};
  const SavedState saved = observer.recall(assembled.fingerprint, result.rows);
  const auto evolution = std::make_shared<Evolution>(std::move(assembled), settings, observer);
  note_grid(result, settings.stepper.solver.grid,
            [&] { return grid_of(evolution->stiffness(), {}); });
  result.seconds.read = watch.seconds();
  evolution->run(saved, result);
  result.state = [evolution](StateArchive& archive) { evolution->offer_state(archive); };
  return result;
}

}  // namespace diasolve

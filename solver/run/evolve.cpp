#include "solver/run/evolve.hpp"

#include <fmt/format.h>

#include <cmath>

#include "solver/choice/advice.hpp"
#include "solver/run/ordering.hpp"
#include "solver/run/portrait.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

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

Reordering reorder(Model& model, const EvolveSettings& settings, RunObserver& observer) {
  if (settings.ordering != Ordering::rcm) return {};
  std::vector<RowBlock*> square{&model.stiffness};
  if (model.mass) square.push_back(&*model.mass);
  if (model.damping) square.push_back(&*model.damping);
  const std::vector<const RowBlock*> patterns(square.begin(), square.end());
  Reordering order = rcm_order(model.comm, patterns, settings, observer);
  model.initial = order.apply(std::move(model.initial), model.stiffness.rows.first);
  for (RowBlock* matrix : square) *matrix = order.apply(std::move(*matrix));
  using enum Reordering::Sides;
  if (model.input_matrix) model.input_matrix = order.apply(std::move(*model.input_matrix), rows);
  if (model.output_matrix)
    model.output_matrix = order.apply(std::move(*model.output_matrix), columns);
  return order;
}

/// Of all but the signal.
std::uint64_t fingerprint_of(const Model& model) {
  std::uint64_t sum =
      checksum_term(model.order, diasolve::fingerprint_of(model.comm, model.stiffness));
  for (const auto* matrix :
       {&model.mass, &model.damping, &model.input_matrix, &model.output_matrix}) {
    sum = checksum_term(sum, *matrix ? diasolve::fingerprint_of(model.comm, **matrix) : 0);
  }
  for (std::size_t i = 0; i < 2; ++i) {
    sum = checksum_term(
        sum, i < model.initial.size()
                 ? diasolve::fingerprint_of(model.comm, model.stiffness.rows, model.initial[i])
                 : 0);
  }
  return sum;
}

TimeSystem assemble(Model& model) {
  const auto square = [&](RowBlock& matrix) {
    return std::make_shared<const System>(model.comm, std::move(matrix));
  };
  TimeSystem system{.order = model.order,
                    .stiffness = square(model.stiffness),
                    .initial = std::move(model.initial[0])};
  if (model.order == 2) system.initial_velocity = std::move(model.initial[1]);
  if (model.mass) system.mass = square(*model.mass);
  if (model.damping) system.damping = square(*model.damping);
  if (!model.input_matrix) return system;
  system.forcing =
      Forcing(*model.input_matrix, [signal = model.signal](double time, std::span<double> inputs) {
        signal->evaluate(time, inputs);
      });
  return system;
}

/// One run, from its first step to its last. It lives on in the result, to offer its state.
class Evolution final : SolveObserver {
 public:
  Evolution(Model& model, Reordering order, const EvolveSettings& settings, RunObserver& observer)
      : order_(std::move(order)),
        stored_(order_),
        settings_(settings),
        observer_(observer),
        signal_(model.signal),
        system_(assemble(model)),
        clock_(settings.step, settings.stepper.adaptive, settings.stepper.final_time,
               settings.most_steps) {
    if (!model.output_matrix) return;
    outputs_.resize(model.output_matrix->rows.size());
    output_matrix_.emplace(model.comm, std::move(*model.output_matrix), system_.stiffness->rows());
  }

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
      while (!failure && !clock_.finished()) failure = take_step(meter);
      result.seconds.solve = watch.lap();
      reached_its_end_ = !failure;
    }
    result.device = meter.report();
    result.evolve = {settings_.stepper.method, clock_.steps(), clock_.time()};
    result.solve = summarise(failure, meter);
    result.solve->resumed_from = resumed_from;
  }

  /// Even a failed run's state is all that its last good step left.
  void offer_state(StateArchive& archive) { exchange(stored_.around(archive)); }

 private:
  void notice(const std::string& message) override { observer_.notice(message); }

  void set_up(const SavedState& saved) {
    StepperSettings& settings = settings_.stepper;
    settings.device = device_to_resume_on(settings_.device, saved, system_.stiffness->rows());
    settings.input_peak = signal_ ? signal_->peak() : 0;
    stepper_ = make_stepper(system_, settings, *this);
    stepper_->prepare(clock_.size());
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
                    clock_.size(), settings_.stepper.method, two_digits(*stable),
                    system_.order == 1 ? "cn" : "newmark")};
  }

  void begin(const SavedState& saved, const Meter& meter) {
    observer_.begin(saved.archive ? clock_.steps() : -1, meter);
    if (!saved.archive) return record({});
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

  std::optional<Failure> take_step(const Meter& meter) {
    if (pause_in_user_order(
            observer_, order_, [&](StateArchive& archive) { exchange(archive); }, false)) {
      return Failure{std::string(name_of(Ending::stopped))};
    }
    if (clock_.collapsed()) {
      return Failure{"step_rejected", fmt::format("the step has collapsed to {:.2g} at t = {:g}, "
                                                  "too short ever to end the run: the error "
                                                  "tolerance is near rounding, or the solution is "
                                                  "not smooth. Raise -ts_rtol or -ts_atol",
                                                  clock_.size(), clock_.time())};
    }
    const std::int64_t iterations_before = iterations();
    const bool had_fallen_back = meter.fell_back();
    TimeStep step = clock_.next(signal_ ? signal_->longest_step(clock_.time()) : INFINITY);
    if (const StepEnding ending = stepper_->advance(step); ending != StepEnding::taken)
      return explain_step(ending);
    clock_.take(step);
    if (meter.fell_back() != had_fallen_back) event_ = Event::fallback;
    const double residual = stepper_->solver() ? stepper_->solver()->latest().residual : 0;
    largest_residual_ = std::max(largest_residual_, residual);
    record({.iteration = {.residual = residual, .event = std::exchange(event_, Event::none)},
            .step_iterations = iterations() - iterations_before});
    return {};
  }

  void record(LogEntry entry) {
    entry.iteration.number = clock_.steps();
    entry.time = clock_.time();
    const std::span<const double> state = stepper_->state().on_host();
    if (output_matrix_) output_matrix_->multiply(state, outputs_);
    observer_.sample(clock_.time(), output_matrix_
                                        ? gather_all<double>(output_matrix_->comm(), outputs_)
                                        : outputs_);
    if (settings_.snapshot_every > 0 && clock_.steps() % settings_.snapshot_every == 0) {
      std::vector<double> snapshot(state.begin(), state.end());
      order_.to_user_order(snapshot);
      observer_.snapshot(clock_.time(), std::move(snapshot));
    }
    observer_.record(entry);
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
                        explain(solver.latest(), solver.linear_solver()))};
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
  std::optional<System> output_matrix_;
  std::vector<double> outputs_;
  StepClock clock_;
  std::unique_ptr<Stepper> stepper_;

  double largest_residual_ = 0;
  bool reached_its_end_ = false;
  Event event_ = Event::none;
};

}  // namespace

RunResult evolve(Model model, const EvolveSettings& settings, RunObserver& observer) {
  const Stopwatch watch;
  Reordering order = reorder(model, settings, observer);
  RunResult result{.matrix = portrait_of(model.comm, model.stiffness),
                   .reordered = order.active(),
                   .rows = model.stiffness.rows};
  const SavedState saved =
      observer.recall(fingerprint_of(model) + order.fingerprint(), result.rows);
  const auto evolution = std::make_shared<Evolution>(model, std::move(order), settings, observer);
  result.seconds.read = watch.seconds();
  evolution->run(saved, result);
  result.state = [evolution](StateArchive& archive) { evolution->offer_state(archive); };
  return result;
}

}  // namespace diasolve

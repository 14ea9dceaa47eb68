#include <algorithm>
#include <cmath>
#include <numbers>

#include "solver/time/step_control.hpp"
#include "solver/time/stepper.hpp"

namespace diasolve {
namespace {

constexpr double share = 1 - std::numbers::sqrt2 / 2;  // of the step, that each stage spans
constexpr double spans = 1 / share;

// A scheme is its weights p(1), p(2) and so on. Second order asks that they add up to `spans`, and
// the k p(k) to half its square.
constexpr double fifth = spans * spans / 2 - 4 * spans + 6;
constexpr std::array usual_scheme{1.0, spans - 1};
constexpr std::array smoothing_scheme{1.0, 1.0, 1.0, spans - 3 - fifth, fifth};

/// Alexander's L-stable method of two stages and second order ("Diagonally Implicit Runge-Kutta
/// Methods for Stiff O.D.E.'s"), for systems of either order. It needs neither the inverse of M nor
/// a consistent start.
///
/// Every stage is a step of backward Euler of the same length, so one matrix serves them all. With
/// y the state, stage k starts from stage k + 1's result plus (p(k) - p(k + 1)) y, and stage 1
/// gives the next state. A mode too stiff for the step can come out of two stages at -21% of its
/// size, and out of five at no less than -0.6%. So five are taken wherever such modes may be large:
/// at the start, and where the signal is rough.
class Sdirk final : public Stepper {
 public:
  Sdirk(const TimeSystem& system, const StepperSettings& settings, SolveObserver& observer)
      : Stepper(system, settings, observer),
        x_(space_.copy_of(system.initial)),
        next_x_(space_.zeros()),
        origin_(space_.zeros()),
        b_(space_.zeros()) {
    if (system.order == 2) {
      v_ = space_.copy_of(system.initial_velocity);
      next_v_ = space_.zeros();
    }
    if (system.order == 2 || settings.adaptive) rate_ = space_.zeros();
    if (settings.adaptive) {
      error_ = space_.zeros();
      control_.emplace(system, settings, space_);
    }
    set_up_implicit();
  }

  void prepare(double size) override { set_size(control_ ? control_->first_size() : size); }

  StepEnding advance(TimeStep& step) override {
    for (;;) {
      if (control_) step = control_->next(step.start, size_);
      std::vector<Stretch> inputs = system_.forcing.over(step);
      const bool rough = std::ranges::any_of(inputs, &Stretch::rough);
      const bool smoothing = unsettled_ || rough;
      if (control_ && smoothing) {
        control_->start_again(step.start);
        step = control_->next(step.start, size_);
        inputs = system_.forcing.over(step);
      }
      const StepEnding ending = smoothing ? take_stages(smoothing_scheme, step, inputs)
                                          : take_stages(usual_scheme, step, inputs);
      if (ending != StepEnding::taken) return ending;
      if (control_ && !smoothing && !meets_tolerance(step)) {
        if (control_->has_collapsed(step.start)) return StepEnding::rejected;
        continue;
      }
      accept(step.size);
      smoothed_ = smoothing;
      // A jump within a fixed step leaves stiff modes to the next.
      unsettled_ = rough && !control_;
      return ending;
    }
  }

  const Vector& state() const override { return x_; }

  void find_motion(double time, Vector& velocity, Vector* acceleration) override {
    space_.combine(velocity, 1 * v_);
    if (acceleration && time == 0) accelerate(time, x_, v_, 0, *acceleration);
    if (acceleration && time > 0) space_.combine(*acceleration, 1 * rate_);
  }

  /// The step's change is filtered down to the modes that are stiff for it. Those that have mass
  /// and little damping ought to have swung on.
  double lost_motion(double time) override {
    const bool first_order = system_.order == 1;
    if (!smoothed_ || (first_order && has_symmetric_pencil(system_))) return 0;
    Vector& stiff = origin_;
    const auto filter = [&](const std::shared_ptr<DeviceMatrix>& matrix, double scale) {
      set_product(matrix, scale, stiff, b_);
      space_.combine(stiff);
      return solver_->solve_apart(b_, stiff);
    };
    const auto form = [&](const std::shared_ptr<DeviceMatrix>& matrix) {
      set_product(matrix, 1, stiff, b_);
      return space_.dot(stiff, b_);
    };
    space_.combine(stiff, 1 * x_, -1 * next_x_);
    for (int pass = 0; pass < 2; ++pass) {
      if (!filter(stiffness_, first_order ? 1 : share * size_)) return 0;
    }
    const double inertia = form(mass_);
    if (!(inertia > 0)) return 0;
    const double size = inertia / space_.norm(b_);  // of the part that has mass
    double decay = first_order ? form(stiffness_) / inertia
                   : damping_  ? form(damping_) / (2 * inertia)
                               : 0;
    // A circuit may lose energy only a quarter of a cycle later.
    if (first_order && filter(mass_, 1)) decay = std::max(decay, form(stiffness_) / form(mass_));
    return size * std::exp(-std::max(decay, 0.0) * time);
  }

  bool resumes_exactly() const override { return !control_; }

  void exchange(StateArchive& archive) override {
    diasolve::exchange(archive, "x", x_);
    if (system_.order == 2) diasolve::exchange(archive, "velocity", v_);
    // The state may be another method's, for a shadow to start from.
    if (!archive.holds("unsettled")) return;
    archive.number("unsettled", unsettled_);
    solver_->exchange(archive);
    if (!control_) return;
    control_->exchange(archive);
    unsettled_ = unsettled_ || archive.loading();
  }

 private:
  void set_size(double size) {
    size_ = size;
    const double span = share * size;
    solver_->set_weights(system_.order == 1 ? Weights{1 / span, 0, 1} : Weights{1 / span, 1, span});
  }

  /// What drives each stage: exact for an input that is linear, and for the mean of any other. The
  /// longer scheme also gets the time right at which a rough input's weight lies.
  static std::vector<double> stage_inputs(std::span<const double> scheme, const Stretch& input) {
    std::vector<double> values(scheme.size());
    double later = 0;
    double moment = 0;
    for (std::size_t k = scheme.size(); k-- > 0;) {
      later += scheme[k];
      values[k] = scheme[k] * input.start + share * later * (input.end - input.start);
      moment += static_cast<double>(k + 1) * values[k];
    }
    const double owed = spans * (input.excess + input.bend);
    if (!input.rough) {
      values[1] += owed;
      return values;
    }
    const double early_weight = input.start / 3 + input.end / 6 + input.excess - input.late_excess;
    const double fourth = spans * spans * early_weight - moment - 3 * owed;
    values[2] += owed - fourth;
    values[3] += fourth;
    return values;
  }

  StepEnding take_stages(std::span<const double> scheme, const TimeStep& step,
                         const std::vector<Stretch>& inputs) {
    set_size(step.size);
    const double span = share * step.size;
    const bool usual = scheme.size() == usual_scheme.size();
    const bool first_order = system_.order == 1;
    // The unknown of each solve is x, or x' in a second-order system.
    const Vector& known = first_order ? x_ : v_;
    Vector& unknown = first_order ? next_x_ : next_v_;
    for (std::size_t k = scheme.size(); k-- > 0;) {
      const bool follows = k + 1 < scheme.size();
      const double kept = scheme[k] - (follows ? scheme[k + 1] : 0);
      space_.combine(origin_, kept * known, (follows ? 1 : 0) * unknown);
      set_product(mass_, 1 / span, origin_, b_);
      if (!first_order) {
        space_.combine(next_x_, kept * x_, (follows ? 1 : 0) * next_x_);
        add_product(stiffness_, -1, next_x_, b_);
      }
      system_.forcing.add_to(b_, {}, values_of(inputs, [&](const Stretch& input) {
                               return stage_inputs(scheme, input)[k];
                             }));
      space_.combine(unknown, scheme[k] * known);
      const int sequence = usual ? static_cast<int>(k) : StepSolver::no_sequence;
      const StepEnding ending = solver_->solve(step.end, b_, unknown, sequence);
      if (ending != StepEnding::taken) return ending;
      if (!first_order) space_.combine(next_x_, 1 * next_x_, span * unknown);
      if (control_ && usual && k == 1)
        space_.combine(error_, spans / scheme[k] * unknown, -spans * x_);
    }
    return StepEnding::taken;
  }

  /// The first stage's rate strays from the line between those at the step's ends by 1.5 times the
  /// step's error.
  bool meets_tolerance(const TimeStep& step) {
    space_.combine(error_, 1 * error_, -1 * next_x_, 1 * origin_);
    space_.combine(error_, 2.0 / 3 * error_, -2.0 / 3 * (1 - share) * step.size * rate_);
    set_product(mass_, 1, error_, b_);
    const double inertia = space_.dot(error_, b_);
    control_->note(next_x_, b_);
    set_product(stiffness_, 1, error_, b_);
    return control_->accepts(step, space_.dot(error_, b_) / inertia);
  }

  void accept(double size) {
    if (system_.order == 2 || control_) {
      const Vector& unknown = system_.order == 1 ? next_x_ : next_v_;
      space_.combine(rate_, spans / size * unknown, -spans / size * origin_);
    }
    std::swap(x_, next_x_);
    std::swap(v_, next_v_);
  }

  Vector x_;
  Vector v_;
  bool unsettled_ = true;
  bool smoothed_ = false;  // by the latest step
  Vector rate_;            // the highest derivative, after the latest step

  double size_ = 0;
  Vector next_x_;
  Vector next_v_;
  Vector origin_;  // of the latest stage's unknown
  Vector b_;
  Vector error_;
  std::optional<StepControl> control_;
};

}  // namespace

std::unique_ptr<Stepper> make_sdirk(const TimeSystem& system, const StepperSettings& settings,
                                    SolveObserver& observer) {
  return std::make_unique<Sdirk>(system, settings, observer);
}

}  // namespace diasolve

#include "solver/time/step_control.hpp"

#include <algorithm>
#include <cmath>

#include "support/collective.hpp"

namespace diasolve {
namespace {

double largest_of(const TimeSystem& system, const std::vector<double>& values) {
  return reduce(system.stiffness->comm(), MPI_MAX, values.empty() ? 0 : std::ranges::max(values));
}

}  // namespace

double least_state_size(const TimeSystem& system, double final_time) {
  const double stiffness = largest_of(system, row_sizes(system, system.stiffness.get()));
  const double mass = largest_of(system, row_sizes(system, system.mass.get()));
  return 1e-3 * largest_of(system, {system.forcing.largest()}) / (stiffness + mass / final_time);
}

StepControl::StepControl(const TimeSystem& system, const StepperSettings& settings, Space& space)
    : system_(system),
      settings_(settings),
      space_(space),
      state_size_(std::max(least_state_size(system, settings.final_time),
                           space.largest(read_only(system.initial)))) {
  std::vector<double> inverses = row_sizes(system, system.mass.get());
  for (double& size : inverses) size = size > 0 ? 1 / size : 0;
  inverse_masses_ = space.copy_of(inverses);
  std::vector<double> rates = row_sizes(system, system.stiffness.get());
  std::ranges::transform(rates, inverses, rates.begin(), std::multiplies());
  wanted_ = first_size_ = std::clamp(0.05 / largest_of(system, rates), 1e-10 * settings.final_time,
                                     1e-4 * settings.final_time);
}

void StepControl::start_again(double time) {
  wanted_ = std::min(wanted_, first_size_);
  since_ = time;
}

TimeStep StepControl::next(double time, double current) const {
  const double way = std::min(settings_.final_time - time, system_.forcing.longest_step(time));
  const double count = std::max(std::ceil(way / wanted_ - 1e-6), 1.0);
  const double size = way / count;
  const bool alike = std::abs(size - current) <= 1e-10 * size + 1e-15 * time;
  return {time, time + size, alike ? current : size};
}

void StepControl::note(const Vector& x, Vector& weighted_error) {
  space_.scale_rows(weighted_error, {&inverse_masses_}, weighted_error);
  const double error = space_.largest(weighted_error);
  const double size = std::max(state_size_, space_.largest(x));
  error_ = error == 0
               ? 0
               : error / (settings_.absolute_error.value_or(0) + settings_.relative_error * size);
  if (error_ <= 1) state_size_ = size;
}

bool StepControl::accepts(const TimeStep& step, double decay) {
  // Errors add up over as many steps as they last. Only in a symmetric system does the decay tell.
  const bool fades = decay > 0 && has_symmetric_pencil(system_);
  // Where they do not fade, those of all the steps to come count too.
  const double memory = fades ? std::min(step.end - since_, 1 / decay)
                              : std::min(8 * (step.end - since_), settings_.final_time - since_);
  const double excess = error_ * std::max(memory / step.size, 1.0);
  const double allowed = 0.8 * step.size / std::sqrt(excess);
  if (excess > 1) {
    while (wanted_ > std::max(allowed, step.size / 16)) wanted_ /= 2;
    return false;
  }
  while (2 * wanted_ <= std::min(allowed, 8 * step.size)) wanted_ *= 2;
  return true;
}

}  // namespace diasolve

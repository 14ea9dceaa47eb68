#include "solver/run/recorder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace diasolve {

Recorder::Recorder(const Recording& wanted, Receivers receivers, Stepper& stepper,
                   const Reordering& order, RunObserver& observer)
    : wanted_(wanted),
      receivers_(std::move(receivers)),
      stepper_(stepper),
      order_(order),
      observer_(observer),
      peaks_(wanted.peak ? stepper.state().size() : 0) {
  if (wanted.velocity || wanted.acceleration) velocity_ = stepper.space().zeros();
  if (wanted.acceleration) acceleration_ = stepper.space().zeros();
}

std::int64_t Recorder::steps_to_next_look(std::int64_t number) const {
  const std::int64_t every = wanted_.snapshot_every;
  return every > 0 ? every - number % every : std::numeric_limits<std::int64_t>::max();
}

void Recorder::record(std::int64_t number, double time) {
  std::vector<const Vector*> shown{&stepper_.state()};
  if (wanted_.velocity || wanted_.acceleration) {
    stepper_.find_motion(time, velocity_, wanted_.acceleration ? &acceleration_ : nullptr);
  }
  if (wanted_.velocity) shown.push_back(&velocity_);
  if (wanted_.acceleration) shown.push_back(&acceleration_);
  const std::vector<Index>& rows = receivers_.rows();
  std::vector<double> values(shown.size() * rows.size());
  for (std::size_t i = 0; i < shown.size(); ++i) {
    shown[i]->read_rows(rows, std::span(values).subspan(i * rows.size(), rows.size()));
  }
  observer_.sample(time, receivers_.outputs(values, shown.size()));
  if (wanted_.peak) {
    std::ranges::transform(peaks_, stepper_.state().on_host(), peaks_.begin(),
                           [](double peak, double now) { return std::max(peak, std::abs(now)); });
  }
  take_snapshot(number, time);
}

void Recorder::record(std::int64_t number, std::span<const TimeStep> steps, const Watch& watch) {
  const std::vector<double> outputs = receivers_.outputs(watch.values, steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) {
    observer_.sample(steps[i].end,
                     std::span(outputs).subspan(i * receivers_.count(), receivers_.count()));
  }
  take_snapshot(number, steps.back().end);
}

void Recorder::take_snapshot(std::int64_t number, double time) {
  if (wanted_.snapshot_every == 0 || number % wanted_.snapshot_every != 0) return;
  const std::span<const double> state = stepper_.state().on_host();
  std::vector<double> snapshot(state.begin(), state.end());
  order_.to_user_order(snapshot);
  observer_.snapshot(time, std::move(snapshot));
}

void Recorder::exchange(StateArchive& archive) {
  if (wanted_.peak) archive.vector("peak", peaks_);
}

}  // namespace diasolve

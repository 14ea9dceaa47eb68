#pragma once

#include "solver/run/receivers.hpp"
#include "solver/run/run.hpp"
#include "solver/system/reordering.hpp"
#include "solver/time/stepper.hpp"

namespace diasolve {

/// What a time-domain run keeps, besides C x at each step.
struct Recording {
  bool velocity = false;      // C x', after C x
  bool acceleration = false;  // C x'', after those
  bool peak = false;          // each unknown's largest |x|
  std::int64_t snapshot_every = 0;
};

/// Tells an observer a run's outputs and snapshots, and keeps the peaks. Collective.
class Recorder {
 public:
  Recorder(const Recording& wanted, Receivers receivers, Stepper& stepper, const Reordering& order,
           RunObserver& observer);

  /// How many steps may follow step `number` before the whole state must be seen.
  std::int64_t steps_to_next_look(std::int64_t number) const;
  /// For a stepper to fill in as it takes several steps.
  Watch watch() { return {receivers_.rows(), wanted_.peak ? &peaks_ : nullptr}; }

  /// The stepper's state, which is that after step `number`.
  void record(std::int64_t number, double time);
  /// Several steps, of which that was the last.
  void record(std::int64_t number, std::span<const TimeStep> steps, const Watch& watch);

  void exchange(StateArchive& archive);

 private:
  void take_snapshot(std::int64_t number, double time);

  Recording wanted_;
  Receivers receivers_;
  Stepper& stepper_;
  const Reordering& order_;
  RunObserver& observer_;
  std::vector<double> peaks_;
  Vector velocity_;
  Vector acceleration_;
};

}  // namespace diasolve

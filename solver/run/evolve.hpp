#pragma once

#include <limits>

#include "solver/run/recorder.hpp"
#include "support/input_signal.hpp"

namespace diasolve {

/// M x' + K x = B u, or M x'' + D x' + K x = B u, with the outputs y = C x. All but C have K's rows
/// on each rank.
struct Model {
  MPI_Comm comm = MPI_COMM_NULL;
  int order = 1;
  RowBlock stiffness;
  std::optional<RowBlock> mass;  // the identity if absent
  std::optional<RowBlock> damping;
  std::optional<RowBlock> input_matrix;
  std::shared_ptr<const InputSignal> signal;  // with an input matrix
  std::optional<RowBlock> output_matrix;
  VectorBlock initial;  // x, and then x' in a second-order system
};

struct EvolveSettings : RunSettings {
  /// Less the device. `adaptive` asks for steps that meet its tolerance; a second-order system's
  /// are then all of one size.
  StepperSettings stepper;
  double step = 0;  // 0 to have it chosen; with a tolerance, the longest first step
  std::int64_t most_steps = std::numeric_limits<std::int64_t>::max();
  Recording recording;
  bool estimates_error = true;
  std::int64_t pause_every = 0;  // the observer is offered a pause at each multiple of it, at least
};

/// Collective. The observer gets the outputs and the snapshots, and the result the last good state.
/// Bad input is an Error on every rank.
RunResult evolve(Model model, const EvolveSettings& settings, RunObserver& observer);

}  // namespace diasolve

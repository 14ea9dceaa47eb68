#pragma once

#include "solver/run/evolve.hpp"

namespace diasolve {

/// A Model in the order and the form that it is stepped in.
struct AssembledModel {
  Reordering order;
  TimeSystem system;
  std::shared_ptr<const InputSignal> signal;
  Receivers receivers;
  MatrixPortrait portrait;        // of the stiffness
  std::uint64_t fingerprint = 0;  // of all but the signal
};

/// Collective.
AssembledModel assemble(Model model, const EvolveSettings& settings, RunObserver& observer);

}  // namespace diasolve

#pragma once

#include <functional>
#include <string>

#include "support/records.hpp"
#include "support/state_archive.hpp"

namespace diasolve {

/// Hands a loop's whole state to an archive. Collective.
using OfferState = std::function<void(StateArchive&)>;

/// Solvers neither print nor write files: they tell an observer, on every rank alike.
class SolveObserver {
 public:
  virtual ~SolveObserver() = default;

  /// Each method counts from 0, which is the state that it starts from.
  virtual void iterated(const Iteration&) {}

  /// Called after each `iterated` that does not end the solve, when the state may be saved. `last`
  /// is set at the iteration limit. Returns whether to stop.
  virtual bool pause(const OfferState&, bool /*last*/) { return false; }

  /// Something that the user should hear of, such as a change of method.
  virtual void notice(const std::string&) {}
};

}  // namespace diasolve

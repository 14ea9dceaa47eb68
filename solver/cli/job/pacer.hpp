#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <optional>

#include "solver/cli/job/stop_signals.hpp"
#include "support/collective.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {

/// Has the ranks meet about four times a second, at an iteration that they agreed on when they last
/// met, to share the clock and the stop flag. Collective.
class Pacer {
 public:
  static constexpr double meeting_seconds = 0.25;

  /// A checkpoint is due `every` iterations, unless that is 0, and after `seconds`.
  Pacer(MPI_Comm comm, std::int64_t every, double seconds)
      : comm_(comm), every_(every), seconds_(seconds) {}

  void start(std::int64_t number) {
    latest_ = last_met_ = next_meeting_ = number;
    saved(number);
  }

  struct Meeting {
    bool stop;
    bool checkpoint_due;
  };
  std::optional<Meeting> meet(std::int64_t number, bool now) {
    const bool counted_out = every_ > 0 && number / every_ > latest_ / every_;
    latest_ = number;
    if (!now && !counted_out && number < next_meeting_) return {};
    const auto [stop, elapsed, unsaved] = reduce(
        comm_, MPI_MAX,
        std::array{stop_requested() ? 1.0 : 0.0, since_meeting_.lap(), since_saved_.seconds()});
    // The first iterations may be no guide to the rest, so the interval only grows by steps.
    const auto done = static_cast<double>(std::max<std::int64_t>(number - last_met_, 1));
    const double pace = std::min(meeting_seconds, seconds_) / elapsed;
    last_met_ = number;
    next_meeting_ = number + static_cast<std::int64_t>(std::clamp(done * pace, 1.0, 4 * done));
    return Meeting{stop != 0, (counted_out || unsaved >= seconds_) && number != saved_at_};
  }

  void saved(std::int64_t number) {
    saved_at_ = number;
    since_saved_ = since_meeting_ = Stopwatch();
  }
  /// For when iterations are about to cost something else.
  void meet_soon() { next_meeting_ = last_met_; }

 private:
  MPI_Comm comm_;
  std::int64_t every_;
  double seconds_;
  std::int64_t saved_at_ = -1;
  std::int64_t latest_ = 0;  // a joint step counts several iterations at once
  std::int64_t last_met_ = 0;
  std::int64_t next_meeting_ = 0;
  Stopwatch since_meeting_;
  Stopwatch since_saved_;
};

}  // namespace diasolve

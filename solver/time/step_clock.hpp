#pragma once

#include <algorithm>
#include <cstdint>

#include "support/state_archive.hpp"

namespace diasolve {

/// From `start` to `end`. `size` is their difference, without the rounding that would make equal
/// steps differ.
struct TimeStep {
  double start = 0;
  double end = 0;
  double size = 0;
};

/// Lays out the steps. Fixed ones fall on origin + n size, so rounding does not add up; a short one
/// ends on the final time, and if the run is later extended another short one rejoins the grid.
class StepClock {
 public:
  /// `final_time` may be infinite.
  StepClock(double size, bool adaptive, double final_time, std::int64_t most_steps)
      : size_(adaptive ? std::min(size, first_share * final_time) : size),
        adaptive_(adaptive),
        final_time_(final_time),
        most_steps_(most_steps) {}

  double time() const { return time_; }
  std::int64_t steps() const { return steps_; }
  double size() const { return size_; }
  bool finished() const;
  /// Where the run will end, at the latest.
  double horizon() const;
  /// How many fixed steps are to come, at least, without a short last one.
  std::int64_t whole_steps_left() const;

  /// An adaptive step is no longer than `longest`.
  TimeStep next(double longest) const;
  /// `step` is `next()`, as the stepper left it.
  void take(const TimeStep& step);

  /// Whether adaptive steps have shrunk so far, and for so long, that the run would never end.
  bool collapsed() const { return collapsed_; }

  /// A size other than the saved one starts a new grid at the saved time.
  void exchange(StateArchive& archive);

 private:
  // PETSc's theta methods cannot estimate the error of their first step, so it is made too short to
  // matter.
  static constexpr double first_share = 1e-7;
  double grid_time(std::int64_t index) const {
    return origin_ + static_cast<double>(index) * size_;
  }
  /// Times this close are one: 0.3 is three steps of 0.1.
  double slack() const;

  double size_;
  bool adaptive_;
  double final_time_;
  std::int64_t most_steps_;

  double time_ = 0;
  std::int64_t steps_ = 0;
  double origin_ = 0;
  double watched_from_ = 0;  // the time at which the latest stretch of adaptive steps began
  bool collapsed_ = false;
  std::int64_t passed_ = 0;  // the last grid point reached
};

}  // namespace diasolve

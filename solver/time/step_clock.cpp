#include "solver/time/step_clock.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace diasolve {

double StepClock::slack() const {
  return std::max(1e-9 * std::min(size_, final_time_),
                  8 * std::numeric_limits<double>::epsilon() * time_);
}

bool StepClock::finished() const { return steps_ >= most_steps_ || time_ >= final_time_ - slack(); }

double StepClock::horizon() const {
  if (adaptive_) return final_time_;
  const double steps_left = static_cast<double>(most_steps_ - steps_);
  return std::min(final_time_, origin_ + (static_cast<double>(passed_) + steps_left) * size_);
}

std::int64_t StepClock::whole_steps_left() const {
  return static_cast<std::int64_t>(std::clamp((horizon() - time_) / size_ + 1e-6, 0.0, 1e15));
}

TimeStep StepClock::next(double longest) const {
  const double size = adaptive_ ? std::min(size_, longest) : size_;
  const double end = adaptive_ ? time_ + size : grid_time(passed_ + 1);
  if (end > final_time_ + slack()) return {time_, final_time_, final_time_ - time_};
  const bool whole = adaptive_ || time_ == grid_time(passed_);
  return {time_, end, whole ? size : end - time_};
}

void StepClock::take(const TimeStep& step) {
  ++steps_;
  time_ = step.end;
  if (!adaptive_) {
    if (time_ == grid_time(passed_ + 1)) ++passed_;
    return;
  }
  if (std::abs(time_ - final_time_) <= slack()) time_ = final_time_;
  constexpr std::int64_t stretch = 5000;
  if (steps_ % stretch == 0) {
    // At the pace of this stretch, the rest would take over 500 million steps.
    collapsed_ = 1e5 * (time_ - std::exchange(watched_from_, time_)) < final_time_ - time_ &&
                 steps_ > stretch;
  }
  if (time_ + step.size == time_) collapsed_ = true;
  size_ = step.size;
  origin_ = time_;
  passed_ = 0;
}

void StepClock::exchange(StateArchive& archive) {
  const double asked = size_;
  archive.scalar("time", time_);
  archive.number("steps", steps_);
  archive.scalar("step_size", size_);
  archive.scalar("grid_origin", origin_);
  archive.number("grid_passed", passed_);
  if (size_ == asked) return;
  size_ = asked;
  origin_ = time_;
  passed_ = 0;
}

}  // namespace diasolve

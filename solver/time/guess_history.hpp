#pragma once

#include <array>

#include "solver/system/space.hpp"

namespace diasolve {

/// The latest solutions of a sequence of solves, to start the next one from.
class GuessHistory {
 public:
  explicit GuessHistory(Space& space) : space_(space) {}

  /// Sets x to the solution expected at `time`, or leaves it if nothing earlier is known.
  void extrapolate(double time, Vector& x) const;
  /// Also forgets any solution that is not earlier, as after a rejected step.
  void add(double time, const Vector& x);
  /// `name` tells it from others in the archive.
  void exchange(StateArchive& archive, const std::string& name);

 private:
  int count_before(double time) const;

  static constexpr int depth = 3;
  Space& space_;
  std::vector<Vector> solutions_;  // oldest first
  std::array<double, depth> times_{};
  int count_ = 0;
};

}  // namespace diasolve

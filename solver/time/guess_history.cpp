#include "solver/time/guess_history.hpp"

#include <algorithm>
#include <cmath>
#include <string>

namespace diasolve {

int GuessHistory::count_before(double time) const {
  int count = count_;
  while (count > 0 && times_[count - 1] >= time) --count;
  return count;
}

void GuessHistory::extrapolate(double time, Vector& x) const {
  // Solves at nearly one time give large weights, which would magnify their errors.
  constexpr double most_weight = 20;
  std::array<double, depth> weights{};
  for (int first = 0; first < count_; ++first) {
    double total = 0;
    for (int i = first; i < count_; ++i) {
      weights[i] = 1;  // Lagrange's
      for (int j = first; j < count_; ++j) {
        if (j != i) weights[i] *= (time - times_[j]) / (times_[i] - times_[j]);
      }
      total += std::abs(weights[i]);
    }
    if (total > most_weight) continue;
    std::array<Term, depth> terms{};
    for (int i = first; i < count_; ++i) terms[i] = weights[i] * solutions_[i];
    return space_.combine(x, terms[0], terms[1], terms[2]);
  }
}

void GuessHistory::add(double time, const Vector& x) {
  count_ = count_before(time);
  if (count_ == depth) {
    std::rotate(solutions_.begin(), solutions_.begin() + 1, solutions_.end());
    std::rotate(times_.begin(), times_.begin() + 1, times_.end());
    --count_;
  }
  if (count_ == std::ssize(solutions_)) solutions_.push_back(space_.zeros());
  space_.combine(solutions_[count_], 1 * x);
  times_[count_++] = time;
}

void GuessHistory::exchange(StateArchive& archive, const std::string& name) {
  if (!archive.holds(name + "es")) return;
  archive.number(name + "es", count_);
  for (int i = 0; i < count_; ++i) {
    const std::string numbered = name + "_" + std::to_string(i);
    if (i == std::ssize(solutions_)) solutions_.push_back(space_.zeros());
    archive.scalar(numbered + "_time", times_.at(i));
    diasolve::exchange(archive, numbered, solutions_[i]);
  }
}

}  // namespace diasolve

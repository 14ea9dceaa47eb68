#pragma once

#include <cstdint>
#include <span>

namespace diasolve {

/// One input over one step, as s goes from 0 to 1. The chord joins `start` and `end`.
struct Stretch {
  double start = 0;  // just after it
  double end = 0;    // just before it
  // A table's rows within the step give the integrals of u - chord and of s (u - chord).
  double excess = 0;
  double late_excess = 0;
  double bend = 0;     // the first of these, for a smooth signal
  bool rough = false;  // it jumps at the start, or strays far from the chord

  double mean() const { return (start + end) / 2 + excess; }
};

/// u(t), the same on every rank.
class InputSignal {
 public:
  virtual ~InputSignal() = default;

  virtual void evaluate(double time, std::span<double> inputs) const = 0;
  virtual void describe(double start, double end, std::span<Stretch> inputs) const = 0;
  /// Throws an InputError if the signal ends before `time`.
  virtual void require_until(double time) const = 0;
  /// The longest step from `time` that cannot miss a feature of the signal.
  virtual double longest_step(double time) const = 0;
  /// The highest frequency of a signal that `describe` only samples, or 0.
  virtual double hertz() const = 0;
  /// The largest |u|.
  virtual double peak() const = 0;
  /// Of the signal up to `time`, so that a resumed run may bring a longer one.
  virtual std::uint64_t fingerprint(double time) const = 0;
};

}  // namespace diasolve

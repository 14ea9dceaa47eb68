#pragma once

#include <cstdint>
#include <span>

namespace diasolve {

/// u(t), the same on every rank.
class InputSignal {
 public:
  virtual ~InputSignal() = default;

  virtual void evaluate(double time, std::span<double> inputs) const = 0;
  /// Throws an InputError if the signal ends before `time`.
  virtual void require_until(double time) const = 0;
  /// The longest step from `time` that cannot miss a feature of the signal.
  virtual double longest_step(double time) const = 0;
  /// The largest |u|.
  virtual double peak() const = 0;
  /// Of the signal up to `time`, so that a resumed run may bring a longer one.
  virtual std::uint64_t fingerprint(double time) const = 0;
};

}  // namespace diasolve

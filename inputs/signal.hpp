#pragma once

#include "inputs/waveform.hpp"

namespace diasolve {

/// u(t) for t >= 0, as -signal gives it: one waveform for all the inputs, or one for each.
class Signal final : public InputSignal {
 public:
  /// Collective. Commas separate the sources. Faults are InputErrors on every rank.
  Signal(MPI_Comm comm, const std::string& sources, std::int64_t inputs,
         const SignalOptions& options);

  /// Where the longest file ends, if there is one.
  std::optional<double> last_time() const;

  void evaluate(double time, std::span<double> inputs) const override;
  void describe(double start, double end, std::span<Stretch> inputs) const override;
  void require_until(double time) const override;
  double longest_step(double time) const override;
  double hertz() const override;
  double peak() const override;
  std::uint64_t fingerprint(double time) const override;

 private:
  template <class Value>
  std::span<Value> share_of(std::size_t part, std::span<Value> inputs) const {
    return parts_.size() == 1 ? inputs : inputs.subspan(part, 1);
  }

  std::vector<Waveform> parts_;
};

}  // namespace diasolve

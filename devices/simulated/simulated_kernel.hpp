#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "devices/device.hpp"
#include "devices/simulated/scaling.hpp"

namespace diasolve {

/// The bus between the host's memory and the device's.
struct HostLink {
  double bytes_per_second = 0;
  double latency_seconds = 0;   // of each transfer
  bool feeds_the_chip = false;  // with no memory of the device's in between
};

/// What every float32 simulator's kernel does around its machine: scaling, the choice between
/// simulation and replay, and the host link's account.
///
/// A derived class is final, and its constructor ends with `refresh(matrix)`.
class SimulatedKernel : public Kernel {
 public:
  const Plan& plan() const final { return plan_; }
  void multiply(std::span<const double> x, std::span<double> y) final;
  void refresh(const CsrView& matrix) final;
  const SimulatedCost* latest_cost() const final { return &latest_; }
  Timeline timeline() final;

 protected:
  SimulatedKernel(Plan plan, Simulation simulation, HostLink link);

  /// For recording how the matrix was packed.
  Plan& packed_plan() { return plan_; }

  // For a multiply of vectors that the device keeps.
  const Float32Scaling& scaling() const { return scaling_; }
  /// The matrix's bytes that have yet to cross the link, which the caller now accounts for.
  std::int64_t take_upload() { return std::exchange(upload_bytes_, 0); }

 private:
  /// Packs the values, which are exact in float32 and last only for this call. The pattern never
  /// changes. Returns the bytes that the host must send.
  virtual std::int64_t load(const CsrView& scaled) = 0;

  /// Runs the machine and sets all of y. The result's `link_bytes` are those beyond one x and one
  /// y.
  virtual SimulatedCost simulate(std::span<const float> x, std::span<float> y) = 0;

  /// Gives the bits that `simulate` would, without the machine.
  virtual void replay(std::span<const float> x, std::span<float> y) = 0;

  /// Like `simulate`, and records what each unit did. By default the device is one unit.
  virtual void trace(std::span<const float> x, std::span<float> y, Timeline& timeline);

  void account_link();

  Plan plan_;
  Simulation simulation_;
  HostLink link_;
  Float32Scaling scaling_;
  std::vector<float> x_;
  std::vector<float> y_;
  std::int64_t upload_bytes_ = 0;  // waiting for the next multiply
  std::optional<SimulatedCost> device_cost_;
  SimulatedCost latest_;
};

}  // namespace diasolve

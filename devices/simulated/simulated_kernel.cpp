#include "devices/simulated/simulated_kernel.hpp"

#include <utility>

namespace diasolve {

SimulatedKernel::SimulatedKernel(Plan plan, Simulation simulation, HostLink link)
    : plan_(std::move(plan)), simulation_(simulation), link_(link) {}

void SimulatedKernel::refresh(const CsrView& matrix) {
  const std::vector<double> values = scaling_.scale_matrix(matrix);
  CsrView scaled = matrix;
  scaled.values = values;
  upload_bytes_ = load(scaled);
  x_.resize(matrix.columns);
  y_.resize(matrix.rows);
}

void SimulatedKernel::multiply(std::span<const double> x, std::span<double> y) {
  scaling_.scale_vector(x, x_);
  // Cost depends on the pattern alone, so it outlives a refresh.
  if (device_cost_ && simulation_ == Simulation::replay) {
    replay(x_, y_);
  } else {
    device_cost_ = simulate(x_, y_);
  }
  scaling_.restore_product(y_, y);
  latest_ = *device_cost_;
  account_link();
}

Timeline SimulatedKernel::timeline() {
  Timeline recorded;
  trace(x_, y_, recorded);
  return recorded;
}

void SimulatedKernel::trace(std::span<const float> x, std::span<float> y, Timeline& timeline) {
  timeline.add({.track = timeline.add_track({"device", "all units"}),
                .name = "multiply",
                .seconds = simulate(x, y).seconds});
}

void SimulatedKernel::account_link() {
  if (link_.feeds_the_chip) latest_.memory_bytes += static_cast<double>(upload_bytes_);
  const int transfers = upload_bytes_ > 0 ? 3 : 2;
  latest_.link_bytes += static_cast<std::int64_t>((x_.size() + y_.size()) * sizeof(float)) +
                        std::exchange(upload_bytes_, 0);
  latest_.link_seconds = transfers * link_.latency_seconds +
                         static_cast<double>(latest_.link_bytes) / link_.bytes_per_second;
}

}  // namespace diasolve

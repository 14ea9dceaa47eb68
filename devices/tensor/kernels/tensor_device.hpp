#pragma once

#include <optional>

#include "devices/simulated/simulated_kernel.hpp"
#include "devices/tensor/machine.hpp"

namespace diasolve::tensor {

class Card;

/// A Device that runs the diagonal and vector kernels on a machine of the tensor language. A
/// derived class gives only the machine. One with shared memory also gets staging and the
/// task-per-row kernels.
class TensorDevice : public Device {
 public:
  struct Hardware {
    Machine machine;
    HostLink link;
    double link_joules_per_byte = 0;
  };

  virtual Hardware hardware(const Settings& settings) const = 0;

  const DeviceInfo& info() const final { return info_; }
  Ratings ratings(const Settings& settings) const final;
  Plan plan(const CsrView& matrix, const KernelRequest& request) const final;
  std::unique_ptr<Kernel> prepare(const CsrView& matrix, const KernelRequest& request) const final;
  std::unique_ptr<VectorUnit> vector_unit(const KernelRequest& request) const final;

  std::shared_ptr<Card> card(const KernelRequest& request) const;

 protected:
  TensorDevice(const std::string& name, const std::string& summary,
               const std::vector<Option>& constant_options, bool has_shared_memory);

  /// Throws an InputError unless the figure of -dia_DEVICE_`name` is a power of two.
  void require_power_of_two(const std::string& name, int value) const;

 private:
  class Planner;

  DeviceInfo info_;
  Option block_height_;
  Option least_fill_;
  Option tasks_;
  Option double_buffer_;
  std::optional<Option> results_;
};

}  // namespace diasolve::tensor

#include "devices/asap3/asap3_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "devices/asap3/choice.hpp"
#include "devices/simulated/simulated_kernel.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace asap3 {
namespace {

HostLink host_link(const Machine& machine) {
  return {1e9 * machine.link_gigabytes_per_second, 1e-6 * machine.link_microseconds, true};
}

class Float32Kernel final : public SimulatedKernel {
 public:
  Float32Kernel(const CsrView& matrix, Choice choice, Simulation simulation)
      : SimulatedKernel(std::move(choice.plan), simulation, host_link(choice.machine)),
        machine_(choice.machine),
        mapping_(std::move(choice.mapping)) {
    refresh(matrix);
  }

 private:
  std::int64_t load(const CsrView& scaled) override {
    mapping_->load(scaled);
    packed_plan().storage = mapping_->storage();
    return mapping_->kept_words() * machine_.word_bytes();
  }

  SimulatedCost simulate(std::span<const float> x, std::span<float> y) override {
    std::vector<Word> x_words(x.size());
    std::vector<Word> y_words(y.size());
    std::ranges::transform(x, x_words.begin(), [](float v) { return std::bit_cast<Word>(v); });
    SimulatedCost cost = cost_of(asap3::simulate(*mapping_, machine_, x_words, y_words), machine_);
    std::ranges::transform(y_words, y.begin(), [](Word w) { return std::bit_cast<float>(w); });
    cost.link_bytes -= static_cast<std::int64_t>(x.size_bytes() + y.size_bytes());
    return cost;
  }

  void replay(std::span<const float> x, std::span<float> y) override { mapping_->replay(x, y); }

  void trace(std::span<const float> x, std::span<float> y, Timeline& timeline) override {
    timeline = timeline_of(*mapping_, machine_, y.size(), x.size());
  }

  Machine machine_;
  std::unique_ptr<Mapping> mapping_;
};

void require_fixed16(std::span<const double> values, std::string_view holder) {
  for (const double value : values) {
    if (value == std::floor(value) && value >= -32768 && value <= 32767) continue;
    throw InputError(
        fmt::format("-dia_word fixed16 takes whole numbers from -32768 to 32767, and the {} holds "
                    "{}; use -dia_word float32",
                    holder, value));
  }
}

/// Nothing is scaled, and every multiply is simulated, since any x may overflow.
class Fixed16Kernel final : public Kernel {
 public:
  Fixed16Kernel(const CsrView& matrix, Choice choice)
      : choice_(std::move(choice)), rows_(matrix.rows), columns_(matrix.columns) {
    refresh(matrix);
  }

  const Plan& plan() const override { return choice_.plan; }
  const SimulatedCost* latest_cost() const override { return &cost_; }
  Timeline timeline() override {
    return timeline_of(*choice_.mapping, choice_.machine, rows_, columns_);
  }

  void refresh(const CsrView& matrix) override {
    require_fixed16(matrix.values, "matrix");
    choice_.mapping->load(matrix);
    choice_.plan.storage = choice_.mapping->storage();
    unsent_words_ = choice_.mapping->kept_words();
  }

  void multiply(std::span<const double> x, std::span<double> y) override {
    require_fixed16(x, "vector");
    const Machine& machine = choice_.machine;
    std::vector<Word> y_words(y.size());
    cost_ =
        cost_of(simulate(*choice_.mapping, machine, to_words(x, machine.format), y_words), machine);
    std::ranges::transform(y_words, y.begin(), [](Word w) { return static_cast<std::int16_t>(w); });
    cost_.link_bytes += std::exchange(unsent_words_, 0) * machine.word_bytes();
    cost_.memory_bytes = static_cast<double>(cost_.link_bytes);
    const HostLink link = host_link(machine);
    cost_.link_seconds =
        2 * link.latency_seconds + static_cast<double>(cost_.link_bytes) / link.bytes_per_second;
  }

 private:
  Choice choice_;
  Index rows_;
  Index columns_;
  std::int64_t unsent_words_ = 0;
  SimulatedCost cost_;
};

class Asap3Device final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }

  std::vector<Constant> constants(const Settings& settings) const override {
    return description().constants(settings);
  }

  Ratings ratings(const Settings& settings) const override {
    const Machine machine = machine_for(settings);
    const double instructions = machine.cores * machine.hertz();
    const double link = host_link(machine).bytes_per_second;
    return {.roofline = {instructions, link},
            .idle_watts = machine.leakage * machine.instruction_joules() * instructions,
            .link_bytes_per_second = link,
            .link_joules_per_byte = 1e-12 * machine.link_picojoules,
            .streams = true};
  }

  Plan plan(const CsrView& matrix, const KernelRequest& request) const override {
    return choose_mapping(matrix, request).plan;
  }

  std::unique_ptr<Kernel> prepare(const CsrView& matrix,
                                  const KernelRequest& request) const override {
    Choice choice = choose_mapping(matrix, request);
    if (choice.machine.format == WordFormat::fixed16) {
      return std::make_unique<Fixed16Kernel>(matrix, std::move(choice));
    }
    return std::make_unique<Float32Kernel>(matrix, std::move(choice), request.simulation);
  }

 private:
  DeviceInfo info_{.name = "asap3",
                   .summary = "AsAP3 (KiloCore): 1000 small cores and 12 memories on a mesh",
                   .simulated = true,
                   .kernels = kernel_names(),
                   .options = all_options()};
};

}  // namespace
}  // namespace asap3

const Device& asap3_device() {
  static const asap3::Asap3Device device;
  return device;
}

}  // namespace diasolve

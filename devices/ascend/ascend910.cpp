#include "devices/ascend/ascend910.hpp"

#include <algorithm>

#include "devices/tensor/kernels/common_figures.hpp"

namespace diasolve {
namespace {

using tensor::Pipe;
using tensor::Space;

constexpr double real_cores = 32;

struct Figures : tensor::CommonFigures {
  int cores;
  int l2;
  int ub;
  int l1;
  int l0a;
  int l0b;
  int l0c;
  int repeat;
  int repeats;
  double hbm_rate;
  double hbm_bandwidth;
  double l2_bandwidth;
  double l2_energy;
  double cube_energy;
  double l2_read;
  double l2_write;
  double l1_to_l0a;
  double l1_to_l0b;
  double l1_to_ub;
  double l0c_to_ub;
  double ub_out;
  double repeat_time;
  double cube_time;
};

const Description<Figures>& description() {
  using F = Figures;
  using enum Standing;
  // clang-format off
  static const auto figures = tensor::describe<F>("ascend910", {
    {&F::cores, {"cores", 32, "", published, 1, 1024, "cores in use"}},
    {&F::clock_mhz, {"clock", 1000, "MHz", published, 1, 1e5, "the clock"}},
    {&F::power, {"power", 310, "W", second_hand, 0.001, 1e5, "design power, which sets what the chip draws when idle"}},
    {&F::memory_gb, {"hbm", 32, "GB", published, 0.001, 1e4, "HBM capacity"}},
    {&F::l2, {"l2", 32768, "KiB", published, 0, 1e7, "the cache that all cores share"}},
    {&F::ub, {"ub", 256, "KiB", published, 32, 16384, "a core's unified buffer"}},
    {&F::l1, {"l1", 1024, "KiB", published, 1, 16384, "a core's L1 buffer"}},
    {&F::l0a, {"l0a", 64, "KiB", published, 1, 16384, "the cube's left buffer"}},
    {&F::l0b, {"l0b", 64, "KiB", published, 1, 16384, "the cube's right buffer"}},
    {&F::l0c, {"l0c", 256, "KiB", published, 2, 16384, "the cube's result buffer"}},
    {&F::hbm_rate, {"hbm_rate", 32, "B/cycle", published, 0.01, 1e6, "between one core and HBM"}},
    {&F::hbm_bandwidth, {"hbm_bandwidth", 1024, "GB/s", derived, 0.01, 1e6, "shared by all cores"}},
    {&F::l2_bandwidth, {"l2_bandwidth", 3520, "B/cycle", derived, 0.01, 1e6, "shared by all cores"}},
    {&F::l2_read, {"l2_read", 110, "B/cycle", published, 0.01, 1e6, "from L2 to one core"}},
    {&F::l2_write, {"l2_write", 86, "B/cycle", published, 0.01, 1e6, "from one core to L2"}},
    {&F::l1_to_l0a, {"l1_to_l0a", 512, "B/cycle", published, 0.01, 1e6, "from L1 to L0A"}},
    {&F::l1_to_l0b, {"l1_to_l0b", 256, "B/cycle", published, 0.01, 1e6, "from L1 to L0B"}},
    {&F::l1_to_ub, {"l1_to_ub", 128, "B/cycle", published, 0.01, 1e6, "from L1 to UB"}},
    {&F::l0c_to_ub, {"l0c_to_ub", 256, "B/cycle", published, 0.01, 1e6, "from L0C to UB"}},
    {&F::ub_out, {"ub_out", 64, "B/cycle", published, 0.01, 1e6, "out of UB"}},
    {&F::memory_granule, {"hbm_granule", 64, "B", assumed, 32, 4096, "the least that HBM and L2 move"}},
    {&F::copy_segments, {"copy_segments", 4095, "", assumed, 1, 1e9, "the most in a strided copy"}},
    {&F::repeat, {"repeat", 256, "B", published, 128, 4096, "one repeat of a vector instruction"}},
    {&F::repeats, {"repeats", 255, "", published, 1, 1e5, "the most in a vector instruction"}},
    {&F::vector_alignment, {"alignment", 32, "B", published, 4, 128, "of vector operands and copied blocks"}},
    {&F::repeat_time, {"repeat_time", 1, "cycles", assumed, 0.001, 1e6, "one repeat"}},
    {&F::cube_time, {"cube_time", 1, "cycles", assumed, 0.001, 1e6, "one 16x16x16 product"}},
    {&F::memory_energy, {"hbm_energy", 32, "pJ/B", assumed, 0, 1e6, "to or from HBM"}},
    {&F::l2_energy, {"l2_energy", 6, "pJ/B", assumed, 0, 1e6, "to or from L2"}},
    {&F::cube_energy, {"cube_energy", 0.4, "pJ", assumed, 0, 1e6, "one float16 operation of the cube"}},
    {&F::scalar_load, {"scalar_load", 120, "ns", assumed, 0, 1e6, "a scalar access to HBM"}},
    {&F::event_ids, {"event_ids", 4, "", published, 1, 64, "flags between two pipes"}},
    {&F::link_bandwidth, {"link_bandwidth", 31.5, "GB/s", assumed, 0.001, 1e6, "PCIe 4 x16"}},
  });
  // clang-format on
  return figures;
}

std::vector<tensor::Route> routes(const Figures& figures) {
  const double dma_start = figures.cycles(figures.dma_start);
  const double start = figures.move_start;
  std::vector<tensor::Route> all{
      {Space::l1, Space::left, Pipe::move, figures.l1_to_l0a, start},
      {Space::l1, Space::right, Pipe::move, figures.l1_to_l0b, start},
      {Space::l1, Space::local, Pipe::move, figures.l1_to_ub, start},
      {Space::accumulator, Space::local, Pipe::vector, figures.l0c_to_ub, start},
      {Space::local, Space::local, Pipe::vector, figures.repeat / figures.repeat_time, start},
      {Space::local, Space::l1, Pipe::store, figures.ub_out, start},
      {Space::local, Space::global, Pipe::store, std::min(figures.ub_out, figures.l2_write),
       dma_start, true}};
  for (const Space on_chip : {Space::local, Space::l1, Space::left, Space::right}) {
    all.push_back({Space::global, on_chip, Pipe::load, figures.l2_read, dma_start, true});
  }
  return all;
}

class Ascend910 final : public tensor::TensorDevice {
 public:
  Ascend910()
      : TensorDevice("ascend910", "simulated Huawei Ascend 910A: 32 vector and cube cores",
                     description().options(), false) {}

  std::vector<Constant> constants(const Settings& settings) const override {
    return description().constants(settings);
  }

  Hardware hardware(const Settings& settings) const override {
    using tensor::kibibyte;
    const Figures figures = description().machine(settings);
    require_power_of_two("alignment", figures.vector_alignment);
    require_power_of_two("repeat", figures.repeat);
    Hardware result = figures.hardware("hbm", figures.cores / real_cores);
    tensor::Machine& machine = result.machine;
    machine.clusters = figures.cores;
    machine.cores_per_cluster = 1;
    machine.memories[Space::local] = {"ub", figures.ub * kibibyte};
    machine.memories[Space::l1] = {"l1", figures.l1 * kibibyte};
    machine.memories[Space::left] = {"l0a", figures.l0a * kibibyte};
    machine.memories[Space::right] = {"l0b", figures.l0b * kibibyte};
    machine.memories[Space::accumulator] = {"l0c", figures.l0c * kibibyte};
    machine.pipe_names = {{"scalar", "vector", "cube", "mte1", "mte2", "mte3"}};
    machine.routes = routes(figures);
    machine.global.bytes_per_cycle = figures.hbm_bandwidth * 1e9 / machine.hertz;
    machine.global.core_bytes_per_cycle = figures.hbm_rate;
    machine.global.cache_bytes = figures.l2 * kibibyte;
    machine.global.cache_bytes_per_cycle = figures.l2_bandwidth;
    machine.energy.cache_byte = figures.l2_energy * tensor::pico;
    machine.energy.matrix_operation = figures.cube_energy * tensor::pico;
    machine.copy.alignment_bytes = figures.vector_alignment;
    machine.vector.bytes_per_cycle = figures.repeat / figures.repeat_time;
    machine.vector.multiple_bytes = 2;  // a mask ends the last repeat at any element
    machine.vector.most_bytes = std::int64_t{figures.repeat} * figures.repeats;
    machine.vector.reduce_group_bytes = figures.repeat;
    machine.matrix_product_cycles = figures.cube_time / (16 * 16 * 16);
    return result;
  }
};

}  // namespace

const tensor::TensorDevice& ascend910_device() {
  static const Ascend910 device;
  return device;
}

}  // namespace diasolve

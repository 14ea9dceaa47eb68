#include "devices/mlu/mlu270.hpp"

#include "devices/tensor/kernels/common_figures.hpp"

namespace diasolve {
namespace {

using tensor::Pipe;
using tensor::Space;

constexpr double real_cores = 16;

struct Figures : tensor::CommonFigures {
  int clusters;
  int cores;
  int nram;
  int sram;
  int vector_line;
  double ddr_bandwidth;
  double core_bandwidth;
  double vector_rate;
  double move_rate;
  double sram_rate;
  double sram_bandwidth;
  double sram_energy;
  double barrier;
};

const Description<Figures>& description() {
  using F = Figures;
  using enum Standing;
  // clang-format off
  static const auto figures = tensor::describe<F>("mlu270", {
    {&F::clusters, {"clusters", 4, "", published, 1, 64, "clusters in use"}},
    {&F::cores, {"cores", 4, "", published, 1, 16, "compute cores in a cluster"}},
    {&F::clock_mhz, {"clock", 1000, "MHz", derived, 1, 1e5, "the clock"}},
    {&F::power, {"power", 70, "W", second_hand, 0.001, 1e5, "the card's design power, which sets what it draws when idle"}},
    {&F::nram, {"nram", 384, "KiB", published, 32, 16384, "a core's usable NRAM"}},
    {&F::sram, {"sram", 1920, "KiB", published, 2, 65536, "a cluster's usable SRAM"}},
    {&F::memory_gb, {"ddr", 16, "GB", published, 0.001, 1e4, "DDR capacity"}},
    {&F::ddr_bandwidth, {"ddr_bandwidth", 102.4, "GB/s", published, 0.01, 1e6, "shared by all cores"}},
    {&F::core_bandwidth, {"core_bandwidth", 32, "B/cycle", assumed, 0.01, 1e6, "between one core and DDR"}},
    {&F::memory_granule, {"ddr_granule", 64, "B", assumed, 4, 4096, "the least that DDR moves, as on the MLU370"}},
    {&F::copy_segments, {"copy_segments", 65536, "", published, 1, 1e9, "the most in a strided copy"}},
    {&F::vector_rate, {"vector_rate", 32, "flop/cycle", published, 0.01, 1e6, "a core's float32 rate"}},
    {&F::vector_line, {"vector_line", 128, "B", published, 4, 128, "vector operands are a multiple of this long"}},
    {&F::vector_alignment, {"vector_alignment", 64, "B", second_hand, 4, 128, "of vector operands"}},
    {&F::reduce_group, {"reduce_group", 128, "B", second_hand, 128, 1024, "a reduction sums each such group"}},
    {&F::move_rate, {"move_rate", 128, "B/cycle", assumed, 0.01, 1e6, "of a copy within NRAM"}},
    {&F::sram_rate, {"sram_rate", 64, "B/cycle", assumed, 0.01, 1e6, "between one core and SRAM"}},
    {&F::sram_bandwidth, {"sram_bandwidth", 256, "B/cycle", assumed, 0.01, 1e6, "of a cluster's SRAM, shared by its cores"}},
    {&F::memory_energy, {"ddr_energy", 150, "pJ/B", assumed, 0, 1e6, "to or from DDR"}},
    {&F::sram_energy, {"sram_energy", 3, "pJ/B", assumed, 0, 1e6, "to or from SRAM"}},
    {&F::scalar_load, {"scalar_load", 120, "ns", derived, 0, 1e6, "a scalar access to DDR"}},
    {&F::barrier, {"barrier", 50, "cycles", assumed, 0, 1e6, "to synchronise a cluster"}},
    {&F::event_ids, {"event_ids", 4, "", assumed, 1, 64, "flags between two streams"}},
    {&F::link_bandwidth, {"link_bandwidth", 15.75, "GB/s", derived, 0.001, 1e6, "PCIe 3 x16"}},
  });
  // clang-format on
  return figures;
}

// One stream does all the input and output, and WRAM, which only convolutions use, is left out.
std::vector<tensor::Route> routes(const Figures& figures) {
  const double dma_start = figures.cycles(figures.dma_start);
  std::vector<tensor::Route> all{
      {Space::local, Space::local, Pipe::move, figures.move_rate, figures.move_start},
      {Space::local, Space::shared, Pipe::move, figures.sram_rate, figures.move_start},
      {Space::shared, Space::local, Pipe::move, figures.sram_rate, figures.move_start}};
  for (const Space on_chip : {Space::local, Space::shared}) {
    all.push_back({Space::global, on_chip, Pipe::load, figures.core_bandwidth, dma_start});
    all.push_back({on_chip, Space::global, Pipe::load, figures.core_bandwidth, dma_start});
  }
  return all;
}

class Mlu270 final : public tensor::TensorDevice {
 public:
  Mlu270()
      : TensorDevice("mlu270", "simulated Cambricon MLU270: 16 vector cores with scratchpads",
                     description().options(), true) {}

  std::vector<Constant> constants(const Settings& settings) const override {
    return description().constants(settings);
  }

  Hardware hardware(const Settings& settings) const override {
    const Figures figures = description().machine(settings);
    require_power_of_two("vector_line", figures.vector_line);
    require_power_of_two("vector_alignment", figures.vector_alignment);
    require_power_of_two("reduce_group", figures.reduce_group);
    Hardware result = figures.hardware("ddr", figures.clusters * figures.cores / real_cores);
    tensor::Machine& machine = result.machine;
    machine.clusters = figures.clusters;
    machine.cores_per_cluster = figures.cores;
    machine.memories[Space::local] = {"nram", figures.nram * tensor::kibibyte};
    machine.memories[Space::shared] = {"sram", figures.sram * tensor::kibibyte};
    machine.pipe_names[Pipe::scalar] = "scalar";
    machine.pipe_names[Pipe::vector] = "compute";
    machine.pipe_names[Pipe::move] = "move";
    machine.pipe_names[Pipe::load] = "io";
    machine.routes = routes(figures);
    machine.global.bytes_per_cycle = figures.ddr_bandwidth * 1e9 / machine.hertz;
    machine.global.core_bytes_per_cycle = figures.core_bandwidth;
    machine.shared_bytes_per_cycle = figures.sram_bandwidth;
    machine.energy.byte[Space::shared] = figures.sram_energy * tensor::pico;
    machine.copy.alignment_bytes = 1;
    machine.vector.bytes_per_cycle = figures.vector_rate * sizeof(float);
    machine.vector.multiple_bytes = figures.vector_line;
    machine.vector.most_bytes = machine.memories[Space::local].bytes;
    machine.control.barrier_cycles = figures.barrier;
    return result;
  }
};

}  // namespace

const tensor::TensorDevice& mlu270_device() {
  static const Mlu270 device;
  return device;
}

}  // namespace diasolve

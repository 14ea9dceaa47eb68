#include "devices/fpga/zcu102.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "devices/fpga/fabric.hpp"
#include "devices/simulated/description.hpp"
#include "devices/simulated/simulated_kernel.hpp"
#include "spmv/planner.hpp"

namespace diasolve {
namespace {

using fpga::Blocking;
using fpga::Board;

struct Figures {
  int units;
  int brams;
  int ports;
  int beat_words;
  int fifo_words;
  int adder;
  double clock;
  double x_share;
  double ddr;
  double ddr_peak;
  double ddr_efficiency;
  double base_power;
  double power_slope;
  double operation_energy;
  double bram_energy;
  double ddr_energy;
  double link_energy;
  double launch;
  double link_bandwidth;
  double link_latency;
};

const Description<Figures>& description() {
  using F = Figures;
  using enum Standing;
  // clang-format off
  static const Description<F> figures("zcu102", {
    {&F::units, {"units", 4, "", published, 1, 8, "compute units"}},
    {&F::clock, {"clock", 150, "MHz", published, 100, 300, "the fabric's clock"}},
    {&F::brams, {"brams", 912, "", second_hand, 8, 1e5, "BRAM36 blocks, of 1024 floats each"}},
    {&F::x_share, {"x_share", 0.8, "", assumed, 0.01, 1, "the share of BRAM that is left for x"}},
    {&F::ports, {"ports", 4, "", published, 1, 8, "high-performance memory ports"}},
    {&F::beat_words, {"beat_words", 4, "", published, 1, 32, "32-bit words that a port moves in a cycle"}},
    {&F::fifo_words, {"fifo_words", 512, "", assumed, 64, 65536, "32-bit words in each of a unit's queues"}},
    {&F::adder, {"adder", 4, "cycles", assumed, 1, 100, "a float32 addition, which each group of a row waits for"}},
    {&F::ddr, {"ddr", 4, "GB", published, 0.001, 1e3, "DDR capacity"}},
    {&F::ddr_peak, {"ddr_peak", 19.2, "GB/s", assumed, 0.1, 1e4, "64-bit DDR4 at 2400 MT/s"}},
    {&F::ddr_efficiency, {"ddr_efficiency", 0.75, "", published, 0.1, 1, "the share of its peak that DDR reaches"}},
    {&F::base_power, {"base_power", 2.5, "W", assumed, 0.001, 1e3, "what the idle chip draws at 100 MHz"}},
    {&F::power_slope, {"power_slope", 0.01, "W/MHz", assumed, 0, 10, "its rise with the clock, for four units"}},
    {&F::operation_energy, {"operation_energy", 15, "pJ", assumed, 0, 1e6, "one float32 operation in the fabric"}},
    {&F::bram_energy, {"bram_energy", 4, "pJ/B", assumed, 0, 1e6, "to or from BRAM"}},
    {&F::ddr_energy, {"ddr_energy", 150, "pJ/B", assumed, 0, 1e6, "to or from DDR"}},
    {&F::link_energy, {"link_energy", 300, "pJ/B", assumed, 0, 1e6, "a copy by the host, out of DDR and back"}},
    {&F::launch, {"launch", 10, "us", assumed, 0, 1e6, "to start a pass"}},
    {&F::link_bandwidth, {"link_bandwidth", 2, "GB/s", assumed, 0.001, 1e6, "the host's copies to and from the fabric's buffers"}},
    {&F::link_latency, {"link_latency", 5, "us", assumed, 0, 1e6, "to start such a copy"}},
  });
  // clang-format on
  return figures;
}

const Option& vector_factor_option() {
  static const Option option{.name = "-dia_zcu102_vector_factor",
                             .kind = Option::Kind::choice,
                             .fallback = "4",
                             .help = "entries that a unit multiplies at once",
                             .choices = {"2", "4", "8"}};
  return option;
}

const Option& balance_option() {
  static const Option option{.name = "-dia_zcu102_balance",
                             .kind = Option::Kind::choice,
                             .fallback = "nonzeros",
                             .help = "what each unit gets an equal share of",
                             .choices = {"rows", "nonzeros"}};
  return option;
}

bool is_trimmed(const std::string& kernel) { return kernel == "pcsr_trimmed"; }

class StreamKernel final : public SimulatedKernel {
 public:
  StreamKernel(const CsrView& matrix, const Plan& chosen, const Board& board, Simulation simulation,
               HostLink link)
      : SimulatedKernel(chosen, simulation, link),
        board_(board),
        blocking_(fpga::count_blocks(matrix, board, is_trimmed(chosen.kernel))),
        nonzeros_(matrix.nonzeros()) {
    packed_plan().storage = fmt::format("pCSR streams in {} x {} blocks, padded to groups of {}",
                                        board.units, blocking_.passes.size(), board.vector_factor);
    refresh(matrix);
  }

 private:
  std::int64_t load(const CsrView& scaled) override {
    std::int64_t bytes = 0;
    for (fpga::Pass& pass : blocking_.passes) {
      fpga::encode(scaled, board_, pass);
      for (const fpga::Block& block : pass.blocks) bytes += 4 * std::ssize(block.words);
    }
    packed_plan().bytes = bytes;
    return bytes;
  }

  SimulatedCost simulate(std::span<const float> x, std::span<float> y) override {
    SimulatedCost cost = fpga::run(board_, blocking_.passes, x, y);
    const std::int64_t added = std::max<std::int64_t>(blocking_.partial_results - std::ssize(y), 0);
    cost.link_bytes = 4 * added;
    cost.figures.push_back({"host_additions", static_cast<double>(added)});
    cost.figures.push_back({"padding_entries", static_cast<double>(blocking_.padding)});
    cost.figures.push_back({"flops", 2.0 * nonzeros_});
    return cost;
  }

  void trace(std::span<const float> x, std::span<float> y, Timeline& timeline) override {
    fpga::run(board_, blocking_.passes, x, y, {.timeline = &timeline});
  }

  void replay(std::span<const float> x, std::span<float> y) override {
    fpga::replay_product(board_, blocking_.passes, x, y);
  }

  Board board_;
  Blocking blocking_;
  Index nonzeros_;
};

class Zcu102 final : public Device {
 public:
  Zcu102() {
    const std::vector<Option>& constant_options = description().options();
    info_.options.insert(info_.options.end(), constant_options.begin(), constant_options.end());
  }

  const DeviceInfo& info() const override { return info_; }

  std::vector<Constant> constants(const Settings& settings) const override {
    return description().constants(settings);
  }

  Ratings ratings(const Settings& settings) const override {
    const Figures figures = description().machine(settings);
    const Board board = zcu102_board(settings);
    const double port_bytes = 4.0 * board.beat_words * std::min(board.ports, board.units);
    return {.roofline = {2.0 * board.units * board.vector_factor / board.adder_cycles * board.hertz,
                         std::min(port_bytes, board.ddr_bytes_per_cycle) * board.hertz},
            .idle_watts = board.idle_watts,
            .link_bytes_per_second = figures.link_bandwidth * 1e9,
            .link_joules_per_byte = figures.link_energy * 1e-12};
  }

  Plan plan(const CsrView& matrix, const KernelRequest& request) const override {
    const Board board = zcu102_board(request.settings);
    std::vector<Bid> bids;
    for (const std::string& kernel : info_.kernels) {
      const Blocking blocking = fpga::count_blocks(matrix, board, is_trimmed(kernel));
      const std::int64_t vector_bytes = 4 * (matrix.columns + blocking.partial_results);
      bids.push_back({.candidate = {.kernel = kernel,
                                    .bytes = blocking.bytes,
                                    .padding = blocking.padding,
                                    .refusal = refusal_by_size(blocking.bytes + vector_bytes,
                                                               board.ddr_bytes)},
                      .cost = static_cast<double>(blocking.bytes)});
    }
    return choose_kernel(bids, request.kernel, "stream bytes");
  }

  std::unique_ptr<Kernel> prepare(const CsrView& matrix,
                                  const KernelRequest& request) const override {
    const Figures figures = description().machine(request.settings);
    return std::make_unique<StreamKernel>(
        matrix, plan(matrix, request), zcu102_board(request.settings), request.simulation,
        HostLink{figures.link_bandwidth * 1e9, figures.link_latency * 1e-6});
  }

 private:
  DeviceInfo info_{.name = "zcu102",
                   .summary = "simulated Xilinx ZCU102: an FPGA that streams packed rows",
                   .simulated = true,
                   .kernels = {"pcsr", "pcsr_trimmed"},
                   .options = {vector_factor_option(), balance_option()}};
};

}  // namespace

Board zcu102_board(const Settings& settings) {
  constexpr Index bram_floats = 1024;
  constexpr double slowest_clock = 100;
  const Figures figures = description().machine(settings);
  const int brams_each =
      std::max(static_cast<int>(figures.brams * figures.x_share) / figures.units, 1);
  const double hertz = figures.clock * 1e6;
  return {.units = figures.units,
          .vector_factor = static_cast<int>(settings.integer(vector_factor_option())),
          .balance = settings.text(balance_option()) == "rows" ? fpga::Balance::rows
                                                               : fpga::Balance::nonzeros,
          .unit_floats = brams_each * bram_floats,
          .ports = figures.ports,
          .beat_words = figures.beat_words,
          .fifo_words = figures.fifo_words,
          .ddr_bytes_per_cycle = figures.ddr_peak * 1e9 * figures.ddr_efficiency / hertz,
          .ddr_bytes = static_cast<std::int64_t>(figures.ddr * 1e9),
          .adder_cycles = figures.adder,
          .launch_cycles = std::llround(figures.launch * figures.clock),
          .hertz = hertz,
          .idle_watts = figures.base_power +
                        figures.power_slope * (figures.clock - slowest_clock) * figures.units / 4,
          .operation_joules = figures.operation_energy * 1e-12,
          .bram_byte_joules = figures.bram_energy * 1e-12,
          .ddr_byte_joules = figures.ddr_energy * 1e-12};
}

const Device& zcu102_device() {
  static const Zcu102 device;
  return device;
}

}  // namespace diasolve

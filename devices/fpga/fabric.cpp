#include "devices/fpga/fabric.hpp"

#include <algorithm>

namespace diasolve::fpga {
namespace {

/// With the zeros that fill each row's last group.
std::int64_t entries_in(const Block& block, std::uint32_t vector_factor) {
  std::int64_t entries = 0;
  for (std::int64_t row = 0; row < block.rows.size(); ++row) {
    entries += round_up(block.words[2 * (row + entries) + 1], vector_factor);
  }
  return entries;
}

class Fabric {
 public:
  Fabric(const Board& board, const Probe& probe)
      : board_(board), probe_(probe), beat_bytes_(4 * board.beat_words), turns_(board.ports) {
    if (probe.timeline == nullptr) return;
    first_track_ = static_cast<int>(probe.timeline->tracks.size());
    for (int unit = 0; unit < board.units; ++unit) {
      probe.timeline->add_track({"fabric", "unit " + std::to_string(unit)});
    }
  }

  void run_pass(const Pass& pass, std::span<const float> x, std::span<float> partial) {
    units_.clear();
    for (const Block& block : pass.blocks) {
      units_.emplace_back(board_, x.subspan(pass.columns.first, pass.columns.size()), block.words,
                          partial.subspan(block.rows.first, block.rows.size()));
      entries_ += entries_in(block, board_.vector_factor);
      loaded_ += pass.columns.size();
    }
    since_.assign(units_.size(), cycle_);
    cycle_ += board_.launch_cycles;
    for (int unit = 0; unit < board_.units; ++unit) record(unit, "launch");
    while (!std::ranges::all_of(units_, &ComputeUnit::done)) {
      ++cycle_;
      for (ComputeUnit& unit : units_) busy_cycles_ += unit.step() ? 1 : 0;
      serve_ports();
    }
  }

  SimulatedCost cost() const {
    const double seconds = cycle_ / board_.hertz;
    SimulatedCost cost{.cycles = cycle_,
                       .seconds = seconds,
                       .operations = 2.0 * entries_,
                       .memory_bytes = static_cast<double>(beats_ * beat_bytes_)};
    cost.figures = {{"idle_joules", seconds * board_.idle_watts},
                    {"operation_joules", cost.operations * board_.operation_joules},
                    {"bram_joules", 4.0 * (loaded_ + entries_) * board_.bram_byte_joules},
                    {"ddr_joules", cost.memory_bytes * board_.ddr_byte_joules}};
    for (const Figure& part : cost.figures) cost.joules += part.value;
    return cost += {.figures = {{"ddr_bytes", cost.memory_bytes},
                                {"port_busy_cycles", static_cast<double>(beats_)},
                                {"unit_busy_cycles", static_cast<double>(busy_cycles_)}}};
  }

 private:
  /// Each port moves at most one beat, while DDR keeps up. Ports take turns at going first.
  void serve_ports() {
    credit_ = std::min<double>(credit_, beat_bytes_) + board_.ddr_bytes_per_cycle;
    const int ports = std::min(board_.ports, board_.units);
    int port = next_port_;
    for (int asked = 0; asked < ports && credit_ >= beat_bytes_; ++asked) {
      const bool moved = serve(port);
      if (++port == ports) port = 0;
      if (!moved) continue;
      credit_ -= beat_bytes_;
      ++beats_;
      next_port_ = port;
    }
  }

  /// Unit u is wired to port u modulo the port count, and a port's units take turns.
  bool serve(int port) {
    int& turn = turns_[port];
    for (int wired = port; wired < board_.units; wired += board_.ports) {
      const int number = port + turn;
      turn = number + board_.ports < board_.units ? turn + board_.ports : 0;
      ComputeUnit& unit = units_[number];
      const bool had_x = unit.has_x();
      if (unit.done() || !unit.transfer()) continue;
      if (!had_x && unit.has_x()) {
        record(number, "load x");
        if (probe_.loaded) probe_.loaded(unit);
      }
      if (unit.done()) record(number, "stream rows");
      return true;
    }
    return false;
  }

  /// Ends a unit's present activity.
  void record(int unit, std::string_view activity) {
    if (probe_.timeline == nullptr) return;
    probe_.timeline->add({.track = first_track_ + unit,
                          .name = activity,
                          .start_seconds = since_[unit] / board_.hertz,
                          .seconds = (cycle_ - since_[unit]) / board_.hertz});
    since_[unit] = cycle_;
  }

  const Board& board_;
  const Probe& probe_;
  int beat_bytes_;
  std::vector<ComputeUnit> units_;
  std::vector<int> turns_;  // for each port, its next unit minus its first
  int next_port_ = 0;
  double credit_ = 0;  // bytes that DDR can move now
  std::int64_t cycle_ = 0;
  std::int64_t beats_ = 0;
  std::int64_t entries_ = 0;
  std::int64_t loaded_ = 0;  // entries of x, into all the units' BRAM
  std::int64_t busy_cycles_ = 0;
  int first_track_ = 0;
  std::vector<std::int64_t> since_;
};

}  // namespace

SimulatedCost run(const Board& board, std::span<const Pass> passes, std::span<const float> x,
                  std::span<float> y, const Probe& probe) {
  Fabric fabric(board, probe);
  std::vector<float> partial(y.size());
  std::ranges::fill(y, 0);
  for (const Pass& pass : passes) {
    fabric.run_pass(pass, x, partial);
    for (Index row = pass.rows.first; row < pass.rows.last; ++row) y[row] += partial[row];
  }
  return fabric.cost();
}

}  // namespace diasolve::fpga

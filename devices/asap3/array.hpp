#pragma once

#include <span>
#include <string>
#include <vector>

#include "devices/asap3/core.hpp"
#include "devices/asap3/placement.hpp"

namespace diasolve::asap3 {

struct CoreReport {
  std::string name;
  Phase phase = Phase::processing;
  Tile tile;
  Activity activity;
  double joules = 0;  // with its memory accesses, its streams and the words that it sent
};

/// What one run of the array cost.
struct Run {
  Cycle cycles = 0;
  double joules = 0;  // the cores', and leakage
  // The part of each that was spent before the last streams started.
  Cycle load_cycles = 0;
  double load_joules = 0;
  double area = 0;  // mm² of the cores and memories in use
  std::int64_t streamed_words = 0;
  std::vector<CoreReport> cores;
};

/// A network placed on the chip, for one run.
class Array {
 public:
  Array(Network network, const Machine& machine);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;

  /// Records each core's busy and stalled spans, as from cycle `origin` of the multiply.
  void trace(Timeline& timeline, Cycle origin);

  /// Sends the streams that start at once. If others are to follow, this is the loading of x.
  void load();
  /// Sends the other streams, and stores what comes off the chip in its rows of y. Throws a
  /// HardwareFault that names the waiting cores if the array stops short.
  Run finish(std::span<Word> y);

  std::span<Word> data_of(int core) { return cores_.at(core).data(); }
  std::span<Word> words_of(int memory) { return memories_.at(memory).words; }

 private:
  void add_link(LinkSetup& link, int hops);
  void send(Start start);
  bool has_loading() const;
  bool is_complete() const;
  std::string describe_deadlock() const;
  Run account() const;

  const Machine& machine_;
  Placement placement_;
  std::vector<LinkSetup> links_;
  std::vector<Fifo> fifos_;  // by link
  std::vector<SharedMemory> memories_;
  std::vector<Core> cores_;
  Cycle cycle_limit_ = 0;
  Cycle link_free_ = 0;  // once it has carried the streams that are open
  Run loading_;
};

}  // namespace diasolve::asap3

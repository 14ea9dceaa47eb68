#pragma once

#include <string>
#include <utility>
#include <vector>

#include "devices/asap3/instruction.hpp"
#include "support/indices.hpp"

namespace diasolve::asap3 {

inline constexpr int off_chip = -1;
inline constexpr int no_memory = -1;

/// The part of a mapping that a core belongs to.
enum class Phase { distribution, sorting, processing, collection };

struct CoreSetup {
  std::string name;
  Phase phase = Phase::processing;
  Program program;
  int memory = no_memory;
  std::vector<Word> data;  // the start of its data memory, loaded with the program
};

/// One of a core's inputs or outputs.
struct Port {
  int core = off_chip;
  int number = 0;
};

/// When the host starts to send a stream.
enum class Start {
  at_once,
  after_loading,  // once all that it sent at once has been dealt with
};

/// A link between two cores, or a stream onto or off the chip.
struct LinkSetup {
  Port from;
  Port to;
  Start start = Start::at_once;
  std::vector<Word> words;     // of a stream onto the chip
  std::vector<RowRange> rows;  // of y, that a stream off the chip brings in order
};

/// Words that stay in a shared memory from one multiply to the next.
struct KeptWords {
  int memory = 0;
  Index first = 0;
  std::vector<Word> words;
};

/// All that the host sets up for one run of the array.
struct Network {
  std::vector<CoreSetup> cores;
  std::vector<LinkSetup> links;
  int memories = 0;
  std::vector<KeptWords> kept;

  int add(CoreSetup core) {
    cores.push_back(std::move(core));
    return static_cast<int>(cores.size()) - 1;
  }
  void connect(Port from, Port to) { links.push_back({.from = from, .to = to}); }
  void feed(Port to, std::vector<Word> words, Start start = Start::at_once) {
    links.push_back({.to = to, .start = start, .words = std::move(words)});
  }
  void drain(Port from, std::vector<RowRange> rows) {
    links.push_back({.from = from, .rows = std::move(rows)});
  }
};

}  // namespace diasolve::asap3

#pragma once

#include <cstdint>

#include "devices/simulated/description.hpp"

namespace diasolve::asap3 {

/// One word of the data path. A 16-bit word keeps its upper half zero.
using Word = std::uint32_t;
using Cycle = std::int64_t;

enum class WordFormat {
  float32,  // the data path widened to 32 bits, as in the thesis's chapter 5
  fixed16,  // the chip as fabricated
};

/// The KiloCore chip. Link and memory energies are those at 0.9 V.
struct Machine {
  WordFormat format = WordFormat::float32;

  int cores = 0;
  int memories = 0;
  int memory_bytes = 0;
  int instruction_words = 0;
  int data_words = 0;
  int fifo_words = 0;
  int repeat_limit = 0;

  int miss_cycles = 0;
  int hop_cycles = 0;
  int memory_cycles = 0;

  double volts = 0;
  double low_megahertz = 0;
  double nominal_megahertz = 0;
  double high_megahertz = 0;
  double low_picojoules = 0;
  double nominal_picojoules = 0;
  double high_picojoules = 0;
  double first_hop_picojoules = 0;
  double further_hop_picojoules = 0;
  double read_picojoules = 0;
  double write_picojoules = 0;
  double leakage = 0;

  double core_area = 0;  // mm²
  double memory_area = 0;

  double link_gigabytes_per_second = 0;
  double link_picojoules = 0;
  double link_microseconds = 0;

  /// The top of a core's data memory holds its program's variables.
  static constexpr int variable_words = 16;

  int vector_words() const { return data_words - variable_words; }
  int word_bytes() const { return format == WordFormat::fixed16 ? 2 : 4; }
  Word word_mask() const { return format == WordFormat::fixed16 ? 0xffff : 0xffffffff; }
  int memory_words() const { return memory_bytes / word_bytes(); }

  /// At `volts`, on a straight line between the two nearest measured points.
  double hertz() const;
  double instruction_joules() const;
  double link_words_per_cycle() const {
    return 1e9 * link_gigabytes_per_second / word_bytes() / hertz();
  }
  /// What one picojoule at 0.9 V becomes at `volts`.
  double joules_per_nominal_picojoule() const { return instruction_joules() / nominal_picojoules; }
};

const Description<Machine>& description();

/// -dia_word.
const Option& word_option();

Machine machine_for(const Settings& settings);

}  // namespace diasolve::asap3

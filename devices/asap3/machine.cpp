#include "devices/asap3/machine.hpp"

#include <cmath>

namespace diasolve::asap3 {
namespace {

constexpr double low_volts = 0.56;
constexpr double nominal_volts = 0.9;
constexpr double high_volts = 1.1;

double interpolate(double volts, double low, double nominal, double high) {
  if (volts <= nominal_volts) {
    return std::lerp(low, nominal, (volts - low_volts) / (nominal_volts - low_volts));
  }
  return std::lerp(nominal, high, (volts - nominal_volts) / (high_volts - nominal_volts));
}

}  // namespace

double Machine::hertz() const {
  return 1e6 * interpolate(volts, low_megahertz, nominal_megahertz, high_megahertz);
}

double Machine::instruction_joules() const {
  return 1e-12 * interpolate(volts, low_picojoules, nominal_picojoules, high_picojoules);
}

const Description<Machine>& description() {
  using enum Standing;
  using M = Machine;
  // clang-format off
  static const Description<Machine> chip("asap3", {
    {&M::volts, {"volts", nominal_volts, "V", published, low_volts, high_volts,
                 "supply voltage, which sets the clock and all energies"}},
    {&M::cores, {"cores", 1000, "", published, 64, 4096, "cores on the chip"}},
    {&M::memories, {"memories", 12, "", published, 0, 16, "two-port shared memories"}},
    {&M::memory_bytes, {"memory_bytes", 65536, "B", published, 2048, 131072,
                        "size of a shared memory"}},
    {&M::instruction_words, {"instruction_words", 128, "", published, 64, 4096,
                             "instructions that a core holds"}},
    {&M::data_words, {"data_words", 256, "", published, 80, 1024,
                      "words of data memory in a core; all but 16 hold x"}},
    {&M::fifo_words, {"fifo_words", 32, "", second_hand, 2, 4096, "depth of an input FIFO"}},
    {&M::repeat_limit, {"repeat_limit", 1024, "", derived, 1024, 32768,
                        "most turns of one hardware loop"}},
    {&M::miss_cycles, {"miss_cycles", 3, "cycles", assumed, 0, 1000,
                       "cost of a mispredicted branch"}},
    {&M::hop_cycles, {"hop_cycles", 1, "cycles", assumed, 1, 1000,
                      "time for a word to cross one tile"}},
    {&M::memory_cycles, {"memory_cycles", 4, "cycles", assumed, 1, 1000,
                         "from a shared-memory read to its first word"}},
    {&M::low_megahertz, {"low_clock", 115, "MHz", published, 1, 1e5, "clock at 0.56 V"}},
    {&M::nominal_megahertz, {"clock", 1240, "MHz", published, 1, 1e5, "clock at 0.9 V"}},
    {&M::high_megahertz, {"high_clock", 1780, "MHz", published, 1, 1e5, "clock at 1.1 V"}},
    {&M::low_picojoules, {"low_instruction_energy", 5.3, "pJ", published, 0.01, 1e4,
                          "a core's busy cycle at 0.56 V"}},
    {&M::nominal_picojoules, {"instruction_energy", 13.7, "pJ", published, 0.01, 1e4,
                              "a core's busy cycle at 0.9 V"}},
    {&M::high_picojoules, {"high_instruction_energy", 21, "pJ", derived, 0.01, 1e4,
                           "a core's busy cycle at 1.1 V"}},
    {&M::first_hop_picojoules, {"first_hop_energy", 1.3, "pJ", assumed, 0, 1e4,
                                "sending a word to a neighbour at 0.9 V"}},
    {&M::further_hop_picojoules, {"further_hop_energy", 0.6, "pJ", assumed, 0, 1e4,
                                  "each further tile that a word crosses at 0.9 V"}},
    {&M::read_picojoules, {"read_energy", 12, "pJ", assumed, 0, 1e4,
                           "reading a shared-memory word at 0.9 V"}},
    {&M::write_picojoules, {"write_energy", 20, "pJ", assumed, 0, 1e4,
                            "writing a shared-memory word at 0.9 V"}},
    {&M::leakage, {"leakage", 0.01, "", assumed, 0, 1,
                   "share of a busy core's power that each core's area in use always leaks"}},
    {&M::core_area, {"core_area", 0.055, "mm^2", published, 1e-4, 100, "area of a core"}},
    {&M::memory_area, {"memory_area", 0.164, "mm^2", published, 1e-4, 100,
                       "area of a shared memory"}},
    {&M::link_gigabytes_per_second, {"link_bandwidth", 15.75, "GB/s", assumed, 1e-3, 1e4,
                                     "speed of the host link"}},
    {&M::link_picojoules, {"link_energy", 80, "pJ/B", assumed, 0, 1e6, "over the host link"}},
    {&M::link_microseconds, {"link_latency", 10, "us", assumed, 0, 1e6,
                             "start of a transfer on the host link"}},
  });
  // clang-format on
  return chip;
}

const Option& word_option() {
  static const Option option{
      .name = "-dia_word",
      .kind = Option::Kind::choice,
      .fallback = "float32",
      .help = "the AsAP3's word; fixed16 multiplies whole numbers exactly, or refuses",
      .choices = {"float32", "fixed16"}};
  return option;
}

Machine machine_for(const Settings& settings) {
  Machine machine = description().machine(settings);
  if (settings.text(word_option()) == "fixed16") machine.format = WordFormat::fixed16;
  return machine;
}

}  // namespace diasolve::asap3

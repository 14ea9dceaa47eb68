#include "devices/asap3/mapping.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace diasolve::asap3 {
namespace {

std::vector<Figure> figures_of(const CoreReport& core) {
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const auto joules_in = [&](Phase phase) { return core.phase == phase ? core.joules : 0; };
  const Activity& did = core.activity;
  return {{"instructions", real(did.instructions)},
          {"missed_branch_cycles", real(did.missed)},
          {"input_stall_cycles", real(did.input_stalls)},
          {"output_stall_cycles", real(did.output_stalls)},
          {"memory_stall_cycles", real(did.memory_stalls)},
          {"memory_read_words", real(did.memory_reads)},
          {"memory_written_words", real(did.memory_writes)},
          {"distribution_joules", joules_in(Phase::distribution)},
          {"sorting_joules", joules_in(Phase::sorting)},
          {"processing_joules", joules_in(Phase::processing)},
          {"collection_joules", joules_in(Phase::collection)}};
}

}  // namespace

std::vector<Word> to_words(std::span<const double> values, WordFormat format) {
  std::vector<Word> words(values.size());
  std::ranges::transform(values, words.begin(), [&](double value) -> Word {
    if (format == WordFormat::float32) return std::bit_cast<Word>(static_cast<float>(value));
    return static_cast<std::uint16_t>(static_cast<std::int16_t>(value));
  });
  return words;
}

std::vector<Run> simulate(const Mapping& mapping, const Machine& machine, std::span<const Word> x,
                          std::span<Word> y, Timeline* timeline) {
  std::ranges::fill(y, 0);
  std::vector<Run> runs;
  Cycle elapsed = 0;
  for (int run = 0; run < mapping.runs(); ++run) {
    Array array(mapping.wire(run, x, y), machine);
    if (timeline != nullptr) array.trace(*timeline, elapsed);
    array.load();
    elapsed += runs.emplace_back(array.finish(y)).cycles;
  }
  return runs;
}

std::vector<Run> rehearse(Mapping& mapping, CsrView matrix, const Machine& machine) {
  const std::vector<double> zeros(matrix.nonzeros());
  matrix.values = zeros;
  mapping.load(matrix);
  const std::vector<Word> x(matrix.columns);
  std::vector<Word> y(matrix.rows);
  return simulate(mapping, machine, x, y);
}

Timeline timeline_of(const Mapping& mapping, const Machine& machine, std::size_t rows,
                     std::size_t columns) {
  std::vector<Word> y(rows);
  Timeline timeline;
  simulate(mapping, machine, std::vector<Word>(columns), y, &timeline);
  return timeline;
}

SimulatedCost cost_of(std::span<const Run> runs, const Machine& machine) {
  // A matrix with no entries needs no run, and still lists every figure.
  const std::array<Run, 1> idle{Run{.cores = {CoreReport{}}}};
  SimulatedCost cost;
  for (const Run& run : runs.empty() ? std::span<const Run>(idle) : runs) {
    for (const CoreReport& core : run.cores) {
      cost += {.operations = static_cast<double>(core.activity.instructions),
               .figures = figures_of(core)};
    }
    cost += {.cycles = run.cycles,
             .joules = run.joules,
             .link_bytes = run.streamed_words * machine.word_bytes(),
             .figures = {{"load_cycles", static_cast<double>(run.load_cycles)},
                         {"load_joules", run.load_joules}}};
  }
  cost.seconds = static_cast<double>(cost.cycles) / machine.hertz();
  cost.memory_bytes = static_cast<double>(cost.link_bytes);  // the host's memory feeds the chip
  // Area does not add up over multiplies, but area times time does.
  cost.figures.push_back({"area_mm2_seconds", area_of(runs) * cost.seconds});
  return cost;
}

double area_of(std::span<const Run> runs) {
  double area = 0;
  for (const Run& run : runs) area = std::max(area, run.area);
  return area;
}

}  // namespace diasolve::asap3

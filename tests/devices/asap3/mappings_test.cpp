// What the conformance suite's small shapes cannot reach: long chains, panels, bands, the 16-bit
// word, and how costs respond to the machine.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <numeric>
#include <random>

#include "devices/asap3/asap3_device.hpp"
#include "devices/asap3/choice.hpp"
#include "support/errors.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve::asap3 {
namespace {

using Given = std::map<std::string, std::string>;

/// Names that have no dash stand for -dia_asap3_NAME.
KernelRequest request_for(const std::string& kernel, const Given& given = {}) {
  KernelRequest request{.kernel = kernel};
  const std::vector<Option>& options = asap3_device().info().options;
  for (const auto& [name, value] : given) {
    const auto option = std::ranges::find(
        options, name.starts_with('-') ? name : "-dia_asap3_" + name, &Option::name);
    request.settings.set(options.at(option - options.begin()), value);
  }
  return request;
}

std::unique_ptr<Kernel> prepare(const Csr& matrix, const std::string& kernel,
                                const Given& given = {}) {
  return asap3_device().prepare(matrix.view(), request_for(kernel, given));
}

/// Checks the simulated product, and that its replay has the same bits and cost.
SimulatedCost checked_cost(const Csr& matrix, const std::string& name, const Given& given = {}) {
  SCOPED_TRACE(name + " " + testing::PrintToString(given));
  const auto kernel = prepare(matrix, name, given);
  const std::vector<double> x = test_vector(matrix.columns);
  const std::vector<double> y = guarded_multiply(*kernel, matrix.rows, x);
  EXPECT_EQ(check_product(matrix.view(), x, y, 0x1p-24), "");
  SimulatedCost first = *kernel->latest_cost();
  const std::vector<double> replayed = guarded_multiply(*kernel, matrix.rows, x);
  EXPECT_EQ(std::memcmp(replayed.data(), y.data(), y.size() * sizeof(double)), 0);
  SimulatedCost cost = *kernel->latest_cost();
  if (kernel->plan().kernel == "diagonal_kept") {  // the first multiply sends what is kept
    first.link_bytes = cost.link_bytes;
    first.memory_bytes = cost.memory_bytes;
    first.link_seconds = cost.link_seconds;
  }
  EXPECT_EQ(cost, first);
  return cost;
}

/// Every row has `length` columns drawn at random, or fewer where they repeat.
Csr scattered(Index rows, Index columns, Index length, const ValueAt& value = scrambled) {
  std::mt19937 random(rows + columns);
  const auto columns_of = [&](Index) {
    std::vector<Index> named(length);
    for (Index& column : named) column = static_cast<Index>(random() % columns);
    return named;
  };
  return matrix_of(rows, columns, columns_of, value);
}

double whole_number(Index row, Index column) { return std::round(8 * scrambled(row, column)); }

TEST(Mappings, AnyMappingMultipliesAndReplaysOnAnyChip) {
  std::mt19937 random(1);
  const auto below = [&](Index bound) { return static_cast<Index>(random() % bound); };
  const auto one_of = [&](std::vector<std::string> values) {
    return values[random() % values.size()];
  };
  for (int trial = 0; trial < 40; ++trial) {
    const Index rows = 1 + below(trial % 2 == 0 ? 30 : 900);
    const Index columns = 1 + below(trial % 4 < 2 ? 900 : 7000);
    const std::vector<Index> offsets{-below(rows), -1, 0, below(columns), below(columns)};
    const Csr matrix = matrix_of(rows, columns, [&](Index row) {
      std::vector<Index> named(below(rows) < 3 ? below(400) : below(5) / 4);
      for (Index& column : named) column = below(columns);
      for (const Index offset : offsets) named.push_back(below(9) == 0 ? -1 : row + offset);
      return below(12) == 0 ? std::vector<Index>{} : named;
    });
    const Given chip{{"cores", one_of({"64", "100"})},
                     {"memories", one_of({"0", "1", "3", "5", "12", "16"})},
                     {"memory_bytes", one_of({"2048", "3001"})},
                     {"data_words", one_of({"80", "256", "1024"})},
                     {"fifo_words", one_of({"2", "3", "8", "32"})},
                     {"hop_cycles", one_of({"1", "7"})},
                     {"storage", one_of({"shared", "data", "row"})},
                     {"sorting", one_of({"low_bits", "boundary"})},
                     {"diagonal_lanes", one_of({"0", "1", "3", "32"})},
                     {"link_bandwidth", one_of({"0.01", "1", "15.75"})}};
    for (const std::string& name : kernel_names()) {
      const SimulatedCost cost = checked_cost(matrix, name, chip);
      EXPECT_GE(cost.seconds, 0.999e-9 * cost.link_bytes / std::stod(chip.at("link_bandwidth")))
          << name;
    }
    checked_cost(matrix, "auto", chip);
  }
}

TEST(Mappings, SnakeTakesTheCyclesThatItsListingAddsUpTo) {
  // Loading 3 words: repeat, 3 moves, and the first clear. Then each entry takes sub, blo, mac and
  // br; and each row's end takes sub, a mispredicted blo, mov, br and the next clear.
  const SimulatedCost cost = checked_cost(banded(3, 3, {-1, 0, 1}), "snake");
  EXPECT_EQ(figure(cost, "load_cycles"), 5);
  EXPECT_EQ(cost.cycles, 5 + 7 * 4 + 3 * (5 + 3));
  EXPECT_EQ(cost.link_bytes, 4 * (3 + 7 * 2 + 3 + 3));  // x, entries, tags and y
  EXPECT_DOUBLE_EQ(cost.seconds, 57 / 1.24e9);
}

TEST(Mappings, MoreThan65536ColumnsRunInPanels) {
  const auto corners = [](Index columns) {
    return matrix_of(3, columns, [&](Index row) {
      return std::vector<Index>{row, columns / 2 - 1, columns / 2, columns / 2 + 1, columns - 1};
    });
  };
  for (const Index columns : {65536, 65537}) {
    const std::string panels = columns == 65536 ? "panels: 1," : "panels: 2,";
    for (const char* name : {"snake", "para_four_pad", "subpara_four"}) {
      const Csr matrix = corners(columns);
      checked_cost(matrix, name);
      EXPECT_PRED_FORMAT2(testing::IsSubstring, panels, prepare(matrix, name)->plan().storage);
    }
  }
}

TEST(Mappings, RowsLongerThanARepeatAreSummedWhole) {
  const Csr matrix = matrix_of(4, 8200, [](Index row) {
    std::vector<Index> columns(std::vector<Index>{1024, 1025, 4096, 8199}[row]);
    std::iota(columns.begin(), columns.end(), row % 2);
    return columns;
  });
  for (const std::string& name : kernel_names()) checked_cost(matrix, name);
}

TEST(Mappings, VariantsUseTheCoresAndMemoriesOfTheirDrawings) {
  const Csr matrix = scattered(20, 2000, 9);
  const auto expect_area = [&](const std::string& name, const Given& given, int cores,
                               int memories) {
    const SimulatedCost cost = checked_cost(matrix, name, given);
    EXPECT_NEAR(figure(cost, "area_mm2_seconds") / cost.seconds, 0.055 * cores + 0.164 * memories,
                1e-12)
        << name;
  };
  expect_area("snake", {}, 1, 1);
  expect_area("snake", {{"storage", "data"}}, 9, 0);  // 2000 / 240, rounded up
  expect_area("snake", {{"storage", "row"}}, 2, 1);
  expect_area("para_one", {}, 2, 1);
  expect_area("para_two", {}, 2 + 2 + 1, 1);
  expect_area("para_two_nnz", {}, 1 + 2 + 2 + 1, 1);
  expect_area("para_four", {}, 1 + 4 + 4 + 3, 2);
  expect_area("subpara_four", {}, 2 + 12 + 4 + 4 + 3, 4);
  expect_area("subpara_four", {{"storage", "row"}}, 2 + 12 + 8 + 4 + 3, 4);
}

TEST(Mappings, AWorseMachineTakesLongerWhereItMatters) {
  const Csr matrix = scattered(60, 3000, 40);
  for (const std::string& name : kernel_names()) {
    EXPECT_GT(checked_cost(matrix, name, {{"memory_cycles", "20"}}).cycles,
              checked_cost(matrix, name).cycles)
        << name;
    EXPECT_EQ(checked_cost(matrix, name, {{"storage", "data"}, {"memory_cycles", "20"}}).cycles,
              checked_cost(matrix, name, {{"storage", "data"}}).cycles)
        << name;
  }
  // A lone core waits 16 cycles more for each entry beyond the 240 columns in its data memory.
  EXPECT_EQ(checked_cost(matrix, "snake", {{"memory_cycles", "20"}}).cycles -
                checked_cost(matrix, "snake").cycles,
            16 * std::ranges::count_if(matrix.column_indices, [](Index j) { return j >= 240; }));
  EXPECT_EQ(checked_cost(matrix, "snake", {{"fifo_words", "2"}}), checked_cost(matrix, "snake"));
  for (const char* name : {"snake", "para_four", "subpara_four"}) {
    EXPECT_GT(checked_cost(matrix, name, {{"storage", "data"}, {"fifo_words", "2"}}).cycles,
              checked_cost(matrix, name, {{"storage", "data"}}).cycles)
        << name;
  }
}

TEST(Mappings, DiagonalStreamsEachValueAndEachXOnce) {
  const Csr matrix = banded(40000, 40000, {-300, -1, 0, 1, 300});
  const SimulatedCost cost = checked_cost(matrix, "diagonal", {{"diagonal_lanes", "1"}});
  EXPECT_EQ(figure(cost, "memory_written_words"), 40000);
  const double least_bytes = 4.0 * (matrix.view().nonzeros() + 2 * 40000);
  EXPECT_NEAR(cost.link_bytes / least_bytes, 1.01, 0.01);
  EXPECT_NEAR(figure(cost, "area_mm2_seconds") / cost.seconds, 2 * 0.055 + 0.164, 1e-12);
}

TEST(Mappings, DiagonalTakesAsManyLanesAsTheLinkFeeds) {
  const Csr matrix = banded(40000, 40000, {-300, -1, 0, 1, 300});
  const SimulatedCost usual = checked_cost(matrix, "diagonal");
  EXPECT_LT(usual.seconds, 1.05 * usual.link_bytes / 15.75e9);
  EXPECT_GT(checked_cost(matrix, "diagonal", {{"diagonal_lanes", "24"}}).cycles,
            0.97 * usual.cycles);
  EXPECT_LT(checked_cost(matrix, "diagonal", {{"link_bandwidth", "63"}}).cycles, usual.cycles / 3);
}

TEST(Mappings, KeptDiagonalsCrossTheLinkOnceAsFarAsTheyFit) {
  // Twelve memories of 16,384 words, less a ring of 600 + 240 in each.
  constexpr double room = 12 * (16384 - 840);
  for (const Index rows : {30000, 90000}) {
    const Csr matrix = banded(rows, rows, {-300, -1, 0, 1, 300});
    const auto kernel = prepare(matrix, "diagonal_kept");
    guarded_multiply(*kernel, rows, test_vector(rows));
    const SimulatedCost later = checked_cost(matrix, "diagonal_kept");
    const double kept = (kernel->latest_cost()->link_bytes - later.link_bytes) / 4.0;
    const double values = matrix.view().nonzeros();
    EXPECT_NEAR(kept / std::min(values, room), 0.96, 0.0401);
    EXPECT_NEAR(later.link_bytes / 4.0 / (values - kept + 2 * rows), 1.1, 0.1);
    EXPECT_LT(later.cycles, 0.8 * checked_cost(matrix, "diagonal").cycles);
  }
}

TEST(Mappings, CorruptingAnInstructionOrAWordChangesY) {
  const Csr matrix = banded(2000, 2000, {-400, 0, 1}, whole_number);
  const std::vector<Word> x = to_words(test_vector(2000), WordFormat::float32);
  for (const std::string& name : kernel_names()) {
    const Choice choice = choose_mapping(matrix.view(), request_for(name));
    choice.mapping->load(matrix.view());
    std::vector<Word> y(2000);
    Network network = choice.mapping->wire(0, x, y);
    const auto holder = std::ranges::find(network.cores, 0, &CoreSetup::memory);
    const auto run = [&](const std::function<void(Array&)>& spoil) {
      Array array(network, choice.machine);
      array.load();
      spoil(array);
      array.finish(y);
      return y;
    };
    const std::vector<Word> sound = run([](Array&) {});

    // The diagonal mapping loads nothing ahead, so its x is spoilt on its way to the window.
    constexpr Word sign = 0x80000000;
    if (name.starts_with("diagonal")) {
      network.links[0].words[2] ^= sign;
      EXPECT_NE(run([](Array&) {}), sound);
      network.links[0].words[2] ^= sign;
    } else {
      const auto core = static_cast<int>(holder - network.cores.begin());
      EXPECT_NE(run([&](Array& array) { array.words_of(0)[5] ^= sign; }), sound) << name;
      EXPECT_NE(run([&](Array& array) { array.data_of(core)[0] ^= sign; }), sound) << name;
    }
    EXPECT_EQ(run([](Array&) {}), sound) << name;

    const auto multiplier = std::ranges::find(holder->program, Operand::Kind::memory,
                                              [](const Instruction& i) { return i.second.kind; });
    multiplier->opcode = name == "snake" ? Opcode::accumulate : Opcode::plus;
    EXPECT_NE(run([](Array&) {}), sound) << name;
  }
}

TEST(Mappings, TheTimelineAgreesWithTheCountsOverTwoPanels) {
  const Csr matrix = scattered(20, 70000, 30, whole_number);
  for (const char* word : {"float32", "fixed16"}) {
    const auto kernel = prepare(matrix, "para_two", {{"-dia_word", word}});
    guarded_multiply(*kernel, matrix.rows, std::vector<double>(matrix.columns, 1));
    const SimulatedCost& cost = *kernel->latest_cost();
    const Timeline timeline = kernel->timeline();
    std::map<std::string_view, double> cycles;
    std::vector<double> ends(timeline.tracks.size());
    for (const Timeline::Span& span : timeline.spans) {
      ASSERT_GT(span.start_seconds, ends.at(span.track) - 1e-12);
      ends[span.track] = span.start_seconds + span.seconds;
      cycles[span.name] += std::round(span.seconds * 1.24e9);
    }
    EXPECT_DOUBLE_EQ(std::ranges::max(ends), cost.seconds);
    EXPECT_EQ(cycles["busy"], figure(cost, "instructions") + figure(cost, "missed_branch_cycles"));
    EXPECT_EQ(cycles["no input"], figure(cost, "input_stall_cycles"));
    EXPECT_EQ(cycles["no room"], figure(cost, "output_stall_cycles"));
    EXPECT_EQ(cycles["memory"], figure(cost, "memory_stall_cycles"));
  }
}

TEST(Mappings, AutoIsWithinATenthOfTheBestForEachObjective) {
  const std::map<std::string, std::function<double(const SimulatedCost&)>> objectives{
      {"time", [](const SimulatedCost& cost) { return cost.seconds; }},
      {"energy", [](const SimulatedCost& cost) { return cost.joules; }},
      {"area", [](const SimulatedCost& cost) { return figure(cost, "area_mm2_seconds"); }}};
  const Csr band = stencil(20, 20, 20, scrambled);
  for (const Csr& matrix : {scattered(9000, 9000, 3), scattered(200, 20000, 250), band}) {
    std::map<std::string, SimulatedCost> costs;
    for (const std::string& name : kernel_names()) costs[name] = checked_cost(matrix, name);
    for (const auto& [objective, measure] : objectives) {
      const std::string chosen =
          asap3_device()
              .plan(matrix.view(), request_for("auto", {{"-dia_objective", objective}}))
              .kernel;
      for (const auto& [name, cost] : costs) {
        EXPECT_LT(measure(costs[chosen]), 1.1 * measure(cost))
            << objective << ": " << chosen << " against " << name;
      }
      EXPECT_TRUE(matrix.rows != band.rows || chosen.starts_with("diagonal"));
    }
  }
}

TEST(Fixed16, IsExactOnWholeNumbers) {
  // The widest matrix that one 16-bit panel holds, and one that needs two.
  for (const Index columns : {700, 65528, 65536}) {
    Csr matrix = scattered(30, columns, 70, whole_number);
    matrix.column_indices.back() = columns - 1;
    std::vector<double> x(columns);
    for (Index j = 0; j < columns; ++j) x[j] = whole_number(-1, j);
    for (const std::string& name : kernel_names()) {
      for (const char* sorting : {"low_bits", "boundary"}) {
        const auto kernel = prepare(matrix, name, {{"-dia_word", "fixed16"}, {"sorting", sorting}});
        EXPECT_EQ(check_product(matrix.view(), x, guarded_multiply(*kernel, 30, x), 0), "") << name;
      }
    }
  }
}

TEST(Fixed16, RefusesWhatItCannotHoldOnEveryMultiply) {
  const Given fixed{{"-dia_word", "fixed16"}};
  const Csr ones = banded(1, 2, {0, 1}, [](Index, Index) { return 1.0; });
  for (const std::string& name : kernel_names()) {
    const auto kernel = prepare(ones, name, fixed);
    const auto sum = [&](double a, double b) {
      return guarded_multiply(*kernel, 1, std::vector{a, b})[0];
    };
    EXPECT_EQ(sum(32766, 1), 32767);
    EXPECT_EQ(sum(-32767, -1), -32768);
    EXPECT_THROW(sum(32767, 1), InputError) << name;
    EXPECT_THROW(sum(-32768, -1), InputError) << name;
    EXPECT_THROW(sum(0.5, 1), InputError);
    EXPECT_THROW(sum(32768, -1), InputError);
  }
  EXPECT_THROW(prepare(banded(2, 2, {0}), "auto", fixed), InputError);
}

}  // namespace
}  // namespace diasolve::asap3

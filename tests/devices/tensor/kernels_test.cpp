// The diagonal kernels on the MLU and the Ascend, beyond what the conformance suite asks.

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "devices/ascend/ascend910.hpp"
#include "devices/mlu/mlu270.hpp"
#include "devices/tensor/kernels/product_program.hpp"
#include "support/errors.hpp"
#include "tests/devices/overrides.hpp"
#include "tests/devices/shapes.hpp"
#include "tests/studies/paper_matrices.hpp"

namespace diasolve::tensor {
namespace {

const Csr& large_stencil() {
  static const Csr matrix = stencil(96, 96, 24, scrambled);  // x is twice the size of NRAM
  return matrix;
}

/// A tridiagonal matrix with one stray entry in every third row.
Csr with_strays(Index rows, Index columns) {
  return matrix_of(rows, columns, [columns](Index row) {
    const auto stray = static_cast<Index>(std::int64_t{row} * row * 7919 % columns);
    return std::vector{row - 1, row, row + 1, row % 3 == 0 ? stray : row};
  });
}

class TensorKernels : public testing::TestWithParam<const TensorDevice*> {};
INSTANTIATE_TEST_SUITE_P(Devices, TensorKernels,
                         testing::Values(&mlu270_device(), &ascend910_device()));

TEST_P(TensorKernels, CorruptingOneInstructionOrOneWordChangesY) {
  const Machine machine = GetParam()->hardware({}).machine;
  const Csr matrix = banded(200, 200, {-1, 0, 1});
  const Layout layout = cut(matrix.view(), analyse(matrix.view()), {});
  ProductProgram program(layout, matrix.view(), machine, {});
  std::ranges::fill(program.packed().x, 1);
  const auto product = [&](const Launch& launch, const Observer& observer = {}) {
    run(machine, launch, program.global(), observer);
    return program.packed().y;
  };
  const Launch launch = program.launch();
  const std::vector<float> sound = product(launch);

  Launch altered = launch;
  altered.code = [&](int task) {
    Code code = launch.code(task);
    const auto add = std::ranges::find(code.instructions, &Function::add, &Instruction::function);
    if (task == 0) add->function = &Function::multiply;
    return code;
  };
  EXPECT_NE(product(altered), sound);

  bool flipped = false;
  const Observer flip = [&](const Step& step) {
    if (step.instruction.opcode != Opcode::copy || std::exchange(flipped, true)) return;
    step.memories.bytes(step.instruction.target())[23] ^= std::byte{0x80};  // a sign
  };
  EXPECT_NE(product(launch, flip), sound);
  EXPECT_EQ(product(launch), sound);
}

TEST_P(TensorKernels, NoTimeBeatsTheBandwidthOrThePeakRate) {
  const bool mlu = GetParam() == &mlu270_device();
  const Csr& matrix = large_stencil();
  const double least_bytes = 4.0 * (matrix.view().nonzeros() + 2 * matrix.rows);
  const Overrides no_delays{{"launch", "0"}, {"dma_start", "0"}, {"task_start", "0"}};
  const SimulatedCost cost = cost_of(*GetParam(), matrix, "auto", no_delays);
  const double bytes = figure(cost, mlu ? "ddr_bytes" : "hbm_bytes");
  EXPECT_GE(bytes, least_bytes);
  EXPECT_GE(cost.seconds, bytes / (mlu ? 102.4e9 : 1024e9));
  EXPECT_LT(cost.joules, cost.seconds * (mlu ? 70 : 310));

  // One operation a cycle a core.
  const Overrides slow = mlu ? Overrides{{"vector_rate", "1"}} : Overrides{{"repeat_time", "64"}};
  EXPECT_GE(cost_of(*GetParam(), matrix, "auto", slow).cycles,
            2 * matrix.view().nonzeros() / (mlu ? 16 : 32));
}

TEST_P(TensorKernels, EnergyIsThatOfTheEventsAndTheIdlePower) {
  const bool mlu = GetParam() == &mlu270_device();
  const std::string memory = mlu ? "ddr" : "hbm";
  const Csr matrix = banded(16384, 16384, {0});
  const SimulatedCost cost = cost_of(*GetParam(), matrix);
  double parts = 0;
  for (const Figure& part : cost.figures) parts += part.name.ends_with("_joules") ? part.value : 0;
  EXPECT_DOUBLE_EQ(cost.joules, parts);
  EXPECT_DOUBLE_EQ(figure(cost, "idle_joules"), 0.25 * (mlu ? 70 : 310) * cost.seconds);
  EXPECT_NEAR(figure(cost, memory + "_joules"), 12 * 16384 * (mlu ? 150e-12 : 32e-12), 2e-7);
  // Each row is cleared, multiplied and added to.
  EXPECT_NEAR(figure(cost, "operation_joules"), 1.5e-12 * 3 * 16384, 1e-12);

  // Waiting longer costs only the idle power.
  const SimulatedCost late = cost_of(*GetParam(), matrix, "auto", {{"launch", "1010"}});
  EXPECT_NEAR(late.joules - cost.joules, 0.25 * (mlu ? 70 : 310) * 1e-3, 1e-6);
}

TEST_P(TensorKernels, MoreCoresShareTheSameMemoryAndSaveNoEnergy) {
  const bool mlu = GetParam() == &mlu270_device();
  const Overrides usual{{"launch", "0"}, {"dma_start", "0"}, {"task_start", "0"}};
  Overrides eightfold = usual;
  eightfold[mlu ? "clusters" : "cores"] = mlu ? "32" : "256";
  const SimulatedCost cost = cost_of(*GetParam(), large_stencil(), "auto", eightfold);
  EXPECT_GE(cost.seconds, cost.memory_bytes / (mlu ? 102.4e9 : 1024e9));
  EXPECT_GT(cost.joules, cost_of(*GetParam(), large_stencil(), "auto", usual).joules);

  const std::string level = mlu ? "sram" : "l2";
  Overrides narrow{{level + "_bandwidth", "1"}};
  if (mlu) narrow["results"] = "sram";
  const SimulatedCost queued = cost_of(*GetParam(), banded(65536, 65536, {0}), "auto", narrow);
  EXPECT_GE(queued.cycles, figure(queued, level + "_bytes") / (mlu ? 4 : 1));
}

TEST_P(TensorKernels, DoubleBufferingShortensAMultiply) {
  // All of the MLU's clusters together keep its DDR busy either way.
  Overrides given = GetParam() == &mlu270_device() ? Overrides{{"clusters", "1"}} : Overrides{};
  const std::int64_t doubled = cost_of(*GetParam(), large_stencil(), "auto", given).cycles;
  given["double_buffer"] = "false";
  EXPECT_LT(doubled, cost_of(*GetParam(), large_stencil(), "auto", given).cycles);
}

TEST_P(TensorKernels, StrayEntriesTakeTheScalarUnitWhetherOrNotXFitsOnTheChip) {
  const double near = figure(cost_of(*GetParam(), with_strays(9000, 9000)), "scalar_busy_cycles");
  const double far = figure(cost_of(*GetParam(), with_strays(9000, 900001)), "scalar_busy_cycles");
  EXPECT_GT(far, 2900 * 120);
  EXPECT_GT(near, 2900);
  EXPECT_LT(near, far / 4);

  // So many that it pays to copy x in, a part at a time.
  const Csr crowded = matrix_of(64, 100003, [](Index row) {
    std::vector<Index> columns(2000);
    for (Index k = 0; k < 2000; ++k) columns[k] = (row * 2000 + k) * 7919 % 100003;
    return columns;
  });
  const SimulatedCost cost = cost_of(*GetParam(), crowded, "dia", {{"least_fill", "1"}});
  EXPECT_LT(figure(cost, "scalar_busy_cycles"), 64 * 2000 * 120 / 4);
}

TEST_P(TensorKernels, EveryFigureCanBeHalvedOrDoubled) {
  const Csr matrix = with_strays(700, 700);
  for (const Constant& constant : GetParam()->constants({})) {
    int accepted = 0;
    for (const double factor : {0.5, 2.0}) {
      SCOPED_TRACE(constant.name);
      try {
        cost_of(*GetParam(), matrix, "auto",
                {{constant.name, std::to_string(constant.value * factor)}});
        ++accepted;
      } catch (const InputError& error) {
        EXPECT_PRED_FORMAT2(testing::IsSubstring, constant.name, error.what());
      }
    }
    EXPECT_GT(accepted, 0) << constant.name;
  }
}

TEST_P(TensorKernels, TuningChoosesTheLeastSimulatedTime) {
  const Csr matrix = with_strays(3000, 3000);
  const Plan plan = GetParam()->plan(matrix.view(), {.tune = true});
  for (const char* kernel : {"dia", "brcsd", "brcsd2", "hdi", "crsd"}) {
    EXPECT_LE(cost_of(*GetParam(), matrix, plan.kernel).cycles,
              cost_of(*GetParam(), matrix, kernel).cycles);
  }
}

TEST(Mlu, AdaptiveRunsTheFormatOfTheMatrixsType) {
  const Overrides published{{"least_fill", "0"}, {"block_height", "32"}};
  const auto cost = [&](const Csr& matrix, const char* kernel) {
    return cost_of(mlu270_device(), matrix, kernel, published);
  };
  // The paper's Tables II and III.
  const Csr pde225 = *rebuilt_matrix("pde225");
  EXPECT_EQ(pde225.view().nonzeros(), 1065);
  EXPECT_EQ(numeral(classify(pde225.view(), analyse(pde225.view()))), "II");

  const Csr spread = banded(900, 900, {-400, 0, 400});
  EXPECT_EQ(cost(spread, "adaptive"), cost(spread, "brcsd"));
  EXPECT_NE(cost(spread, "adaptive"), cost(spread, "dia"));
  const Csr broken = stencil(64, 4, 4, scrambled);
  EXPECT_EQ(cost(broken, "adaptive"), cost(broken, "brcsd2"));
  EXPECT_NE(cost(broken, "adaptive"), cost(broken, "brcsd"));
}

TEST(Mlu, TimeFollowsTheBandwidthAndTheClusters) {
  const auto cycles = [](const Overrides& given) {
    return cost_of(mlu270_device(), large_stencil(), "dia", given).cycles;
  };
  const std::int64_t usual = cycles({});
  EXPECT_LT(cycles({{"ddr_bandwidth", "204.8"}}), 0.7 * usual);
  EXPECT_GT(cycles({{"clusters", "1"}}), usual);
}

TEST(Mlu, StagedResultsPassThroughSramOnce) {
  const Csr matrix = banded(6400, 6400, {-1, 0, 1});
  EXPECT_EQ(figure(cost_of(mlu270_device(), matrix), "sram_bytes"), 0);
  for (const char* sram : {"1920", "2"}) {
    const Overrides staged{{"results", "sram"}, {"sram", sram}};
    EXPECT_EQ(figure(cost_of(mlu270_device(), matrix, "dia", staged), "sram_bytes"), 2 * 4 * 6400);
  }
}

TEST(Mlu, TheTaskPerRowKernelsAreSlowerAndReplayRowsOfSeveralLines) {
  std::vector<Index> offsets(75);
  std::iota(offsets.begin(), offsets.end(), -37);
  const Csr matrix = banded(1000, 1000, offsets);
  const std::int64_t tiled = cost_of(mlu270_device(), matrix).cycles;
  for (const char* kernel : {"dia_rows", "brcsd_rows", "brcsd2_rows"}) {
    EXPECT_GT(cost_of(mlu270_device(), matrix, kernel).cycles, 2 * tiled);
  }
}

TEST(Mlu, RefusesWhatCannotRunAndSaysWhy) {
  const auto refusal = [](const std::string& kernel, const Overrides& given) -> std::string {
    try {
      mlu270_device().plan(large_stencil().view(), request_for(mlu270_device(), kernel, given));
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  };
  using testing::IsSubstring;
  EXPECT_PRED_FORMAT2(IsSubstring, "multiple of 16", refusal("auto", {{"tasks", "8"}}));
  EXPECT_EQ(refusal("auto", {{"tasks", "8"}, {"clusters", "2"}}), "accepted");
  EXPECT_PRED_FORMAT2(IsSubstring, "multiple of 32", refusal("auto", {{"block_height", "40"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "power of two", refusal("auto", {{"vector_line", "96"}}));
  EXPECT_PRED_FORMAT2(IsSubstring, "MiB, and the limit", refusal("dia", {{"ddr", "0.002"}}));
}

}  // namespace
}  // namespace diasolve::tensor

// What the GPU does beyond conformance: its storage, its choices and its refusals.

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "devices/device_choice.hpp"
#include "devices/gpu/runtime/cards.hpp"
#include "devices/gpu/runtime/cuda_api.hpp"
#include "support/errors.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/gpu/settings.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

/// Checks the product too.
Plan plan_of(const Csr& matrix, const std::string& kernel = "auto") {
  const auto made =
      gpu_device().prepare(matrix.view(), {.kernel = kernel, .settings = gpu_settings()});
  const std::vector<double> x = test_vector(matrix.columns);
  EXPECT_EQ(check_product(matrix.view(), x, guarded_multiply(*made, matrix.rows, x), 0x1p-53), "");
  return made->plan();
}

std::string refusal_of(const std::function<void()>& attempt) {
  try {
    attempt();
  } catch (const InputError& error) {
    return error.what();
  }
  return "none";
}

TEST(Gpu, StoresOnlyTheValuesThatAStencilNeeds) {
  const auto bytes_a_row = [](const ValueAt& value) {
    const Plan plan = plan_of(stencil(30, 31, 32, value));
    EXPECT_EQ(plan.kernel, "hybrid");
    return static_cast<double>(plan.bytes) / (30 * 31 * 32);
  };
  EXPECT_LT(bytes_a_row(constant_value), 2);
  EXPECT_LT(bytes_a_row([](Index row, Index column) { return row == column ? 3 + row % 4 : -1; }),
            3);
  EXPECT_NEAR(bytes_a_row(symmetric_value), 4 * 8, 2);
  EXPECT_NEAR(bytes_a_row(scrambled), 7 * 8, 2);
}

TEST(Gpu, MirrorsOnlyWhatWasStreamedAndIsEqual) {
  // Constant, symmetric and plain stretches take turns, out of step with the tiles.
  plan_of(banded(9000, 9000, {-1500, -1, 0, 1, 1500},
                 [](Index row, Index column) {
                   const Index stretch = std::min(row, column) / 1300 % 5;
                   return (stretch < 2   ? symmetric_value
                           : stretch < 4 ? constant_value
                                         : scrambled)(row, column);
                 }),
          "hybrid");
}

TEST(Gpu, TakesTheMergePathForUnevenRowsWhereverTheyAreCut) {
  std::minstd_rand random;
  for (const Index longest : {40, 449, 1792, 1793, 9000}) {
    const Csr matrix = matrix_of(60 + 200000 / longest, 20000, [&](Index) {
      const Index length = random() % 4 > 0 ? random() % 2 : longest - random() % 3;
      std::vector<Index> columns(length);
      std::iota(columns.begin(), columns.end(), static_cast<Index>(random() % 10000));
      return columns;
    });
    EXPECT_EQ(plan_of(matrix).kernel, "csr_merge") << longest;
  }
  // One row over more blocks than a block has threads.
  std::vector<Index> all(500000);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(plan_of(matrix_of(3, 500000, [&](Index) { return all; })).kernel, "csr_merge");
}

TEST(Gpu, CountsEachTransferAndMakesNoneTwice) {
  const KernelRequest request{.settings = gpu_settings(),
                              .link_bytes = std::make_shared<std::int64_t>()};
  const auto moved = [&] { return std::exchange(*request.link_bytes, 0); };
  const auto unit = gpu_device().vector_unit(request);
  Vector x = unit->zeros(1000), y = unit->zeros(1000);
  std::ranges::fill(x.on_host_to_overwrite(), 2);
  EXPECT_EQ(moved(), 0);
  unit->combine(y, 1 * x, {}, {});
  unit->combine(y, 1 * x, 1 * y, {});
  EXPECT_EQ(moved(), 8000);
  EXPECT_EQ(std::as_const(y).on_host().front() + std::as_const(y).on_host().back(), 8);
  unit->combine(x, 1 * y, {}, {});
  EXPECT_EQ(moved(), 8000);
}

TEST(Gpu, RefusesWhatItsMemoryCannotHold) {
  KernelRequest request{.settings = gpu_settings()};
  request.settings.set(gpu_device().info().options.back(), "1");
  const Csr matrix = banded(50000, 50000, {-1, 0, 1});
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "of the GPU's memory",
                      refusal_of([&] { gpu_device().prepare(matrix.view(), request); }));
  const auto unit = gpu_device().vector_unit(request);
  std::optional<Vector> held = unit->zeros(100000);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "needs at least 2 MiB, and may use 1 MiB",
                      refusal_of([&] { unit->zeros(100000); }));
  held.reset();
  EXPECT_EQ(unit->zeros(100000).size(), 100000);
}

const gpu::Card processor{"processor", "opencl", "PoCL", true};
const gpu::Card weak{"weak", "opencl", "Intel", false, false};
const gpu::Card built_in{"built-in", "opencl", "Intel", false, true, true};

TEST(Gpu, RanksTakeTheCardsOfOnePlatformInTurn) {
  const std::vector<gpu::Card> cards{processor,
                                     built_in,
                                     {"first", "opencl", "NVIDIA"},
                                     {"second", "opencl", "NVIDIA"},
                                     {"first again", "cuda", "CUDA"}};
  EXPECT_EQ(choose_card(cards, {.place = 0}).name, "first");
  EXPECT_EQ(choose_card(cards, {.place = 1}).name, "second");
  EXPECT_EQ(choose_card(cards, {.place = 2}).name, "first");
  EXPECT_EQ(choose_card(cards, {.api = "cuda"}).name, "first again");
  EXPECT_EQ(choose_card(cards, {.processor = true}).name, "processor");
  EXPECT_EQ(choose_card(std::vector{processor, built_in, cards.back()}, {}).name, "first again");
}

TEST(Gpu, ARanksPlaceCountsItsNodesRanksOnTheSameDevice) {
  Settings settings;
  settings.set(shared_device_options().front(), "gpu,host");
  setenv("OMPI_COMM_WORLD_LOCAL_RANK", "4", 1);
  EXPECT_EQ(choose_device(12, settings).request.place_on_node, 2);
  unsetenv("OMPI_COMM_WORLD_LOCAL_RANK");
}

TEST(Gpu, SaysWhyThereIsNoCard) {
  const auto why = [](const std::vector<gpu::Card>& cards, bool wants_processor = false) {
    return refusal_of([&] { choose_card(cards, {wants_processor}); });
  };
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no GPU was found", why({processor}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "weak has no double precision", why({processor, weak}));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "install PoCL", why({built_in}, true));
}

TEST(Gpu, TheKernelsCompileAsCuda) {
  try {
    EXPECT_TRUE(gpu::compile_for_cuda(90).starts_with("\177ELF"));
  } catch (const InputError& no_compiler) {
    GTEST_SKIP() << no_compiler.what();
  }
}

}  // namespace
}  // namespace diasolve

#include <gtest/gtest.h>

#include <numeric>

#include "devices/fpga/fabric.hpp"
#include "devices/fpga/zcu102.hpp"
#include "support/errors.hpp"
#include "tests/devices/overrides.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve::fpga {
namespace {

Board board_with(const Overrides& given) {
  return zcu102_board(request_for(zcu102_device(), "auto", given).settings);
}

SimulatedCost cost_with(const Csr& matrix, const Overrides& given, const char* kernel = "pcsr") {
  return cost_of(zcu102_device(), matrix, kernel, given);
}

/// [1 0 2 -3; 0 0 0 0; 0 0.5 0 0] on one unit, in groups of two.
struct Example {
  Example() { encode(matrix.view(), board, passes[0]); }

  std::vector<float> product(const Probe& probe = {}) const {
    std::vector<float> y(3);
    run(board, passes, std::vector<float>{1, 10, 100, 1000}, y, probe);
    return y;
  }
  std::vector<std::uint32_t>& words() { return passes[0].blocks[0].words; }

  Csr matrix{3, 4, {0, 3, 3, 4}, {0, 2, 3, 1}, {1, 2, -3, 0.5}};
  Board board = board_with({{"units", "1"}, {"vector_factor", "2"}});
  std::vector<Pass> passes = count_blocks(matrix.view(), board, false).passes;
};

TEST(Pcsr, TheStreamIsAsPublished) {
  Example example;
  EXPECT_EQ(example.words(),
            (std::vector<std::uint32_t>{0, 3, 0, 0x3f800000, 2, 0x40000000, 3, 0xc0400000, 0, 0,  //
                                        0, 0,                                                     //
                                        0, 1, 1, 0x3f000000, 0, 0,                                //
                                        0, 0}));
  EXPECT_EQ(example.product(), (std::vector<float>{-2799, 0, 5}));
}

TEST(Pcsr, CorruptingOneStreamWordOrOneBramWordChangesY) {
  Example example;
  EXPECT_EQ(example.product({.loaded = [](ComputeUnit& unit) { unit.bram()[1] = 30; }}),
            (std::vector<float>{-2799, 0, 15}));
  example.words()[4] = 1;
  EXPECT_EQ(example.product(), (std::vector<float>{-2979, 0, 5}));
}

TEST(Pcsr, TheUnitRefusesWhatItCannotDecodeOrHold) {
  // A row's mark, a column past x, and a count that outruns the stream.
  for (const auto& [position, word] : {std::pair{10, 1}, {2, 4}, {13, 50}}) {
    Example example;
    example.words()[position] = word;
    EXPECT_THROW(example.product(), FabricError);
  }
  Example example;
  example.board.unit_floats = 3;
  EXPECT_THROW(example.product(), FabricError);
}

TEST(Zcu102, PadsEachRowToTheVectorFactor) {
  const Csr matrix = banded(100, 104, {0, 1, 2, 3, 4});
  for (const auto& [factor, padding] : {std::pair{"2", 100}, {"4", 300}, {"8", 300}}) {
    EXPECT_EQ(figure(cost_with(matrix, {{"vector_factor", factor}}), "padding_entries"), padding);
  }
}

TEST(Zcu102, BlocksColumnsWhenTheCopiesOfXExceedBram) {
  // Eight units have 91 BRAMs each, or 57 if x gets half, at any clock.
  const Csr matrix = banded(60000, 60000, {-1, 0, 1});
  const Overrides tight{{"units", "8"}, {"x_share", "0.5"}};
  EXPECT_EQ(figure(cost_with(matrix, {{"units", "8"}, {"clock", "300"}}), "host_additions"), 0);
  const SimulatedCost blocked = cost_with(matrix, tight);
  EXPECT_EQ(figure(blocked, "host_additions"), 60000);
  EXPECT_EQ(blocked.link_bytes, 3 * 4 * 60000);
  const SimulatedCost trimmed = cost_with(matrix, tight, "auto");
  EXPECT_EQ(figure(trimmed, "host_additions"), 2);
  EXPECT_LT(trimmed.cycles, blocked.cycles);
  EXPECT_THROW(cost_with(matrix, {{"ddr", "0.001"}}), InputError);
}

TEST(Zcu102, BalancingByNonzerosHelpsALopsidedMatrix) {
  const Csr matrix = matrix_of(2000, 2000, [](Index row) {
    std::vector<Index> columns(row < 500 ? 64 : 1);
    std::iota(columns.begin(), columns.end(), row);
    return columns;
  });
  EXPECT_LT(cost_with(matrix, {}).cycles, 0.6 * cost_with(matrix, {{"balance", "rows"}}).cycles);
}

TEST(Zcu102, NoTimeBeatsThePortsTheDdrOrTheMultipliers) {
  std::vector<Index> offsets(64);
  std::iota(offsets.begin(), offsets.end(), 0);
  const Csr matrix = banded(1000, 1063, offsets);
  const double bytes = 8 * (1000 + 64000);
  for (const int units : {1, 3, 8}) {
    for (const int factor : {2, 8}) {
      for (const int clock : {100, 300}) {
        const SimulatedCost cost = cost_with(matrix, {{"units", std::to_string(units)},
                                                      {"vector_factor", std::to_string(factor)},
                                                      {"clock", std::to_string(clock)},
                                                      {"launch", "0"}});
        const double bound =
            std::max({bytes / (16e6 * clock * std::min(units, 4)), bytes / (0.75 * 19.2e9),
                      64000.0 / (units * factor) * 4 / (clock * 1e6)});
        EXPECT_GE(cost.seconds, bound);
        EXPECT_LE(cost.seconds, 1.25 * bound);
        const double idle_watts = clock == 100 ? 2.5 : 2.5 + 0.5 * units;
        const double events =
            15 * 2 * 64000 + 4 * 4 * (64000 + units * 1063) + 150 * figure(cost, "ddr_bytes");
        EXPECT_NEAR(cost.joules, cost.seconds * idle_watts + 1e-12 * events, 1e-12);
      }
    }
  }
}

}  // namespace
}  // namespace diasolve::fpga

// Work on the vectors that the MLU and the Ascend keep, beyond what the conformance suite asks.

#include <gtest/gtest.h>

#include <cmath>

#include "devices/ascend/ascend910.hpp"
#include "devices/mlu/mlu270.hpp"
#include "support/errors.hpp"
#include "tests/devices/overrides.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve::tensor {
namespace {

/// One matrix and its vectors on a device.
struct Resident final : Multiplier {
  Resident(const Device& device, const Csr& matrix, KernelRequest request = {})
      : rows(matrix.rows) {
    request.resident_cost = cost;
    unit = device.vector_unit(request);
    kernel = device.prepare(matrix.view(), request);
  }

  void sweep(const Vector& x, Vector& y, SweepWork& work) override {
    kernel->resident()->multiply(x, y, nullptr, &work);
  }

  Vector filled(unsigned seed, int exponent = 0) const {
    Vector vector = unit->zeros(rows);
    std::ranges::transform(test_vector(rows, seed), vector.on_host().begin(),
                           [exponent](double value) { return std::ldexp(value, exponent); });
    return vector;
  }

  /// Takes steps of CG's kind, and gives x and then every sum.
  std::vector<double> steps(int count, int exponent = 0) {
    Vector x = unit->zeros(rows), r = filled(1, exponent), p = unit->zeros(rows),
           q = unit->zeros(rows);
    std::vector<double> sums;
    for (int step = 0; step < count; ++step) {
      const double pq = unit->turn_and_multiply(*this, 0.5, r, p, q);
      sums.push_back(std::ldexp(pq, -2 * exponent));
      sums.push_back(std::ldexp(unit->advance(0.125, p, q, x, r), -2 * exponent));
    }
    for (const double value : std::as_const(x).on_host())
      sums.push_back(std::ldexp(value, -exponent));
    return sums;
  }

  Index rows;
  std::shared_ptr<SimulatedCost> cost = std::make_shared<SimulatedCost>();
  std::unique_ptr<VectorUnit> unit;
  std::unique_ptr<Kernel> kernel;
};

class ResidentWork : public testing::TestWithParam<const TensorDevice*> {
 protected:
  const TensorDevice& device = *GetParam();
  const bool mlu = GetParam() == &mlu270_device();
  const Csr band = banded(20011, 20011, {-150, -1, 0, 1, 150});
};
INSTANTIATE_TEST_SUITE_P(Devices, ResidentWork,
                         testing::Values(&mlu270_device(), &ascend910_device()));

TEST_P(ResidentWork, ReplayGivesTheSimulatorsBitsAndCost) {
  const Csr strays = matrix_of(3000, 3000, [](Index row) {
    return std::vector{row, row * 7 % 3000, row * 131 % 3000};
  });
  // Small memories make many tiles. The strays leave no room to share a launch.
  const Overrides small{{mlu ? "nram" : "ub", "32"}};
  for (const Csr* matrix : {&band, &strays}) {
    KernelRequest request = request_for(device, "auto", small);
    Resident replayed(device, *matrix, request);
    request.simulation = Simulation::full;
    Resident full(device, *matrix, request);
    EXPECT_EQ(replayed.steps(3), full.steps(3));
    EXPECT_EQ(*replayed.cost, *full.cost);
  }
}

TEST_P(ResidentWork, FitsAnyMachineAndStaysUnderItsRoofline) {
  const Csr matrix = banded(2500, 2500, {-70, -1, 0, 1, 70});
  const double expected = Resident(device, matrix).steps(1).front();
  for (const Constant& constant : device.constants({})) {
    for (const double factor : {0.125, 4.0}) {
      SCOPED_TRACE(constant.name);
      std::optional<Resident> resident;
      Roofline most;
      try {
        const KernelRequest request =
            request_for(device, "auto", {{constant.name, std::to_string(constant.value * factor)}});
        most = device.ratings(request.settings).roofline;
        resident.emplace(device, matrix, request);
      } catch (const InputError&) {
        continue;
      }
      EXPECT_NEAR(resident->steps(1).front() / expected, 1, 1e-4);
      const SimulatedCost& cost = *resident->cost;
      EXPECT_GE(cost.seconds,
                std::max(cost.operations / most.operations, cost.memory_bytes / most.bytes));
    }
  }
}

TEST_P(ResidentWork, TheLargestFormulaHasRoomBesideFullTiles) {
  // Each core gets several tiles of the greatest height, and stray entries that need buffers too.
  const Csr matrix = matrix_of(40000, 40000, [](Index row) {
    return std::vector{row - 1, row, row + 1, row % 500 == 0 ? row * 7 % 40000 : row};
  });
  Resident resident(device, matrix, request_for(device, "dia", {{mlu ? "nram" : "ub", "32"}}));
  const Vector x = resident.filled(1), factors = resident.filled(2);
  Vector next = resident.unit->zeros(matrix.rows);
  const Vector pushes = resident.filled(4);
  EXPECT_GT(resident.unit->leap(resident, {&factors}, {&pushes}, resident.filled(3), x, next), 0);
}

TEST_P(ResidentWork, PowersOfTwoChangeNoBit) {
  Resident resident(device, band);
  const std::vector<double> usual = resident.steps(4);
  EXPECT_EQ(resident.steps(4, 400), usual);
  EXPECT_EQ(resident.steps(4, -400), usual);
}

TEST_P(ResidentWork, OnlySumsCrossTheLinkAndEveryVectorCrossesTheMemory) {
  Resident few(device, band), many(device, band);
  few.steps(1);
  many.steps(11);
  const int cores = mlu ? 16 : 32;
  EXPECT_EQ(few.cost->link_bytes, few.kernel->plan().bytes + 4 * (2 * band.rows + 5 * cores));
  EXPECT_EQ(many.cost->link_bytes - few.cost->link_bytes, 10 * 4 * 5 * cores);
  // p = r + beta p;  q = A p;  x and r.
  const double least = 4.0 * (3 + 5 + 2 + 6) * band.rows;
  const double moved = (many.cost->memory_bytes - few.cost->memory_bytes) / 10;
  EXPECT_GT(moved, 0.99 * least);
  EXPECT_LT(moved, 1.25 * least);
}

TEST_P(ResidentWork, RowsOfVeryDifferentSizesKeepTheirOwnDigits) {
  const Csr matrix{3, 3, {0, 1, 2, 3}, {0, 1, 2}, {3e20, 1, 7e10}};
  Resident resident(device, matrix);
  const Vector x = resident.filled(1);
  Vector y = resident.unit->zeros(3);
  resident.kernel->resident()->multiply(x, y, nullptr, nullptr);
  for (Index row = 0; row < 3; ++row) {
    EXPECT_NEAR(y.on_host()[row] / matrix.values[row] / x.on_host()[row], 1, 1e-6);
  }
}

TEST_P(ResidentWork, AddsToRowsOfAnySize) {
  Resident resident(device, band);
  Vector y = resident.unit->zeros(band.rows);
  const std::vector<Index> rows{5, 900};
  std::vector<double> found(2);
  for (const double size : {1e-200, 1e-199, 1e100}) {
    const std::vector<double> before = found;
    y.add_to_rows(rows, std::vector{size, -2 * size});
    resident.unit->combine(y, 1 * y, {}, {});
    y.read_rows(rows, found);
    EXPECT_NEAR(found[0], before[0] + size, 1e-6 * size);
    EXPECT_NEAR(found[1], before[1] - 2 * size, 1e-6 * size);
  }
}

TEST_P(ResidentWork, VectorsThatDoNotFitAreRefused) {
  const auto unit =
      device.vector_unit(request_for(device, "auto", {{mlu ? "ddr" : "hbm", "0.001"}}));
  Vector y = unit->zeros(300000);
  EXPECT_THROW(unit->combine(y, {}, {}, {}), InputError);
}

}  // namespace
}  // namespace diasolve::tensor

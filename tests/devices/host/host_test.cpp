// What the host promises beyond the conformance suite: its choices, sizes and sweeps.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "devices/host/host_device.hpp"
#include "support/errors.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

/// Prepares a kernel and checks its product.
std::unique_ptr<Kernel> checked_kernel(const Csr& matrix, const KernelRequest& request = {}) {
  auto kernel = host_device().prepare(matrix.view(), request);
  const std::vector<double> x = test_vector(matrix.columns);
  const std::vector<double> y = guarded_multiply(*kernel, matrix.rows, x);
  EXPECT_EQ(check_product(matrix.view(), x, y, 0x1p-53), "");
  return kernel;
}

double packed_bytes_a_row(const Csr& matrix) {
  return static_cast<double>(checked_kernel(matrix)->plan().bytes) / matrix.rows;
}

Csr uneven_grid(const ValueAt& value) { return stencil(37, 29, 41, value); }

Csr random_rows(Index size, Index length) {
  return matrix_of(size, size, [&](Index row) {
    std::vector<Index> columns(length);
    for (Index k = 0; k < length; ++k) {
      columns[k] = static_cast<Index>((std::abs(scrambled(row, k)) - 0.5) * size);
    }
    return columns;
  });
}

TEST(Packing, ConstantDiagonalsTakeAlmostNoRoom) {
  EXPECT_LT(packed_bytes_a_row(uneven_grid(constant_value)), 3);
}

TEST(Packing, ASymmetricStencilStoresFourDiagonalsOfSeven) {
  EXPECT_NEAR(packed_bytes_a_row(uneven_grid(symmetric_value)), 4 * 8, 2);
  EXPECT_NEAR(packed_bytes_a_row(uneven_grid(scrambled)), 7 * 8, 2);
}

TEST(Packing, ManyPairsAreFoldedUnlessOneEntryDiffers) {
  // A square one would be held as whole diagonals.
  Csr matrix =
      banded(120000, 120001, {-900, -31, -30, -9, -1, 0, 1, 9, 30, 31, 900}, symmetric_value);
  EXPECT_NE(checked_kernel(matrix)->plan().storage.find("91% folded"), std::string::npos);
  EXPECT_NEAR(packed_bytes_a_row(matrix), 6 * 8, 2);
  matrix.values[matrix.row_starts[100001]] *= 1 + 0x1p-40;
  EXPECT_NE(checked_kernel(matrix)->plan().storage.find("symmetric pairs"), std::string::npos);
}

TEST(Packing, ValuesAreNarrowOnlyIfEveryOneIsExact) {
  Csr matrix = uneven_grid([](Index i, Index j) { return static_cast<float>(scrambled(i, j)); });
  EXPECT_NEAR(packed_bytes_a_row(matrix), 7 * 4, 2);
  matrix.values.back() = 1 + 0x1p-24;
  EXPECT_NEAR(packed_bytes_a_row(matrix), 7 * 8, 2);
}

TEST(Packing, WholeDiagonalsAreNarrowOnlyIfEveryValueIsExact) {
  Csr matrix = banded(400000, 400000, {-1, 0, 1},
                      [](Index i, Index j) { return static_cast<float>(scrambled(i, j)); });
  EXPECT_TRUE(
      checked_kernel(matrix)->plan().storage.starts_with("3 whole diagonals, exact in float32"));
  EXPECT_NEAR(packed_bytes_a_row(matrix), 3 * 4, 1);
  matrix.values.back() = 1 + 0x1p-24;
  EXPECT_NEAR(packed_bytes_a_row(matrix), 3 * 8, 1);
}

TEST(Packing, ValuesThatOverflowTheTableAreStreamed) {
  // Constant in five stretches of six, so that the diagonals are tabled.
  const Csr matrix = banded(400000, 400001, {-1, 0, 1}, [](Index i, Index j) {
    return i / 4000 % 6 == 0 ? scrambled(i, j) : constant_value(i, j);
  });
  const std::string storage = checked_kernel(matrix)->plan().storage;
  EXPECT_NE(storage.find("from a table"), std::string::npos) << storage;
  EXPECT_NE(storage.find("streamed"), std::string::npos) << storage;
}

TEST(Packing, ARefreshGivesTheBitsOfAFreshKernel) {
  const Csr first = uneven_grid(constant_value);
  const Csr second = uneven_grid(symmetric_value);
  const auto refreshed = checked_kernel(first);
  refreshed->refresh(second.view());
  const std::vector<double> x = test_vector(second.columns);
  EXPECT_EQ(guarded_multiply(*refreshed, second.rows, x),
            guarded_multiply(*checked_kernel(second), second.rows, x));
}

TEST(Planning, AFullBandLiesOnDiagonalsAndScatteredRowsAreNotPadded) {
  const Plan band = host_device().plan(banded(4096, 4096, {-1, 0, 1}).view(), {});
  EXPECT_EQ(band.kernel, "hybrid");
  EXPECT_EQ(band.padding, 2);  // the corners
  const Plan scattered = host_device().plan(random_rows(4096, 6).view(), {});
  EXPECT_LT(scattered.padding, 4096) << scattered.kernel;
}

TEST(Planning, ThreadsShareOneHeavyRowByTheMergePath) {
  const Csr matrix = matrix_of(16, 50000, [](Index row) {
    std::vector<Index> columns(row == 5 ? 50000 : 3);
    for (std::size_t k = 0; k < columns.size(); ++k) columns[k] = static_cast<Index>(k);
    return columns;
  });
  EXPECT_EQ(checked_kernel(matrix, {.threads = 4})->plan().kernel, "csr_merge");
}

TEST(Planning, AForcedKernelThatWouldNotFitIsRefusedWithItsSize) {
  // 65,536 diagonals of 65,536 doubles.
  const Csr matrix = matrix_of(65536, 65536, [](Index row) { return std::vector{65535 - row}; });
  try {
    host_device().prepare(matrix.view(), {.kernel = "dia"});
    ADD_FAILURE() << "not refused";
  } catch (const InputError& error) {
    EXPECT_NE(std::string(error.what()).find("needs 32.0 GiB"), std::string::npos) << error.what();
  }
}

TEST(Tuning, TakesTheQuickestAndItsNameGivesTheSameBits) {
  const Csr matrix = stencil(13, 11, 9, scrambled);
  const auto tuned = checked_kernel(matrix, {.tune = true});
  const Candidate* quickest = nullptr;
  for (const Candidate& candidate : tuned->plan().candidates) {
    if (candidate.seconds == 0) continue;
    if (quickest == nullptr || candidate.seconds < quickest->seconds) quickest = &candidate;
  }
  ASSERT_NE(quickest, nullptr);
  EXPECT_EQ(tuned->plan().kernel, quickest->kernel);
  const auto named = checked_kernel(matrix, {.kernel = tuned->plan().kernel});
  const std::vector<double> x = test_vector(matrix.columns);
  EXPECT_EQ(guarded_multiply(*tuned, matrix.rows, x), guarded_multiply(*named, matrix.rows, x));
}

/// Counts each thread's rows, and the most that it ever had between `before` and `after`.
struct LeadWatch final : SweepWork {
  void before(int thread, RowRange rows) override {
    open[thread] += rows.size();
    most_open[thread] = std::max(most_open[thread], open[thread]);
  }
  void after(int thread, RowRange rows) override {
    open[thread] -= rows.size();
    finished[thread] += rows.size();
  }

  std::vector<Index> open{0, 0};
  std::vector<Index> most_open{0, 0};
  std::vector<Index> finished{0, 0};
};

TEST(Sweep, BeforeStaysJustAheadAndThreadsShareTheWork) {
  constexpr Index size = 40000;
  constexpr Index reach = 300;
  const Csr matrix = banded(size, size, {-reach, 0, reach});
  for (const std::string& name : host_device().info().kernels) {
    std::vector<double> x(size);
    std::vector<double> y(size);
    LeadWatch watch;
    host_device().prepare(matrix.view(), {.kernel = name, .threads = 2})->sweep(x, y, watch);
    for (const int thread : {0, 1}) {
      // A stripe, the reach ahead of it, and the rows that the other thread reads.
      EXPECT_LE(watch.most_open[thread], 1024 + 2 * reach + 16) << name;
      EXPECT_NEAR(watch.finished[thread], size / 2.0, 16) << name;
    }
  }
}

}  // namespace
}  // namespace diasolve

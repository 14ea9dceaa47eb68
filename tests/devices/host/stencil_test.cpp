// The kernels that multiply a matrix where it lies: one vector at a time, and eight.

#include <gtest/gtest.h>

#include <cmath>

#include "devices/host/host_device.hpp"
#include "devices/host/panel.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

/// Every instruction set, on one thread and on three. With no cache, every matrix counts as large.
std::vector<KernelRequest> host_requests() {
  const std::vector<Option>& options = host_device().info().options;
  std::vector<KernelRequest> requests;
  for (const std::string& name : options[0].choices) {
    KernelRequest& request =
        requests.emplace_back(KernelRequest{.threads = name == "auto" ? 3 : 1});
    request.settings.set(options[0], name);
    request.settings.set(options[1], "0");
  }
  return requests;
}

/// Checks the multiply and the sweep, and gives the bytes a row that one thread reads.
double stencil_bytes(const Csr& matrix) {
  const std::vector<double> x = test_vector(matrix.columns);
  Diagonals diagonals(matrix.rows, matrix.view().nonzeros());
  EXPECT_TRUE(diagonals.add(matrix.view()));
  double bytes = 0;
  for (const KernelRequest& request : host_requests()) {
    const auto kernel = host_device().adopt(diagonals, request);
    EXPECT_NE(kernel->plan().storage.find("whole diagonals"), std::string::npos);
    const std::vector<double> y = guarded_multiply(*kernel, matrix.rows, x);
    EXPECT_EQ(check_product(matrix.view(), x, y, 0x1p-53), "");
    EXPECT_EQ(guarded_multiply(*kernel, matrix.rows, x, GuardedVector::Guard::before), y);
    EXPECT_EQ(check_sweep(*kernel, request.threads, x, y), "");
    bytes = static_cast<double>(kernel->plan().bytes) / matrix.rows;
  }
  return bytes;
}

Csr full_stencil(Index nx, Index ny, Index nz, const ValueAt& value) {
  const auto columns_of = [&](Index row) {
    std::vector<Index> columns;
    for (Index k = 0; k < 27; ++k) {
      const Index x = row % nx + k % 3 - 1;
      const Index y = row / nx % ny + k / 3 % 3 - 1;
      if (x >= 0 && x < nx && y >= 0 && y < ny)
        columns.push_back(x + nx * (y + ny * (row / nx / ny + k / 9 - 1)));
    }
    return columns;
  };
  return matrix_of(nx * ny * nz, nx * ny * nz, columns_of, value);
}

TEST(Stencil, ReadsNoArrayWithinALayer) {
  const auto layered = [](Index i, Index j) {
    return i % 501 == 0 ? scrambled(i, j) : scrambled(i / 15000, j - i);
  };
  EXPECT_LT(stencil_bytes(stencil(70, 31, 21, layered)), 12);
}

TEST(Stencil, ReadsLinesAndPlanesThatRepeatOnlyOnce) {
  for (const Index period : {70, 70 * 31}) {
    const auto repeating = [=](Index i, Index j) { return scrambled(i % period, j - i); };
    EXPECT_LT(stencil_bytes(stencil(70, 31, 21, repeating)), 12) << period;
  }
}

TEST(Stencil, ReadsHalfOfTwentySevenPointsWithPlanesFarApart) {
  EXPECT_NEAR(stencil_bytes(full_stencil(53, 47, 7, symmetric_value)), 14 * 8, 12);
}

TEST(Stencil, ReadsManyArraysInSeveralPasses) {
  const auto partly_constant = [](Index i, Index j) { return j == i + 1 ? 3 : scrambled(i, j); };
  EXPECT_NEAR(stencil_bytes(full_stencil(33, 21, 9, partly_constant)), 24 * 8, 16);
}

TEST(Stencil, PatchesTheEntriesThatWrapRound) {
  const auto columns_of = [](Index row) {
    return std::vector{row, row / 50 * 50 + (row + 1) % 50, row / 50 * 50 + (row + 49) % 50,
                       (row + 50) % 6000, (row + 5950) % 6000};
  };
  EXPECT_LT(stencil_bytes(matrix_of(6000, 6000, columns_of, symmetric_value)), 4 * 8);
}

TEST(Blocks, AreChosenWhereANodesUnknownsShareTheirColumns) {
  const Csr matrix = matrix_of(3000, 3000, [](Index row) {
    std::vector<Index> columns(60);
    for (Index k = 0; k < 60; ++k)
      columns[k] =
          static_cast<Index>((std::abs(scrambled(row / 6, k / 6)) - 0.5) * 500) * 6 + k % 6;
    return columns;
  });
  EXPECT_EQ(host_device().plan(matrix.view(), {}).kernel, "blocks");
}

void expect_panel_product(const CsrView& matrix, const BlockView& held,
                          const KernelRequest& request) {
  const GuardedVector x(test_vector(panel_width * matrix.columns), GuardedVector::Guard::after);
  const GuardedVector y(std::vector<double>(std::size_t{panel_width} * matrix.rows, NAN),
                        GuardedVector::Guard::after);
  PanelKernel::make(held, request)->multiply(x.values().data(), y.values().data());
  for (Index k = 0; k < panel_width; ++k) {
    const auto column_of = [k](std::span<const double> panel) {
      std::vector<double> column;
      for (std::size_t at = k; at < panel.size(); at += panel_width) column.push_back(panel[at]);
      return column;
    };
    EXPECT_EQ(check_product(matrix, column_of(x.values()), column_of(y.values()), 0x1p-53), "");
  }
}

TEST(Panel, MultipliesEveryAwkwardShapeHoweverItIsHeld) {
  std::vector<Shape> shapes = awkward_shapes();
  shapes.push_back({"27 points", full_stencil(19, 5, 4, symmetric_value)});
  shapes.push_back({"27 constants", full_stencil(19, 5, 4, constant_value)});
  for (const auto& [name, matrix, host_only] : shapes) {
    SCOPED_TRACE(name);
    Diagonals diagonals(matrix.rows, matrix.view().nonzeros());
    const bool suits = matrix.rows == matrix.columns && diagonals.add(matrix.view());
    for (const KernelRequest& request : host_requests()) {
      expect_panel_product(matrix.view(), matrix.view(), request);
      if (suits) expect_panel_product(matrix.view(), diagonals, request);
    }
  }
}

}  // namespace
}  // namespace diasolve

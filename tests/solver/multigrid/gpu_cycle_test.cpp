#include <gtest/gtest.h>

#include <cmath>

#include "devices/device_list.hpp"
#include "solver/multigrid/gpu/gpu_multigrid.hpp"
#include "solver/multigrid/tensor/tensor_multigrid.hpp"
#include "support/agreement.hpp"
#include "tests/devices/gpu/settings.hpp"
#include "tests/solver/multigrid/models.hpp"
#include "tests/solver/multigrid/shared_matrix.hpp"

namespace diasolve::checks {
namespace {

const Lattice cube{{21, 18, 26}};
const Lattice square{{70, 93, 1}};

struct GpuSolver {
  GpuSolver(MPI_Comm comm, Csr csr, const Lattice& lattice, bool symmetric,
            std::vector<double> starts = {}, std::span<const GlobalIndex> points = {})
      : matrix(comm, std::move(csr), std::move(starts)),
        cycle(multigrid_on_gpu({.settings = gpu_settings()},
                               {comm,
                                matrix.view(),
                                lattice,
                                {.symmetric = symmetric},
                                points.empty() ? points
                                               : points.subspan(matrix.view().rows.first,
                                                                matrix.view().rows.size())})) {}
  GpuSolver(const Model& model, bool symmetric, MPI_Comm comm = MPI_COMM_WORLD)
      : GpuSolver(comm, model.matrix(), model.lattice, symmetric) {}

  Values operator()(const Values& r, bool transposed = false) {
    return matrix.precondition(*cycle, r, transposed);
  }

  SharedMatrix matrix;
  std::unique_ptr<Multigrid> cycle;
};

Values centred_noise(GlobalIndex size, unsigned seed = 1) {
  Values values = noise(size, seed);
  const double mean = dot(values, Values(size, 1)) / static_cast<double>(size);
  for (double& value : values) value -= mean;
  return values;
}

int cycles(const Model& model, bool symmetric = true) {
  GpuSolver solver(model, symmetric);
  return solver.matrix.cycles_to_solve(*solver.cycle, centred_noise(model.lattice.size()),
                                       symmetric, 100);
}

/// One rank is enough for counts, since the cycle gives one answer on any number.
class GpuCycleCount : public testing::Test {
  void SetUp() override {
    if (size_of(MPI_COMM_WORLD) > 1) GTEST_SKIP();
  }
};

TEST_F(GpuCycleCount, IsSmallOnEveryShapeAndStencil) {
  for (const Point sides :
       {cube.sides, square.sides, Point{2, 1, 1}, {2, 2, 2}, {3000, 1, 1}, {2, 47, 41}}) {
    EXPECT_LE(cycles({{sides}}), 8) << testing::PrintToString(sides);
  }
  EXPECT_LE(cycles({.lattice = cube, .weight = Model::hexahedra}), 8);
  EXPECT_LE(cycles({.lattice = square, .weight = Model::triangles}), 8);
}

TEST_F(GpuCycleCount, IsSmallWithJumpsAndAnisotropy) {
  EXPECT_LE(cycles({.lattice = cube, .conductivity = rough(100)}), 11);
  for (int strong = 1; strong < 7; ++strong) {
    const auto weight = [&](const Point& point, const Step& step) {
      const int axis = step[0] != 0 ? 0 : step[1] != 0 ? 1 : 2;
      return Model::faces(point, step) * ((strong >> axis & 1) != 0 ? 300 : 1);
    };
    EXPECT_LE(cycles({.lattice = {{14, 12, 20}}, .weight = weight}), 8) << strong;
  }
}

TEST_F(GpuCycleCount, IsSmallOnSingularAndPeriodicSystems) {
  for (const Lattice& lattice :
       {square, {{20, 16, 24}, {true, true, true}}, {{17, 15, 25}, {true, true, true}}}) {
    EXPECT_LE(cycles({.lattice = lattice, .conductivity = rough(3), .closed_walls = true}), 9);
  }
}

TEST_F(GpuCycleCount, IsSmallWithDirichletRowsAndAFlow) {
  for (const Role kind : {Role::fixed, Role::penalty}) {
    const auto role = [&](const Point& point) { return point[0] % 69 == 0 ? kind : Role::free; };
    EXPECT_LE(cycles({.lattice = square, .role = role, .factor = kind == Role::fixed ? -3.0 : 1}),
              12);
  }
  const Lattice& lattice = square;
  for (const double peclet : {2.0, 100.0}) {
    const auto wind = [&](const Point& point, int axis) {
      const double x = M_PI * point[0] / (lattice.sides[0] - 1),
                   y = M_PI * point[1] / (lattice.sides[1] - 1);
      return peclet * std::array{std::sin(x) * std::cos(y), -std::cos(x) * std::sin(y), 0.2}[axis];
    };
    EXPECT_LE(cycles({.lattice = lattice, .wind = wind}, false), peclet < 10 ? 14 : 70) << peclet;
  }
}

Model awkward(const Lattice& lattice, bool flows) {
  return {
      .lattice = lattice,
      .weight = Model::all_neighbours,
      .conductivity = rough(10),
      .wind = [=](const Point& point, int axis) { return flows ? 1.0 + axis - point[1] % 3 : 0; },
      .role = [](const Point& point) { return point[0] == 3 ? Role::cleared : Role::free; }};
}

void expect_near(const Values& found, const Values& expected, double tolerance) {
  Values gap = found;
  for (std::size_t i = 0; i < gap.size(); ++i) gap[i] -= expected[i];
  EXPECT_LE(std::sqrt(dot(gap, gap) / dot(expected, expected)), tolerance);
}

TEST(GpuCycle, IsSymmetricOrHasItsAdjoint) {
  for (const bool flows : {false, true}) {
    GpuSolver solver(awkward({{17, 14, 27}, {true, true, false}}, flows), !flows);
    const Values u = centred_noise(solver.matrix.size(), 1);
    const Values v = centred_noise(solver.matrix.size(), 2);
    const double size = dot(u, solver(u));
    EXPECT_GT(size, 0);
    EXPECT_NEAR(dot(v, solver(u)), dot(u, solver(v, flows)), 1e-6 * size);
  }
}

TEST(GpuCycle, GivesOneAnswerOnAnyNumberOfRanks) {
  for (const Lattice& lattice :
       {cube, square, {{16, 17, 38}, {false, true, true}}, {{40, 36, 21}, {true, false, true}}}) {
    const Model model = awkward(lattice, lattice.periodic[1]);
    const Values r = noise(lattice.size());
    const bool symmetric = !lattice.periodic[1];
    expect_near(GpuSolver(model, symmetric)(r), GpuSolver(model, symmetric, MPI_COMM_SELF)(r),
                1e-6);
  }
}

TEST(GpuCycle, FollowsABoxNumberingAnEmptyRankAndScaledRows) {
  const Model model{.lattice = cube, .conductivity = rough(10)};
  const Values r = noise(cube.size());
  const Values plain = GpuSolver(model, false)(r);

  const std::vector<GlobalIndex> points = box_numbering(cube, {11, 10, 13});
  Csr csr = model.matrix(points);
  const Values exponents = noise(csr.rows, 2);
  Values given(csr.rows), scaled(csr.rows), expected(csr.rows), unscaled(csr.rows);
  for (Index row = 0; row < csr.rows; ++row) {
    const double factor = std::pow(1e3, exponents[row]);
    for (Index k = csr.row_starts[row]; k < csr.row_starts[row + 1]; ++k) csr.values[k] *= factor;
    scaled[row] = factor * (given[row] = r[points[row]]);
    unscaled[row] = (expected[row] = plain[points[row]]) / factor;
  }
  std::vector<double> starts(size_of(MPI_COMM_WORLD), 0.37);
  starts.front() = 0;
  GpuSolver solver(MPI_COMM_WORLD, csr, cube, false, starts, points);
  expect_near(solver(scaled), expected, 1e-4);
  expect_near(solver(given, true), unscaled, 1e-4);
}

/// The two share the levels, but neither the transfers' nor the sweeps' code.
void expect_the_gpus_cycle(const char* device, GpuSolver& gpu, const Lattice& lattice,
                           bool symmetric, std::span<const GlobalIndex> points = {}) {
  const RowsView& view = gpu.matrix.view();
  const auto cycle = multigrid_on_tensor_device(
      {.device = &find_device(device)},
      {MPI_COMM_WORLD,
       view,
       lattice,
       {.symmetric = symmetric},
       points.empty() ? points : points.subspan(view.rows.first, view.rows.size())});
  Values r = noise(lattice.size());
  for (double& value : r) value *= 1e-90;
  for (const bool transposed : {false, true}) {
    expect_near(gpu.matrix.precondition(*cycle, r, transposed), gpu(r, transposed), 1e-4);
  }
}

TEST(TensorCycle, IsTheGpusInFloat32) {
  for (const Lattice& lattice : {Lattice{{19, 22, 1}}, {{6, 7, 10}, {true, true, true}}}) {
    const bool flows = lattice.periodic[0];
    GpuSolver gpu(awkward(lattice, flows), !flows);
    expect_the_gpus_cycle(flows ? "mlu270" : "ascend910", gpu, lattice, !flows);
  }
}

TEST(TensorCycle, FollowsABoxNumberingAnEmptyRankAndScaledRows) {
  const Lattice lattice{{7, 6, 9}};
  const std::vector<GlobalIndex> points = box_numbering(lattice, {4, 3, 5});
  Csr csr = Model{.lattice = lattice, .conductivity = rough(10)}.matrix(points);
  for (Index row = 0; row < csr.rows; ++row) {
    for (Index k = csr.row_starts[row]; k < csr.row_starts[row + 1]; ++k)
      csr.values[k] *= 1e40 * (1 + row % 7);
  }
  std::vector<double> starts(size_of(MPI_COMM_WORLD), 0.37);
  starts.front() = 0;
  GpuSolver gpu(MPI_COMM_WORLD, csr, lattice, false, starts, points);
  expect_the_gpus_cycle("mlu270", gpu, lattice, false, points);
}

}  // namespace
}  // namespace diasolve::checks

#include <gtest/gtest.h>

#include <cmath>
#include <map>

#include "devices/host/simd.hpp"
#include "support/agreement.hpp"
#include "tests/solver/multigrid/models.hpp"
#include "tests/solver/multigrid/shared_matrix.hpp"

namespace diasolve::checks {
namespace {

const MultigridSettings for_cg{.symmetric = true};
const Lattice cube{{21, 18, 26}};
const Lattice square{{70, 93, 1}};

struct Solver {
  SharedMatrix matrix;
  std::unique_ptr<Multigrid> multigrid;

  Solver(const Model& model, const MultigridSettings& settings)
      : matrix(MPI_COMM_WORLD, model.matrix()),
        multigrid(multigrid_on_host({MPI_COMM_WORLD, matrix.view(), model.lattice, settings})) {}

  Values operator()(const Values& r, bool transposed = false) {
    return matrix.precondition(*multigrid, r, transposed);
  }
};

/// With noise for b, which has no mean in each of the `parts` of a singular system.
int cycles(const Model& model, const MultigridSettings& settings = for_cg,
           const std::function<int(const Point&)>& parts = {}) {
  Solver solver(model, settings);
  Values b = noise(solver.matrix.size());
  std::map<int, std::pair<double, int>> sums;
  for (Index row = 0; parts && row < std::ssize(b); ++row) {
    auto& [sum, count] = sums[parts(model.point_of(row))];
    sum += b[row];
    ++count;
  }
  for (Index row = 0; parts && row < std::ssize(b); ++row) {
    const auto [sum, count] = sums[parts(model.point_of(row))];
    b[row] -= sum / count;
  }
  return solver.matrix.cycles_to_solve(*solver.multigrid, b, settings.symmetric, 60);
}

int one_part(const Point& /*point*/) { return 0; }

std::function<Role(const Point&)> walls_of(const Lattice& lattice, Role role) {
  return [=](const Point& point) {
    for (int axis = 0; axis < 3; ++axis) {
      const GlobalIndex last = lattice.sides[axis] - 1;
      if (last > 0 && (point[axis] == 0 || point[axis] == last)) return role;
    }
    return Role::free;
  };
}

std::function<double(const Point&, int)> vortex(const Lattice& lattice, double peclet) {
  return [=](const Point& point, int axis) {
    const double x = M_PI * point[0] / (lattice.sides[0] - 1);
    const double y = M_PI * point[1] / (lattice.sides[1] - 1);
    return peclet * std::array{std::sin(x) * std::cos(y), -std::cos(x) * std::sin(y), 0.2}[axis];
  };
}

double relative_distance(const Values& a, const Values& b) {
  Values difference = a;
  for (std::size_t i = 0; i < a.size(); ++i) difference[i] -= b[i];
  return std::sqrt(dot(difference, difference) / dot(a, a));
}

TEST(Multigrid, SolvesEveryShapeInFewCycles) {
  for (const Point sides : {cube.sides,
                            square.sides,
                            Point{2, 1, 1},
                            {2, 2, 2},
                            {3, 3, 1},
                            {20'000, 1, 1},
                            {1, 50, 1},
                            {40, 1, 30},
                            {2, 47, 41},
                            {47, 3, 41},
                            {47, 41, 2},
                            {3, 2, 500},
                            {16, 16, 33}}) {
    EXPECT_LE(cycles({{sides}}), 9) << testing::PrintToString(sides);
  }
}

TEST(Multigrid, SolvesEveryStencilInFewCycles) {
  EXPECT_LE(cycles({.lattice = cube, .weight = Model::all_neighbours}), 9);
  EXPECT_LE(cycles({.lattice = cube, .weight = Model::hexahedra}), 9);
  EXPECT_LE(cycles({.lattice = cube, .stores_zeros = true}), 9);
  EXPECT_LE(cycles({.lattice = square, .weight = Model::all_neighbours}), 9);
  EXPECT_LE(cycles({.lattice = square, .weight = Model::triangles}), 9);
}

TEST(Multigrid, FollowsJumpsInTheCoefficients) {
  const auto inclusion = [](const Point& point) {
    return std::hypot(point[0] - 9, point[1] - 8, point[2] / 2 - 3) < 6 ? 1e5 : 1;
  };
  for (const Lattice& lattice : {cube, square}) {
    EXPECT_LE(cycles({.lattice = lattice, .conductivity = inclusion}), 12);
    EXPECT_LE(cycles({.lattice = lattice, .conductivity = rough(100)}), 14);
  }
}

TEST(Multigrid, SolvesAnisotropicSystems) {
  for (int strong = 1; strong < 7; ++strong) {
    const auto weight = [&](const Point& point, const Step& step) {
      const int axis = step[0] != 0 ? 0 : step[1] != 0 ? 1 : 2;
      return Model::faces(point, step) * ((strong >> axis & 1) != 0 ? 300 : 1);
    };
    const Lattice lattice{{14, 12, 20}, {strong % 2 == 0, strong > 3, false}};
    EXPECT_LE(cycles({.lattice = lattice, .weight = weight, .conductivity = rough(10)}), 14)
        << "strong axes " << strong;
    if (strong < 3) {
      EXPECT_LE(cycles({.lattice = square, .weight = weight, .conductivity = rough(10)}), 14);
    }
  }
}

TEST(Multigrid, SolvesGridsStretchedTowardsTwoWalls) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto weight = [&](const Point& point, const Step& step) {
      const double place = (point[axis] + 0.5 + 0.5 * step[axis]) / cube.sides[axis];
      const double width = 2 / std::pow(std::cosh(5.3 * (place - 0.5)), 2);
      return Model::faces(point, step) * (step[axis] != 0 ? 1 / width : width);
    };
    EXPECT_LE(cycles({.lattice = cube, .weight = weight}), 14) << "axis " << axis;
  }
}

TEST(Multigrid, SolvesSingularAndPeriodicSystems) {
  for (const Lattice& lattice : {cube,
                                 square,
                                 {{300, 1, 1}, {true, false, false}},
                                 {{20, 16, 24}, {true, true, true}},
                                 {{17, 15, 25}, {true, true, true}},
                                 {{64, 65, 1}, {true, true, false}}}) {
    const Model model{.lattice = lattice, .conductivity = rough(3), .closed_walls = true};
    EXPECT_LE(cycles(model, for_cg, one_part), 12) << testing::PrintToString(lattice.sides);
  }
}

TEST(Multigrid, SolvesDisconnectedSingularParts) {
  const auto part = [](const Point& point) {
    return point[0] == 9 || point[1] == 12 ? -1 : (point[0] > 9) + 2 * (point[1] > 12);
  };
  const auto role = [&](const Point& point) {
    return part(point) < 0 ? Role::inactive : Role::free;
  };
  for (const Lattice& lattice : {cube, square}) {
    EXPECT_LE(cycles({.lattice = lattice, .role = role, .closed_walls = true}, for_cg, part), 12);
  }
}

TEST(Multigrid, SolvesWithEveryKindOfDirichletRowAndScale) {
  for (const Role role : {Role::fixed, Role::cleared, Role::penalty}) {
    EXPECT_LE(cycles({.lattice = cube, .role = walls_of(cube, role)}), 9);
    EXPECT_LE(cycles({.lattice = cube, .role = walls_of(cube, role)}, {}), 10);
  }
  for (const double factor : {-1.0, 1e-30, -1e30, 1e100}) {
    EXPECT_LE(
        cycles({.lattice = square, .role = walls_of(square, Role::cleared), .factor = factor}), 9);
  }
}

TEST(Multigrid, FindsALoneDirichletRow) {
  for (const Role lone : {Role::fixed, Role::penalty}) {
    const auto role = [&](const Point& point) {
      return point == Point{33, 41, 0} ? lone : Role::free;
    };
    EXPECT_LE(cycles({.lattice = square, .role = role, .closed_walls = true}), 12);
  }
}

TEST(Multigrid, FindsALoneDiagonalCoupling) {
  const auto weight = [](const Point& point, const Step& step) {
    const bool lone = (point == Point{33, 41, 0} && step == Step{1, 1, 0}) ||
                      (point == Point{34, 42, 0} && step == Step{-1, -1, 0});
    return lone ? 50 : Model::faces(point, step);
  };
  const Model model{.lattice = square, .weight = weight, .stores_zeros = true};
  EXPECT_TRUE(Solver(model, for_cg).multigrid->describe().starts_with("level 0: 70x93x1, 7-point"));
  EXPECT_LE(cycles(model), 12);
}

TEST(Multigrid, SolvesConvection) {
  for (const Lattice& lattice : {cube, square}) {
    for (const double peclet : {2.0, 100.0}) {
      EXPECT_LE(cycles({.lattice = lattice, .wind = vortex(lattice, peclet)}, {}), 24);
    }
  }
}

TEST(Multigrid, UndoesAScalingOfTheRows) {
  const Lattice lattice{cube.sides, {true, false, false}};
  const Model model{
      .lattice = lattice, .conductivity = rough(10), .role = walls_of({{1, 18, 26}}, Role::fixed)};
  Csr csr = model.matrix();
  const Values r = noise(csr.rows);
  const Values exponents = noise(csr.rows, 2);
  Values scaled_r = r;
  Values factors(csr.rows);
  for (Index row = 0; row < csr.rows; ++row) {
    factors[row] = std::pow(1e4, exponents[row] + 1.0 * row / csr.rows);
    scaled_r[row] *= factors[row];
    for (Index k = csr.row_starts[row]; k < csr.row_starts[row + 1]; ++k)
      csr.values[k] *= factors[row];
  }
  const Values expected = Solver(model, for_cg)(r);
  const SharedMatrix matrix(MPI_COMM_WORLD, csr);
  const auto multigrid = multigrid_on_host({MPI_COMM_WORLD, matrix.view(), lattice, {}});
  EXPECT_LT(relative_distance(expected, matrix.precondition(*multigrid, scaled_r)), 1e-4);
  Values transposed = matrix.precondition(*multigrid, r, true);
  for (Index row = 0; row < csr.rows; ++row) transposed[row] *= factors[row];
  EXPECT_LT(relative_distance(expected, transposed), 1e-4);
}

TEST(Multigrid, IsSymmetricDefiniteAndKeepsDirichletRowsAtZero) {
  const auto role = [](const Point& point) { return point[1] < 2 ? Role::fixed : Role::free; };
  const Model model{.lattice = {{17, 14, 27}, {true, false, true}},
                    .weight = Model::all_neighbours,
                    .conductivity = rough(100),
                    .role = role};
  Solver solver(model, for_cg);
  Values u = noise(solver.matrix.size(), 1);
  Values v = noise(solver.matrix.size(), 2);
  const auto is_fixed = [&](Index row) { return role(model.point_of(row)) == Role::fixed; };
  for (Index row = 0; row < std::ssize(u); ++row) {
    for (Values* values : {&u, &v}) (*values)[row] = is_fixed(row) ? 0 : (*values)[row] - 0.5;
  }
  const Values z = solver(u);
  EXPECT_GT(dot(u, z), 0);
  EXPECT_NEAR(dot(v, z), dot(u, solver(v)), 1e-6 * dot(u, z));
  for (Index row = 0; row < std::ssize(z); ++row) ASSERT_EQ(z[row] == 0, is_fixed(row));
}

TEST(Multigrid, TransposeIsTheAdjoint) {
  const Lattice lattice{{17, 14, 27}, {true, true, false}};
  for (const auto weight : {Model::faces, Model::all_neighbours}) {
    Solver solver({.lattice = lattice, .weight = weight, .wind = vortex(lattice, 5)}, {});
    Values u = noise(solver.matrix.size(), 1);
    Values v = noise(solver.matrix.size(), 2);
    for (double& value : u) value -= 0.5;
    for (double& value : v) value -= 0.5;
    const double size = dot(u, solver(u));
    EXPECT_NEAR(dot(v, solver(u)), dot(u, solver(v, true)), 1e-5 * size);
    EXPECT_GT(relative_distance(solver(v), solver(v, true)), 0.01);
  }
}

TEST(Multigrid, GivesTheSameBitsAtAnyScaleAndAfterAnyCalls) {
  Solver solver({.lattice = {cube.sides, {true, false, false}}}, for_cg);
  const Values r = noise(solver.matrix.size());
  const Values z = solver(r);
  for (const int exponent : {-400, -70, 200}) {
    Values scaled = r;
    for (double& value : scaled) value = std::ldexp(value, exponent);
    scaled = solver(scaled);
    for (double& value : scaled) value = std::ldexp(value, -exponent);
    EXPECT_TRUE(scaled == z) << exponent;
  }
  Values broken = r;
  broken[100] = std::nan("");
  EXPECT_TRUE(std::isnan(solver(broken).back()));
  EXPECT_TRUE(solver(Values(r.size())) == Values(r.size()));
  EXPECT_TRUE(solver(r) == z);
}

TEST(Multigrid, AgreesAcrossInstructionSets) {
  const Model model{.lattice = {{37, 10, 19}, {true, false, false}}, .conductivity = rough(10)};
  const Values r = noise(model.lattice.size());
  for (const bool symmetric : {true, false}) {
    const Values expected = Solver(model, {.symmetric = symmetric})(r);
    for (const host::InstructionSet& set : host::instruction_sets()) {
      Solver solver(model, {.instruction_set = std::string(set.name), .symmetric = symmetric});
      EXPECT_LT(relative_distance(expected, solver(r)), 1e-5) << set.name;
    }
  }
  EXPECT_THROW(Solver(model, {.instruction_set = "mmx"}), InputError);
}

TEST(Multigrid, ThreadsKeepTheCountAndRepeatTheirBits) {
  const Model model{.lattice = {{16, 15, 60}, {false, true, true}}, .conductivity = rough(3)};
  const MultigridSettings settings{.threads = 3, .symmetric = true};
  EXPECT_LE(cycles(model, settings), 10);
  const Values r = noise(model.lattice.size());
  EXPECT_TRUE(Solver(model, settings)(r) == Solver(model, settings)(r));
}

TEST(Multigrid, GivesTheSameAnswerInABoxNumberingWithAnEmptyRank) {
  const Model model{.lattice = {cube.sides, {false, true, false}},
                    .conductivity = rough(10),
                    .role = walls_of({{21, 1, 1}}, Role::fixed)};
  const Values r = noise(cube.size());
  const Values expected = Solver(model, for_cg)(r);

  const std::vector<GlobalIndex> points = box_numbering(cube, {11, 10, 13});
  std::vector<double> starts(size_of(MPI_COMM_WORLD), 0.37);
  starts.front() = 0;
  const SharedMatrix matrix(MPI_COMM_WORLD, model.matrix(points), starts);
  const Share rows = matrix.view().rows;
  const auto multigrid = multigrid_on_host({MPI_COMM_WORLD, matrix.view(), model.lattice, for_cg,
                                            std::span(points).subspan(rows.first, rows.size())});
  const auto renumbered = [&](const Values& values) {
    Values result;
    for (const GlobalIndex point : points) result.push_back(values[point]);
    return result;
  };
  EXPECT_LT(relative_distance(renumbered(expected), matrix.precondition(*multigrid, renumbered(r))),
            1e-6);
}

TEST(Multigrid, GathersCoarseLevelsOntoOneRank) {
  const std::string levels = Solver({cube}, {}).multigrid->describe();
  const std::string ranks = std::to_string(size_of(MPI_COMM_WORLD));
  EXPECT_TRUE(levels.starts_with("level 0: 21x18x26, 7-point stencil, on " + ranks)) << levels;
  EXPECT_TRUE(levels.ends_with("1x1x1, 1-point stencil, on 1 rank\n")) << levels;
}

TEST(Multigrid, RefusesAMatrixOffItsLattice) {
  const SharedMatrix matrix(MPI_COMM_WORLD, Model{cube}.matrix());
  EXPECT_THROW(multigrid_on_host({MPI_COMM_WORLD, matrix.view(), {{18, 21, 26}}, {}}), AgreedError);
}

}  // namespace
}  // namespace diasolve::checks

#include <numeric>
#include <random>

#include "solver/petsc/aij.hpp"
#include "solver/system/reordering.hpp"
#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

Whole scattered(GlobalIndex size, int seed) {
  std::mt19937 random(seed);
  Whole matrix;
  matrix.rows.resize(size);
  for (const double value : noise(4 * size, seed))
    matrix.rows[random() % size][random() % size] = value;
  return matrix;
}

TEST(System, MultipliesAsTheWholeMatrixDoesEveryWay) {
  for (const GlobalIndex size : {1, 2, 7, 60}) {
    const Whole matrix = scattered(size, 1);
    const Values x = noise(size, 2);
    const System system(MPI_COMM_WORLD, matrix.mine());
    Operators operators(system, device_named("host"));
    const Vector mine = operators.space().copy_of(share_of(x));
    Vector y = operators.space().zeros();
    for (SystemOperator* way :
         std::array<SystemOperator*, 2>{&operators.exact(), &operators.fast()}) {
      way->multiply(mine, y);
      EXPECT_LT(error(gathered(y), matrix.times(x)), 1e-15);
      way->multiply_transpose(mine, y);
      EXPECT_LT(error(gathered(y), matrix.transposed_times(x)), 1e-15);
    }
    check(MatMult(aij(system), as_vec(MPI_COMM_WORLD, system.rows(), mine.on_host()),
                  as_vec(MPI_COMM_WORLD, system.rows(), y.on_host())));
    EXPECT_LT(error(gathered(y), matrix.times(x)), 1e-15);
  }
}

TEST(System, CreditsADeviceWithWhatItMultipliesAndNoMore) {
  for (const Whole& matrix : {scattered(300, 3), diffusion({{300, 1, 1}})}) {
    const System system(MPI_COMM_WORLD, matrix.mine());
    Operators operators(system, device_named("zcu102"));
    const Values x = noise(300, 4);
    Vector y = operators.space().zeros();
    operators.fast().multiply(operators.space().copy_of(share_of(x)), y);
    EXPECT_LT(error(gathered(y), matrix.times(x)), 1e-6);
    // A chain leaves one entry to the host at each cut, and a scattered matrix far too many to.
    const RowsView& view = system.view();
    EXPECT_EQ(operators.totals().device_flops,
              2.0 * (view.foreign.nonzeros() > 2 ? view.nonzeros() : view.own.nonzeros()));
    EXPECT_EQ(operators.totals().host_vector_operations, 1);
  }
}

TEST(Traits, TellSymmetryFixedRowsAndSigns) {
  const auto traits_of = [](const std::vector<Values>& rows) {
    return System(MPI_COMM_WORLD, dense(rows).mine()).traits();
  };
  const Traits plain = traits_of({{2, -1, 0}, {-1, 4, -1}, {0, -1, 2}});
  EXPECT_TRUE(plain.symmetric && plain.suits_cg() && !plain.may_float);
  EXPECT_EQ(plain.dominance, 0.5);
  EXPECT_EQ(plain.opposing_share, 1);
  const Traits fixed = traits_of({{1, 0, 0}, {1, -2, 1}, {0, 1, -2}});
  EXPECT_TRUE(!fixed.symmetric && fixed.suits_cg() && !fixed.fixed_rows_alike);
  EXPECT_EQ(fixed.diagonal_sign, -1);
  EXPECT_FALSE(traits_of({{2, -1, 0}, {-1, 2, -1}, {0, -1.001, 2}}).suits_cg());
  EXPECT_FALSE(traits_of({{2, 1}, {1, -2}}).suits_cg());
  EXPECT_TRUE(traits_of({{2, 1}, {1, 0}}).zero_on_diagonal);
}

TEST(Parts, JoinAcrossRanksAndInterleave) {
  // Rows 0, 4, 8, ... make one part, rows 1, 5, 9, ... the next, and so on.
  Whole matrix;
  matrix.rows.resize(22);
  for (GlobalIndex row = 4; row < 22; ++row) matrix.rows[row][row - 4] = 1;
  const System system(MPI_COMM_WORLD, matrix.mine());
  const Parts parts(system);
  EXPECT_EQ(parts.count(), 4);
  const Values sums =
      parts.sums([&](Index row) { return static_cast<double>(system.rows().first + row); });
  for (Index row = 0; row < system.rows().size(); ++row) {
    const GlobalIndex global = system.rows().first + row;
    EXPECT_EQ(sums[parts.of(row)], (Values{60, 66, 50, 55})[global % 4]);
    EXPECT_EQ(parts.is_first(row), global < 4);
  }
}

TEST(Reordering, MovesAMatrixAndItsVectorsAlike) {
  const Whole matrix = scattered(50, 5);
  const Values x = noise(50, 6);
  std::vector<Index> positions(50);
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::shuffle(positions, std::mt19937(7));
  const Reordering order(MPI_COMM_WORLD, positions, HeldRows(matrix.mine()).view(),
                         Partition::work);
  const System moved(MPI_COMM_WORLD, order.apply(matrix.mine()));
  Values y(moved.rows().size());
  moved.multiply(order.apply({share_of(x)}, matrix.mine().rows.first)[0], y);
  order.to_user_order(y);
  EXPECT_LT(error(gathered(Vector(y)), matrix.times(x)), 1e-15);
}

}  // namespace
}  // namespace diasolve

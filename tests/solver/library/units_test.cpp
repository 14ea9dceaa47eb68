// Scaling rows, columns or b changes neither the answer nor the ending.

#include <cmath>
#include <numeric>

#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

Values powers(GlobalIndex count, double decades, int seed) {
  Values factors = noise(count, seed);
  for (double& factor : factors) factor = std::pow(10, decades * factor);
  return factors;
}

/// Solves R A C y = R b, and gives the error of C y.
double error_in_units(const Whole& matrix, const Values& x, Values b, const Values& rows,
                      const Values& columns, const SolveSettings& settings) {
  std::ranges::transform(b, rows, b.begin(), std::multiplies());
  Solved found = solved(matrix.scaled(rows, columns), b, settings);
  EXPECT_TRUE(found.converged) << found.advice;
  std::ranges::transform(found.x, columns, found.x.begin(), std::multiplies());
  return error(found.x, x);
}

const SolveSettings by_gmres{.solver = {.method = "gmres"}};

TEST(Units, OfRowsThatAlternateDoNotMatter) {
  const Whole matrix = diffusion({.sides = {40, 1, 1}, .leak = 0.5});
  const Values x = noise(40, 1);
  Values rows(40);
  for (int row = 0; row < 40; ++row) rows[row] = row % 2 == 0 ? 1e-16 : 1e16;
  for (const SolveSettings& settings : {SolveSettings(), by_gmres}) {
    EXPECT_LT(error_in_units(matrix, x, matrix.times(x), rows, Values(40, 1.0), settings), 1e-7);
  }
}

TEST(Units, DrawnAtRandomDoNotMatter) {
  int seed = 0;
  for (const Box& box : {Box{{40, 1, 1}, 0.5}, Box{{7, 8, 6}, 0.1}, Box{{14, 15, 1}, 0.1, 2}}) {
    const Whole matrix = diffusion(box);
    const GlobalIndex size = matrix.size();
    // A point source leaves most of the large rows with nothing in b to measure them by.
    Values point(size);
    point[size / 2] = 1;
    const Values of_point = solved(matrix, point, {.solver = {.tolerances = {.rtol = 1e-13}}}).x;
    ASSERT_LT(error(matrix.times(of_point), point), 1e-12);
    const Values rough = noise(size, ++seed);
    for (const double decades : {3.0, 8.0, 30.0}) {
      const Values ones(size, 1.0);
      const Values some = powers(size, decades, ++seed);
      const Values others = powers(size, decades, ++seed);
      const std::vector<std::array<Values, 2>> scalings{
          {some, ones}, {ones, some}, {some, some}, {some, others}};
      for (std::size_t i = 0; i < scalings.size(); ++i) {
        SCOPED_TRACE(testing::Message()
                     << size << " rows, " << decades << " decades, scaling " << i);
        const auto& [rows, columns] = scalings[i];
        EXPECT_LT(error_in_units(matrix, rough, matrix.times(rough), rows, columns, {}), 1e-6);
        EXPECT_LT(error_in_units(matrix, of_point, point, rows, columns, {}), 1e-6);
        EXPECT_LT(error_in_units(matrix, rough, matrix.times(rough), rows, columns, by_gmres),
                  1e-6);
      }
    }
  }
}

TEST(Units, OfTheWholeMatrixOrOfBDoNotMatter) {
  const Whole matrix = diffusion({.sides = {9, 10, 1}, .drift = 1});
  const Values x = noise(90, 1);
  for (const double size : {1e-200, 1e-20, 1e20, 1e200}) {
    for (const SolveSettings& settings : {SolveSettings(), by_gmres}) {
      EXPECT_LT(
          error_in_units(matrix, x, matrix.times(x), Values(90, size), Values(90, 1.0), settings),
          1e-6);
      EXPECT_LT(
          error_in_units(matrix, x, matrix.times(x), Values(90, 1.0), Values(90, size), settings),
          1e-6);
      EXPECT_LT(error_in_units(matrix, x, matrix.times(x), Values(90, size), Values(90, 1 / size),
                               settings),
                1e-6);
    }
  }
}

TEST(Units, OfBDoNotMatterWithANullSpace) {
  const Whole matrix = diffusion({.sides = {6, 7, 1}, .walls = false});
  Values x = noise(42, 1);
  const double mean = std::reduce(x.begin(), x.end()) / 42;
  for (double& value : x) value -= mean;
  for (const double size : {1e-200, 1e200}) {
    for (const NullSpace null_space : {NullSpace::automatic, NullSpace::constant}) {
      Values b = matrix.times(x);
      for (double& value : b) value *= size;
      Solved found = solved(matrix, b, {.null_space = null_space});
      EXPECT_TRUE(found.converged);
      for (double& value : found.x) value /= size;
      EXPECT_LT(error(found.x, x), 1e-6);
    }
  }
}

TEST(Advice, NamesAToleranceThatCanBeReached) {
  const Whole matrix = diffusion({.sides = {30, 1, 1}, .leak = 3e-10, .walls = false});
  const Values b = noise(30, 1);
  for (const double decades : {0.0, 3.0}) {
    const Values units = powers(30, decades, 2);
    const Solved first = solved(matrix.scaled(units, units), b);
    ASSERT_EQ(first.reason, "tolerance_out_of_reach");
    ASSERT_NE(first.advice.find("-ksp_rtol "), std::string::npos) << first.advice;
    const double advised = std::stod(first.advice.substr(first.advice.find("-ksp_rtol ") + 10));
    EXPECT_GT(advised, 1e-8);
    EXPECT_TRUE(
        solved(matrix.scaled(units, units), b, {.solver = {.tolerances = {.rtol = advised}}})
            .converged);
  }
}

}  // namespace
}  // namespace diasolve

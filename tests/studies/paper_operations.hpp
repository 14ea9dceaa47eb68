#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "devices/tensor/language/task.hpp"

// The operations of Feng et al., "Extending SYCL's Programming Paradigm with Tensor-based SIMD
// Abstractions", that no sparse multiply needs. They are built on the tensor language.

namespace diasolve::tensor {

template <class Formula>
constexpr Function unary(Formula) {
  return {"element-wise", 1,
          [](auto target, auto a, auto) { std::ranges::transform(a, target.begin(), Formula{}); }};
}

template <class Formula>
constexpr Function binary(Formula) {
  return {"element-wise", 2, [](auto target, auto a, auto b) {
            std::ranges::transform(a, b, target.begin(), Formula{});
          }};
}

/// Comparisons and logic give 1 or 0, and take any nonzero as true.
namespace functions {
constexpr Function exp = unary([](float x) { return std::exp(x); });
constexpr Function log = unary([](float x) { return std::log(x); });
constexpr Function sqrt = unary([](float x) { return std::sqrt(x); });
constexpr Function rsqrt = unary([](float x) { return 1 / std::sqrt(x); });
constexpr Function reciprocal = unary([](float x) { return 1 / x; });
constexpr Function relu = unary([](float x) { return x < 0 ? 0 : x; });
constexpr Function abs = unary([](float x) { return std::abs(x); });
constexpr Function logical_not = unary(std::logical_not<>());
constexpr Function leaky_relu = binary([](float x, float y) { return x < 0 ? x * y : x; });
constexpr Function subtract = binary(std::minus<>());
constexpr Function divide = binary(std::divides<>());
constexpr Function max = binary([](float x, float y) { return std::max(x, y); });
constexpr Function min = binary([](float x, float y) { return std::min(x, y); });
constexpr Function logical_and = binary(std::logical_and<>());
constexpr Function logical_or = binary(std::logical_or<>());
constexpr Function equal = binary(std::equal_to<>());
constexpr Function not_equal = binary(std::not_equal_to<>());
constexpr Function less = binary(std::less<>());
constexpr Function greater = binary(std::greater<>());
constexpr Function less_equal = binary(std::less_equal<>());
constexpr Function greater_equal = binary(std::greater_equal<>());
}  // namespace functions

/// An IEEE binary16 number.
enum class Half : std::uint16_t {};

/// To the nearest, ties to even.
Half to_half(float value);
float to_float(Half half);

Tensor select(Task& task, const Tensor& mask, const Tensor& if_true, const Tensor& if_false);
/// Folds the slices along `axis` into a new tensor without that axis.
Tensor reduce(Task& task, const Function& function, const Tensor& source, int axis);
/// From float32 to float16, or back.
Tensor convert(Task& task, const Tensor& source);

// On the scalar unit.
Scalar get(Task& task, const Tensor& element);
Scalar compute(Task& task, const Function& function, Scalar a, Scalar b = {});

inline constexpr Index fractal_side = 16;

/// A fractal layout stores a matrix as 16x16 tiles. The first letter orders the tiles and the
/// second the entries of a tile: z is row-major, n is column-major.
enum class Arrangement { row_major, zz, zn, nz };

/// A matrix as (tile row, row in tile, tile column, column in tile). A copy between two such
/// views changes the layout.
Tensor tiles_of(const Tensor& matrix, Arrangement layout);

/// sum = left * right, or sum += left * right, on the matrix unit. Takes float16 in the layouts Zz
/// and Zn, and gives float32 in Nz.
void matrix_multiply(Task& task, const Tensor& sum, const Tensor& left, const Tensor& right,
                     bool accumulate);

}  // namespace diasolve::tensor

#include "tests/studies/paper_operations.hpp"

#include <bit>
#include <cstring>

namespace diasolve::tensor {
namespace {

using Words = Function::Words;

constexpr std::uint32_t half_sign = 0x8000;
constexpr std::uint32_t half_infinity = 0x7c00;
constexpr int dropped_bits = 13;  // of the fraction: 23 - 10
constexpr Index tile_size = fractal_side * fractal_side;

/// Each word holds two halves.
std::vector<float> widened(Words words) {
  std::vector<Half> halves(2 * words.size());
  std::memcpy(halves.data(), words.data(), words.size_bytes());
  std::vector<float> values(halves.size());
  std::ranges::transform(halves, values.begin(), to_float);
  return values;
}

void widen(std::span<float> target, Words a, Words) {
  std::copy_n(widened(a).begin(), target.size(), target.begin());
}

void narrow(std::span<float> target, Words a, Words) {
  std::vector<Half> halves(a.size());
  std::ranges::transform(a, halves.begin(), to_half);
  std::memcpy(target.data(), halves.data(), std::span(halves).size_bytes());
}

/// The right tile is column-major, and the others are row-major.
void multiply_tile(float* sum, const float* left, const float* right) {
  for (Index k = 0; k < fractal_side; ++k) {
    std::array<float, fractal_side> right_row{};
    for (Index j = 0; j < fractal_side; ++j) right_row[j] = right[j * fractal_side + k];
    for (Index i = 0; i < fractal_side; ++i) {
      const float factor = left[i * fractal_side + k];
      for (Index j = 0; j < fractal_side; ++j) sum[i * fractal_side + j] += factor * right_row[j];
    }
  }
}

void accumulate_product(std::span<float> sum, Words a, Words b) {
  const std::vector<float> left = widened(a);
  const std::vector<float> right = widened(b);
  // The three sizes are down * deep, deep * across and down * across tiles.
  const auto deep = std::lround(std::sqrt(left.size() * right.size() / sum.size() / tile_size));
  const auto down = std::ssize(left) / tile_size / deep;
  const auto across = std::ssize(right) / tile_size / deep;
  for (Index j = 0; j < across; ++j) {
    for (Index i = 0; i < down; ++i) {
      for (Index k = 0; k < deep; ++k) {
        multiply_tile(&sum[(j * down + i) * tile_size], &left[(i * deep + k) * tile_size],
                      &right[(k * across + j) * tile_size]);
      }
    }
  }
}

void set_product(std::span<float> sum, Words a, Words b) {
  std::ranges::fill(sum, 0.F);
  accumulate_product(sum, a, b);
}

}  // namespace

Half to_half(float value) {
  const std::uint32_t sign = std::signbit(value) ? half_sign : 0;
  const float size = std::abs(value);
  if (std::isnan(value)) return static_cast<Half>(sign | half_infinity | 0x200);
  if (size >= 65520) return static_cast<Half>(sign | half_infinity);
  if (size < 0x1p-14F) {
    return static_cast<Half>(sign | static_cast<std::uint32_t>(std::nearbyint(size * 0x1p24F)));
  }
  const std::uint32_t bits = std::bit_cast<std::uint32_t>(size * 0x1p-112F);  // bias 127 to 15
  const std::uint32_t to_even = (1U << (dropped_bits - 1)) - 1 + ((bits >> dropped_bits) & 1);
  return static_cast<Half>(sign | (bits + to_even) >> dropped_bits);
}

float to_float(Half half) {
  const auto bits = static_cast<std::uint32_t>(half);
  const std::uint32_t moved = (bits & half_sign) << 16 | (bits & ~half_sign) << dropped_bits;
  if ((bits & half_infinity) == half_infinity) return std::bit_cast<float>(moved | 0x7f800000);
  return std::bit_cast<float>(moved) * 0x1p112F;
}

Tensor select(Task& task, const Tensor& mask, const Tensor& if_true, const Tensor& if_false) {
  static constexpr Function where = binary([](float m, float x) { return m != 0 ? x : 0; });
  static constexpr Function unless = binary([](float m, float x) { return m == 0 ? x : 0; });
  return task.make(Function::add, task.make(where, mask, if_true),
                   task.make(unless, mask, if_false));
}

Tensor reduce(Task& task, const Function& function, const Tensor& source, int axis) {
  const Tensor result = task.make(Function::identity, source.at(0, axis));
  for (Index position = 1; position < source.shape[axis]; ++position) {
    task.apply(function, result, result, source.at(position, axis));
  }
  return result;
}

Tensor convert(Task& task, const Tensor& source) {
  static constexpr Function narrowing{"convert", 1, narrow};
  static constexpr Function widening{"convert", 1, widen};
  const bool narrows = source.type == Type::float32;
  const Tensor result = task.allocate(narrows ? Type::float16 : Type::float32, source.shape);
  task.record({Opcode::elementwise, narrows ? &narrowing : &widening, result, {source}});
  return result;
}

Scalar get(Task& task, const Tensor& element) {
  return task.record({.opcode = Opcode::scalar, .sources = {element}});
}

Scalar compute(Task& task, const Function& function, Scalar a, Scalar b) {
  return task.record({.opcode = Opcode::scalar, .function = &function, .scalars = {a, b}});
}

Tensor tiles_of(const Tensor& matrix, Arrangement layout) {
  const Index rows = matrix.shape[0];
  const Index columns = matrix.shape[1];
  if (rows % fractal_side != 0 || columns % fractal_side != 0) {
    throw ProgramError("a fractal layout takes a matrix of whole 16x16 tiles");
  }
  const std::array<Extents, 4> strides{{{columns * fractal_side, columns, fractal_side, 1},
                                        {columns * fractal_side, fractal_side, tile_size, 1},
                                        {columns * fractal_side, 1, tile_size, fractal_side},
                                        {tile_size, fractal_side, rows * fractal_side, 1}}};
  return matrix.strided_slice(
      {rows / fractal_side, fractal_side, columns / fractal_side, fractal_side},
      strides[static_cast<int>(layout)], 0);
}

void matrix_multiply(Task& task, const Tensor& sum, const Tensor& left, const Tensor& right,
                     bool accumulate) {
  static constexpr Function adding{"matrix multiply", 2, accumulate_product};
  static constexpr Function setting{"matrix multiply", 2, set_product};
  task.record({.opcode = accumulate ? Opcode::matrix_accumulate : Opcode::matrix_multiply,
               .function = accumulate ? &adding : &setting,
               .target = sum,
               .sources = {left, right},
               .depth = left.shape[1]});
}

}  // namespace diasolve::tensor

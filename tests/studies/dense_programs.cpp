#include "tests/studies/dense_programs.hpp"

#include <algorithm>

#include "devices/tensor/passes/passes.hpp"

namespace diasolve::tensor {
namespace {

/// A row-major matrix in float16 and a fractal layout, as the host prepares it for the cube.
std::vector<Half> to_fractal(std::span<const float> matrix, const Extents& shape,
                             Arrangement layout) {
  if (shape.product() != std::ssize(matrix)) throw ProgramError("a shape does not fit its array");
  const Extents strides =
      tiles_of(Tensor::dense(Space::global, Type::float16, 0, shape), layout).strides;
  std::vector<Half> tiled(matrix.size());
  for (Index i = 0; i < shape[0]; ++i) {
    for (Index j = 0; j < shape[1]; ++j) {
      tiled[i / fractal_side * strides[0] + i % fractal_side * strides[1] +
            j / fractal_side * strides[2] + j % fractal_side * strides[3]] =
          to_half(matrix[i * shape[1] + j]);
    }
  }
  return tiled;
}

Task gemm_task(const GemmShape& shape, const Tensor& left, const Tensor& right,
               const Tensor& product) {
  Task task;
  const Extents side{shape.tile, shape.tile};
  const Tensor a = task.allocate(Type::float16, side, Buffering::twofold, Space::left);
  const Tensor b = task.allocate(Type::float16, side, Buffering::twofold, Space::right);
  const Tensor sum = task.allocate(Type::float32, side, Buffering::twofold, Space::accumulator);
  const auto block = [tiles = shape.tile / fractal_side](const Tensor& matrix, Arrangement layout,
                                                         Index row, Index column) {
    return tiles_of(matrix, layout)
        .slice({tiles, fractal_side, tiles, fractal_side},
               {row / fractal_side, 0, column / fractal_side, 0});
  };
  using enum Arrangement;
  for (Index n = 0; n < shape.columns; n += shape.tile) {
    for (Index m = 0; m < shape.rows; m += shape.tile) {
      for (Index k = 0; k < shape.depth; k += shape.tile) {
        task.copy(tiles_of(a, zz), block(left, zz, m, k));
        task.copy(tiles_of(b, zn), block(right, zn, k, n));
        matrix_multiply(task, sum, a, b, k > 0);
      }
      task.copy(block(product, row_major, m, n), tiles_of(sum, nz));
    }
  }
  return task;
}

/// Substitution on columns [first, first + width) of the identity:
/// X[i] = (I[i] - sum of A[i][j] X[j] over the rows j already done) / A[i][i].
Task inverse_task(Triangle triangle, const Tensor& matrix, const Tensor& inverse, Index first,
                  Index width) {
  Task task;
  const Index n = matrix.shape[0];
  const Tensor tile = task.allocate(Type::float32, {n, width});
  const Tensor row = task.allocate(Type::float32, {n}, Buffering::twofold);
  const Tensor scaled = task.allocate(Type::float32, {width});
  task.fill(tile, {0});
  for (Index j = 0; j < width; ++j) task.set(tile.at(first + j).at(j), {1});
  // The rows on the far side of the diagonal stay zero.
  const Index step = triangle == Triangle::lower ? 1 : -1;
  const Index start = triangle == Triangle::lower ? first : first + width - 1;
  for (Index i = start; i >= 0 && i < n; i += step) {
    task.copy(row, matrix.at(i));
    for (Index j = start; j != i; j += step) {
      const Scalar factor = compute(task, Function::multiply, get(task, row.at(j)), {-1});
      task.apply(Function::multiply, scaled, tile.at(j), factor);
      task.apply(Function::add, tile.at(i), tile.at(i), scaled);
    }
    task.apply(Function::multiply, tile.at(i), tile.at(i),
               compute(task, functions::reciprocal, get(task, row.at(i))));
  }
  task.copy(inverse.slice(tile.shape, {0, first}), tile);
  return task;
}

}  // namespace

SimulatedCost gemm(const Machine& machine, const GemmShape& shape, std::span<const float> left,
                   std::span<const float> right, std::span<float> product) {
  const Extents left_shape{shape.rows, shape.depth};
  const Extents right_shape{shape.depth, shape.columns};
  const std::vector<Half> left_tiles = to_fractal(left, left_shape, Arrangement::zz);
  const std::vector<Half> right_tiles = to_fractal(right, right_shape, Arrangement::zn);
  GlobalMemory global;
  const Tensor a = global.bind(std::span(left_tiles), left_shape);
  const Tensor b = global.bind(std::span(right_tiles), right_shape);
  const Tensor c = global.bind(product, {shape.rows, shape.columns});
  const auto code = [&](int) { return compile(gemm_task(shape, a, b, c), machine); };
  return run(machine, {.code = code}, global);
}

SimulatedCost invert_triangle(const Machine& machine, Triangle triangle, Index n, int cores,
                              std::span<const float> matrix, std::span<float> inverse) {
  GlobalMemory global;
  const Tensor input = global.bind(matrix, {n, n});
  const Tensor output = global.bind(inverse, {n, n});
  cores = std::min(cores, n);
  const auto code = [&](int core) {
    const Index first = n * core / cores;
    const Index width = n * (core + 1) / cores - first;
    return compile(inverse_task(triangle, input, output, first, width), machine);
  };
  return run(machine, {.tasks = cores, .code = code}, global);
}

}  // namespace diasolve::tensor

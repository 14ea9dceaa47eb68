#pragma once

#include <span>

#include "devices/tensor/simulator/simulator.hpp"
#include "tests/studies/paper_operations.hpp"

namespace diasolve::tensor {

// The two benchmarks of Feng et al., "Extending SYCL's Programming Paradigm with Tensor-based SIMD
// Abstractions". Matrices are row-major on the host.

struct GemmShape {
  Index rows = 0;  // each a multiple of 16
  Index depth = 0;
  Index columns = 0;
  Index tile = fractal_side;  // the side that one instruction takes; the paper's is 16
};

/// product = left * right on one core's cube, with the inputs rounded to float16.
SimulatedCost gemm(const Machine& machine, const GemmShape& shape, std::span<const float> left,
                   std::span<const float> right, std::span<float> product);

enum class Triangle { lower, upper };

/// Inverts one triangle of an n x n matrix. Each core takes n / cores columns of the result.
SimulatedCost invert_triangle(const Machine& machine, Triangle triangle, Index n, int cores,
                              std::span<const float> matrix, std::span<float> inverse);

}  // namespace diasolve::tensor

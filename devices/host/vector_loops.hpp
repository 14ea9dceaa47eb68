#pragma once

#include <array>
#include <string_view>

#include "support/indices.hpp"

namespace diasolve::host {

/// The arrays and factors of one of VectorUnit's operations, named as in its formula.
struct Operands {
  double* x = nullptr;
  double* r = nullptr;
  double* p = nullptr;
  double* q = nullptr;
  std::array<const double*, 3> inputs{};
  std::array<double, 3> weights{};
  // Of each row, or null where the weight of the same number serves for all.
  std::array<const double*, 2> factors{};
};

/// Works on some rows, and gives up to three sums over them.
using VectorLoop = std::array<double, 3> (*)(const Operands&, RowRange);

/// The inner loops, compiled for one instruction set. u, v and w are the inputs, and a, b and c
/// their weights.
struct VectorLoops {
  VectorLoop combine;           // x = a u + b v + c w, up to the first null input
  VectorLoop scale_rows;        // x = D u, with D the first factors
  VectorLoop dots;              // sums u.v and v.v
  VectorLoop advance;           // x += a u;  r -= a v;  sums r.r
  VectorLoop advance_and_turn;  // x += b p;  r -= b q;  p = D r + c p;  sums r.r, r.Dr and Dr.Dr
  VectorLoop sum_products;      // sums p.q, r.Dq and q.Dq
  VectorLoop leap;              // x = u + carry (u - v) - push x, by the two factors;  sums x.x
};

/// By the name of one of `instruction_sets()`.
const VectorLoops& vector_loops(std::string_view instruction_set);

}  // namespace diasolve::host

#pragma once

#include <span>
#include <string_view>

#include "solver/multigrid/lines.hpp"
#include "spmv/block_view.hpp"

namespace diasolve::multigrid {

/// One diagonal, and how far away in a Field the values lie that it multiplies.
struct Term {
  Diagonal entries;
  std::ptrdiff_t neighbour = 0;
};

struct Plane {
  Index first_line = 0;  // its number among the Lines
  Index lines = 0;
  Index width = 0;
  std::ptrdiff_t pitch = 0;
  Index lookahead = 0;  // in line numbers: whose coefficients to prefetch
};

/// One triangle of an incomplete factorisation.
struct Triangle {
  Diagonal inverse_pivots;
  Diagonal along_line;
  std::span<const Term> from_other_lines;
};

using Arrays = std::span<const float* const>;

struct Product {
  const float* first;
  const float* second;
};

/// A fine point's share of the coarse points before and after it.
template <class Pointer>
struct Weights {
  Pointer before;
  Pointer after;
};

/// What a line of coarse rows needs for one step across the axis that is being coarsened.
struct GalerkinColumn {
  /// By the row (the fine point before, the coarse point, the fine point after), and then by the
  /// entry's step along the axis.
  std::array<std::array<const float*, 3>, 3> entries;
  std::array<Weights<const float*>, 2> interpolation;  // of the fine points beside those rows
  std::array<float*, 3> coarse;                        // by the step along the axis
};

struct GalerkinLine {
  std::span<const GalerkinColumn> columns;  // the last is the rows' own
  std::array<const float*, 3> row_sums;
  std::array<const float*, 2> restriction;  // from the fine points before and after
  float* coarse_sums;
  bool collapses;  // the coarse point is its own neighbour
};

/// A row sum below this share of the row's magnitudes is rounding, and would hide a null space.
constexpr double rounding_share = 1e-14;
/// A row whose magnitudes add up to no more than this many diagonal entries is isolated.
constexpr double isolation_ratio = 1 + 1e-9;

/// Rows of equal length that follow one another, and the arrays that their entries go to.
struct DenseRows {
  static constexpr Index fewest = most_lanes / 2;

  std::span<const Strand> strands;
  Index rows;
  std::size_t diagonal;             // its position in a row
  std::span<float* const> targets;  // by position; null for what is not kept
  std::uint64_t unexpected;         // a bit for each position that should hold zeros
  double scale;
  float* sums;
};

/// What decides the pivots of one line.
struct PivotLine {
  std::array<const float*, slot_count> entries;  // of the matrix, with the rows' sums at the centre
  const float* stiffening;                       // to add to the diagonal
  std::span<const Product> eliminated;           // what the other lines add to it
  Product coupling;                              // each point's two entries with the one before
};

/// The inner loops, compiled for one instruction set. Those on floats alone work in whole vectors,
/// and so run on into a line's padding.
struct Kernels {
  /// b = scale r, but 0 where the pivot is. Returns the largest size, or infinity for a NaN.
  float (*narrow)(const double* r, double scale, const float* inverse_pivots, float* b,
                  Index width);
  /// z = scale (x + correction)
  void (*widen)(const float* x, const float* correction, double scale, double* z, Index width);

  /// Solves (D + L) x = b. They may be the same.
  void (*forward)(const Triangle& lower, const Plane& plane, const float* b, float* x);
  /// Replaces x by the solution of (D + U) new = D x.
  void (*backward)(const Triangle& upper, const Plane& plane, float* x);
  /// r = b - A x. It may replace b.
  void (*residual)(std::span<const Term> terms, const Diagonal& row_sums, const Plane& plane,
                   const float* b, const float* x, float* r);

  /// out = base + line; `base` may be null, or `out`.
  void (*add_line)(const float* base, const float* line, float* out, Index width);
  /// out = base + the products; `base` may be null, or `out`.
  void (*add_products)(const float* base, std::span<const Product> products, float* out,
                       Index width);
  /// Weights and `width` count coarse points.
  void (*restrict_line)(const float* fine, Weights<const float*> weights, float* coarse,
                        Index width);
  /// fine = base + P coarse; `base` may be null, or `fine`. `width` counts fine points.
  void (*interpolate_line)(const float* base, const float* coarse, Weights<const float*> weights,
                           float* fine, Index width);

  /// Returns whether some row is isolated, and whether some has an unexpected entry.
  std::pair<bool, bool> (*spread)(const DenseRows& rows);
  /// `width` counts pairs.
  void (*deinterleave)(const float* line, float* even, float* odd, Index width);
  /// From the entries that point backwards and forwards along the axis.
  void (*weigh)(Weights<Arrays> row, Weights<Arrays> column, const float* row_sums,
                Weights<float*> interpolation, Weights<float*> restriction, Index width);
  void (*galerkin)(const GalerkinLine& line, Index width);
  void (*negate_product)(Product product, float* out, Index width);
  void (*invert_pivots)(const PivotLine& line, float* inverse_pivots, Index width);
};

/// By a name from host::instruction_sets(), or "auto". Throws InputError for any other.
const Kernels& kernels_for(std::string_view instruction_set);

}  // namespace diasolve::multigrid

// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_SETUP_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_SETUP_KERNELS_INL
#undef DIASOLVE_SETUP_KERNELS_INL
#else
#define DIASOLVE_SETUP_KERNELS_INL
#endif

#include "solver/multigrid/kernels.hpp"
#include "solver/multigrid/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::multigrid::HWY_NAMESPACE {

inline void deinterleave(const float* line, float* even, float* odd, Index width) {
  for (Index i = 0; i < width; i += lanes, line += std::ptrdiff_t{2} * lanes) {
    store(evens(load(line), load(line + lanes)), even + i);
    store(odds(load(line), load(line + lanes)), odd + i);
  }
}

struct Sums {
  Vector plain{};
  Vector of_magnitudes{};
};

HWY_INLINE Sums sums_of(Arrays entries, Index i) {
  Sums sums;
  for (const float* array : entries) {
    sums.plain += load(array + i);
    sums.of_magnitudes += magnitude(load(array + i));
  }
  return sums;
}

/// How hard one side pulls on a point when all of that side's neighbours move together. Entries
/// that cancel still leave a little, so that the point is not cut loose.
HWY_INLINE Vector pull(Arrays entries, Index i) {
  const Sums sums = sums_of(entries, i);
  return larger(-sums.plain, 0.01F * sums.of_magnitudes);
}

inline void weigh(Weights<Arrays> row, Weights<Arrays> column, const float* row_sums,
                  Weights<float*> interpolation, Weights<float*> restriction, Index width) {
  const Vector zero{};
  for (Index i = 0; i < width; i += lanes) {
    Vector before = pull(row.before, i);
    Vector after = pull(row.after, i);
    const Vector both = before + after;
    // A row's sum is a tie to a fixed value. That lies along this axis if one side's pull is
    // missing; otherwise the neighbours have it too, and it must not shrink the weights.
    const Vector lopsided = (before - after) / both;
    const Vector square = lopsided * lopsided;
    const Vector fixed = larger(load(row_sums + i), zero) * square * square;
    const Vector total = both + fixed;
    if (restriction.before != nullptr) {
      // Restriction follows the columns, and so leans against the flow. Interpolation follows the
      // symmetric part. Coarse levels are unstable if both lean or neither does.
      const Vector column_before = pull(column.before, i);
      const Vector column_after = pull(column.after, i);
      store(both > 0 ? column_before / total : zero, restriction.before + i);
      store(both > 0 ? column_after / total : zero, restriction.after + i);
      const Vector rescale = both / (both + column_before + column_after);
      before = (before + column_before) * rescale;
      after = (after + column_after) * rescale;
    }
    // Without such a tie, (1 - first) - second is exactly 0, and so are the coarse rows' sums.
    const Vector first = before > 0 ? before / total : zero;
    store(first, interpolation.before + i);
    store(after > 0 ? larger((1 - first) - fixed / total, zero) : zero, interpolation.after + i);
  }
}

inline void galerkin(const GalerkinLine& line, Index width) {
  const GalerkinColumn& own = line.columns.back();
  for (Index i = 0; i < width; i += lanes) {
    // What interpolation loses of a constant.
    const auto loss = [&](const Weights<const float*>& weights) {
      return (1 - load(weights.before + i)) - load(weights.after + i);
    };
    const Vector from_left = load(line.restriction[0] + i);
    const Vector from_right = load(line.restriction[1] + i);
    const Vector own_left_loss = loss(own.interpolation[0]);
    const Vector own_right_loss = loss(own.interpolation[1]);
    // The fine rows' diagonal entries, and each row of A P 1.
    Vector left_diagonal = load(line.row_sums[0] + i);
    Vector right_diagonal = load(line.row_sums[2] + i);
    Vector left_sum = left_diagonal * (1 - own_left_loss);
    Vector right_sum = right_diagonal * (1 - own_right_loss);
    Vector sum = load(line.row_sums[1] + i);
    for (const GalerkinColumn& column : line.columns) {
      const auto entry = [&](int row, int step) { return load(column.entries[row][step + 1] + i); };
      const auto [left, right] = column.interpolation;
      const Vector left_loss = loss(left);
      const Vector right_loss = loss(right);
      const Vector left_outer = entry(0, -1) + entry(0, 1);
      const Vector right_outer = entry(2, -1) + entry(2, 1);
      left_diagonal -= left_outer + entry(0, 0);
      right_diagonal -= right_outer + entry(2, 0);
      left_sum += left_outer * own_left_loss + entry(0, 0) * (own_left_loss - left_loss);
      right_sum += right_outer * own_right_loss + entry(2, 0) * (own_right_loss - right_loss);
      sum -= entry(1, -1) * left_loss + entry(1, 1) * right_loss;

      // The restricted row's entries in the two fine columns, which interpolation hands on.
      const bool is_own = &column == &own;
      const Vector at_left = entry(1, -1) + from_left * (is_own ? left_diagonal : entry(0, 0));
      const Vector at_right = entry(1, 1) + from_right * (is_own ? right_diagonal : entry(2, 0));
      const Vector backwards = from_left * entry(0, -1) + at_left * load(left.before + i);
      const Vector forwards = from_right * entry(2, 1) + at_right * load(right.after + i);
      const Vector level = entry(1, 0) + from_left * entry(0, 1) + from_right * entry(2, -1) +
                           at_left * load(left.after + i) + at_right * load(right.before + i);
      store(backwards, column.coarse[0] + i);
      store(line.collapses ? level + backwards + forwards : level, column.coarse[1] + i);
      store(forwards, column.coarse[2] + i);
    }
    store(sum + from_left * left_sum + from_right * right_sum, line.coarse_sums + i);
  }
}

inline void negate_product(Product product, float* out, Index width) {
  for (Index i = 0; i < width; i += lanes) {
    store(-load(product.first + i) * load(product.second + i), out + i);
  }
}

inline void invert_pivots(Arrays entries, const float* row_sums,
                          std::span<const Product> eliminated, Product coupling,
                          float* inverse_pivots, Index width) {
  // Keeps rounding from making a nearly exact factorisation softer than the matrix.
  constexpr float stiffening = 1 + 4e-6F;
  // A pivot below this share of the diagonal is taken for singular, or for a breakdown.
  constexpr float least_share = 1e-3F;
  float inverse = 0;
  for (Index i = 0; i < width; i += lanes) {
    const Sums sums = sums_of(entries, i);
    const Vector diagonal = load(row_sums + i) - sums.plain;
    Vector pivots = diagonal * stiffening;
    for (const Product& product : eliminated) {
      pivots += load(product.first + i) * load(product.second + i);
    }
    const Vector safe = larger(magnitude(diagonal), sums.of_magnitudes);
    const Vector least = least_share * safe;
    const Vector couplings = load(coupling.first + i) * load(coupling.second + i);
    for (int lane = 0; lane < lanes; ++lane) {
      const float pivot = pivots[lane] - couplings[lane] * inverse;
      if (pivot > least[lane]) [[likely]] {
        inverse = 1 / pivot;
      } else {
        inverse = safe[lane] > 0 ? 1 / safe[lane] : 0;
      }
      inverse_pivots[i + lane] = inverse;
    }
  }
}

}  // namespace diasolve::multigrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

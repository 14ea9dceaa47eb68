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

using HalfVector [[gnu::vector_size(2 * lanes)]] = float;
using HalfDoubles [[gnu::vector_size(4 * lanes)]] = double;

template <int... lane>
HWY_INLINE HalfDoubles load_strided(const double* values, std::ptrdiff_t stride,
                                    std::integer_sequence<int, lane...> /*all*/) {
  if (stride == 1) return HalfDoubles{values[lane]...};
  return HalfDoubles{values[lane * stride]...};
}

inline std::pair<bool, bool> spread(const DenseRows& given) {
  constexpr int count = lanes / 2;
  const DenseRows rows = given;  // a copy, which stores cannot change
  const std::size_t length = rows.targets.size();
  const HalfDoubles zero{};
  HalfDoubles isolated{};
  HalfDoubles unexpected{};
  for (Index next = 0; next < rows.rows; next += count) {
    const Index i = std::min(next, rows.rows - count);
    const auto put = [&](HalfDoubles wide, float* target) {
      const HalfVector narrow = __builtin_convertvector(wide * rows.scale, HalfVector);
      std::memcpy(target + i, &narrow, sizeof narrow);
    };
    HalfDoubles sum{};
    HalfDoubles magnitudes{};
    HalfDoubles diagonal{};
    for (std::size_t k = 0; k < length; ++k) {
      const std::ptrdiff_t stride = rows.strands[k].stride;
      const double* values = rows.strands[k].values + i * stride;
      // Compressed rows are one stream, which the strands fetch between them.
      prefetch(values + (stride > 1 ? 512 + k * count : 128 * stride));
      const auto value = load_strided(values, stride, std::make_integer_sequence<int, count>());
      const HalfDoubles size = value > -value ? value : -value;
      sum += value;
      magnitudes += size;
      if (k == rows.diagonal) diagonal = size;
      if ((rows.unexpected >> k & 1) != 0) unexpected += size;
      if (rows.targets[k] != nullptr) put(value, rows.targets[k]);
    }
    put((sum > -sum ? sum : -sum) > rounding_share * magnitudes ? sum : zero, rows.sums);
    isolated = magnitudes <= isolation_ratio * diagonal ? zero + 1 : isolated;
  }
  std::pair found{false, false};
  for (int lane = 0; lane < count; ++lane) {
    found.first |= isolated[lane] != 0;
    found.second |= unexpected[lane] != 0;
  }
  return found;
}

inline void deinterleave(const float* line, float* even, float* odd, Index width) {
  for (Index i = 0; i < width; i += lanes, line += std::ptrdiff_t{2} * lanes) {
    store(evens(load(line), load(line + lanes)), even + i);
    store(odds(load(line), load(line + lanes)), odd + i);
  }
}

struct Sums {
  Vector plain{};
  Vector of_magnitudes{};

  HWY_INLINE void add(Vector entries) {
    plain += entries;
    of_magnitudes += magnitude(entries);
  }
};

/// How hard one side pulls on a point when all of that side's neighbours move together. Entries
/// that cancel still leave a little, so that the point is not cut loose.
HWY_INLINE Vector pull(Arrays entries, Index i) {
  Sums sums;
  for (const float* array : entries) sums.add(load(array + i));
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
      const Vector column_total = column_before + column_after + fixed;
      const Integers tied = both > 0 && column_total > 0;
      store(tied ? column_before / column_total : zero, restriction.before + i);
      store(tied ? column_after / column_total : zero, restriction.after + i);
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

/// The positive entries that remain when each line of the stencil along one axis is added up. Those
/// that come from mere anisotropy cancel along the strong axis.
template <int stride>
HWY_INLINE Vector positive_along(const Vector (&entries)[slot_count]) {
  const Vector zero{};
  Vector sum =
      larger(entries[centre_slot - stride], zero) + larger(entries[centre_slot + stride], zero);
#pragma GCC unroll 27
  for (int slot = 0; slot < slot_count; ++slot) {
    if (slot == centre_slot || slot / stride % 3 != 1) continue;
    sum += larger(entries[slot - stride] + entries[slot] + entries[slot + stride], zero);
  }
  return sum;
}

/// The positive entries that a mixed derivative along two axes leaves at two opposite corners.
template <int first, int second>
HWY_INLINE Vector positive_from_mixing(const Vector (&entries)[slot_count]) {
  constexpr int third = 13 - first - second;
  Vector rising{};
  Vector falling{};
  for (const int middle : {centre_slot - third, centre_slot, centre_slot + third}) {
    rising += entries[middle + first + second] + entries[middle - first - second];
    falling += entries[middle + first - second] + entries[middle - first + second];
  }
  return larger(larger(rising, falling), Vector{});
}

inline void invert_pivots(const PivotLine& line, float* inverse_pivots, Index width) {
  // Keeps rounding from making a nearly exact factorisation softer than the matrix.
  constexpr float margin = 1 + 4e-6F;
  // ILU can diverge where rough coefficients have given a coarse level positive entries.
  constexpr float positive_share = 0.5F;
  // Or where the strong direction lies between the axes.
  constexpr float mixing_share = 0.15F;
  // A pivot below this share of the diagonal is taken for singular, or for a breakdown.
  constexpr float least_share = 1e-3F;
  float inverse = 0;
  for (Index i = 0; i < width; i += lanes) {
    Vector entries[slot_count];
    Sums sums;
#pragma GCC unroll 27
    for (int slot = 0; slot < slot_count; ++slot) {
      entries[slot] = load(line.entries[slot] + i);
      if (slot != centre_slot) sums.add(entries[slot]);
    }
    const Vector diagonal = entries[centre_slot] - sums.plain;
    const Vector positive = smaller(smaller(positive_along<1>(entries), positive_along<3>(entries)),
                                    positive_along<9>(entries));
    const Vector mixing = positive_from_mixing<1, 3>(entries) +
                          positive_from_mixing<1, 9>(entries) + positive_from_mixing<3, 9>(entries);
    Vector pivots = diagonal * margin + larger(positive_share * positive, mixing_share * mixing) +
                    load(line.stiffening + i);
    for (const Product& product : line.eliminated) {
      pivots += load(product.first + i) * load(product.second + i);
    }
    const Vector safe = larger(magnitude(diagonal), sums.of_magnitudes);
    const Vector least = least_share * safe;
    const Vector couplings = load(line.coupling.first + i) * load(line.coupling.second + i);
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

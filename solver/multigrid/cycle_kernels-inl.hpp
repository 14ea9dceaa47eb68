// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_CYCLE_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_CYCLE_KERNELS_INL
#undef DIASOLVE_CYCLE_KERNELS_INL
#else
#define DIASOLVE_CYCLE_KERNELS_INL
#endif

#include <bit>
#include <cmath>
#include <limits>

#include "solver/multigrid/kernels.hpp"
#include "solver/multigrid/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::multigrid::HWY_NAMESPACE {

constexpr std::ptrdiff_t vector_lookahead = 512;  // values

inline float narrow(const double* r, double scale, const float* inverse_pivots, float* b,
                    Index width) {
  // As integers, sizes keep their order, and NaN is the largest.
  Integers largest{};
  const auto convert = [&](Index x) {
    for (int k = 0; k < lanes; k += 8) prefetch(r + x + k + vector_lookahead);
    prefetch(b + x + vector_lookahead);
    Doubles wide;
    std::memcpy(&wide, r + x, sizeof wide);
    const Vector all = __builtin_convertvector(wide * scale, Vector);
    const Vector value = load(inverse_pivots + x) != 0 ? all : Vector{};
    const Integers size = bits_of(magnitude(value));
    largest = size > largest ? size : largest;
    store(value, b + x);
  };
  int most = 0;
  if (width >= lanes) {
    for (Index x = 0; x < width - lanes; x += lanes) convert(x);
    convert(width - lanes);
    for (int lane = 0; lane < lanes; ++lane) most = std::max(most, int{largest[lane]});
  } else {
    for (Index x = 0; x < width; ++x) {
      b[x] = inverse_pivots[x] != 0 ? static_cast<float>(r[x] * scale) : 0;
      most = std::max(most, std::bit_cast<int>(std::abs(b[x])));
    }
  }
  const auto size = std::bit_cast<float>(most);
  return std::isnan(size) ? std::numeric_limits<float>::infinity() : size;
}

inline void widen(const float* x, const float* correction, double scale, double* z, Index width) {
  const auto convert = [&](Index i) {
    prefetch(x + i - vector_lookahead);
    for (int k = 0; k < lanes; k += 8) prefetch(z + i + k - vector_lookahead);
    const Doubles wide =
        __builtin_convertvector(load(x + i) + load(correction + i), Doubles) * scale;
    std::memcpy(z + i, &wide, sizeof wide);
  };
  if (width >= lanes) {
    for (Index i = width - lanes; i > 0; i -= lanes) convert(i);
    convert(0);
  } else {
    for (Index i = 0; i < width; ++i) z[i] = (x[i] + correction[i]) * scale;
  }
}

constexpr int any_count = -1;

/// Some terms' arrays on one line. With a known count, their addresses stay in registers.
template <int count>
struct LineTerms {
  std::array<Product, count == any_count ? slot_count : count> arrays;
  int size;

  HWY_INLINE LineTerms(std::span<const Term> terms, Index line, const float* x)
      : size(count == any_count ? static_cast<int>(terms.size()) : count) {
    for (int k = 0; k < size; ++k) arrays[k] = {terms[k].entries.on(line), x + terms[k].neighbour};
  }

  HWY_INLINE void prefetch_entries(std::ptrdiff_t i) const {
    for (int k = 0; k < size; ++k) prefetch(arrays[k].first + i);
  }

  /// start - sum of entry (neighbour - centre)
  HWY_INLINE Vector subtract(Vector start, Index i, Vector centre = Vector{}) const {
    Vector other{};
    int k = size % 2;
    if (k != 0) start -= load(arrays[0].first + i) * (load(arrays[0].second + i) - centre);
    for (; k < size; k += 2) {
      start -= load(arrays[k].first + i) * (load(arrays[k].second + i) - centre);
      other -= load(arrays[k + 1].first + i) * (load(arrays[k + 1].second + i) - centre);
    }
    return start + other;
  }
};

/// From one line's coefficients to another's; 0 where they are shared, and so in the cache.
HWY_INLINE std::ptrdiff_t distance(const Diagonal& diagonal, Index line, Index lookahead) {
  const auto address = [&](Index at) { return reinterpret_cast<std::intptr_t>(diagonal.on(at)); };
  return (address(line + lookahead) - address(line)) / std::ptrdiff_t{sizeof(float)};
}

/// One line of a triangular solve. `direction` is 1 forwards, and -1 backwards and in place.
template <int count, int direction>
HWY_INLINE void sweep_line(const Triangle& triangle, const Plane& plane, Index line, const float* b,
                           float* x) {
  const LineTerms<count> terms(triangle.from_other_lines, line, x);
  const float* inverse_pivots = triangle.inverse_pivots.on(line);
  const float* along = triangle.along_line.on(line);
  const Index lookahead = direction * plane.lookahead;
  const std::ptrdiff_t next_pivots = distance(triangle.inverse_pivots, line, lookahead);
  const std::ptrdiff_t next_entries = distance(triangle.along_line, line, lookahead);
  const Index last = (plane.width - 1) / lanes * lanes;
  Vector carry{};
  for (Index done = 0; done <= last; done += lanes) {
    const Index i = direction > 0 ? done : last - done;
    prefetch(x + i + direction * vector_lookahead);
    if (next_entries != 0) {
      prefetch(inverse_pivots + i + next_pivots);
      prefetch(along + i + next_entries);
      terms.prefetch_entries(i + next_entries);
    }
    const Vector inverse = load(inverse_pivots + i);
    const Vector value = direction > 0 ? inverse * terms.subtract(load(b + i), i)
                                       : load(x + i) + inverse * terms.subtract(Vector{}, i);
    store(recur<direction>(value, -inverse * load(along + i), carry), x + i);
  }
}

template <int count>
void forward_with(const Triangle& lower, const Plane& plane, const float* b, float* x) {
  for (Index y = 0; y < plane.lines; ++y) {
    sweep_line<count, 1>(lower, plane, plane.first_line + y, b + y * plane.pitch,
                         x + y * plane.pitch);
  }
}

template <int count>
void backward_with(const Triangle& upper, const Plane& plane, float* x) {
  for (Index y = plane.lines - 1; y >= 0; --y) {
    sweep_line<count, -1>(upper, plane, plane.first_line + y, nullptr, x + y * plane.pitch);
  }
}

template <int count>
void residual_with(std::span<const Term> all_terms, const Diagonal& row_sums, const Plane& plane,
                   const float* b, const float* x, float* r) {
  const auto [first_line, lines, width, pitch, lookahead] = plane;
  for (Index line = first_line; line < first_line + lines; ++line) {
    const LineTerms<count> terms(all_terms, line, x);
    const float* sums = row_sums.on(line);
    const std::ptrdiff_t next = distance(row_sums, line, lookahead);
    for (Index i = 0; i < width; i += lanes) {
      prefetch(b + i + vector_lookahead);
      if (next != 0) {
        prefetch(sums + i + next);
        terms.prefetch_entries(i + next);
      }
      const Vector centre = load(x + i);
      store(terms.subtract(load(b + i) - load(sums + i) * centre, i, centre), r + i);
    }
    b += pitch;
    x += pitch;
    r += pitch;
  }
}

// The counts are those of the stencils with 5, 7, 9 and 27 points.

inline void forward(const Triangle& lower, const Plane& plane, const float* b, float* x) {
  switch (lower.from_other_lines.size()) {
    case 1:
      return forward_with<1>(lower, plane, b, x);
    case 2:
      return forward_with<2>(lower, plane, b, x);
    case 3:
      return forward_with<3>(lower, plane, b, x);
    case 12:
      return forward_with<12>(lower, plane, b, x);
    default:
      return forward_with<any_count>(lower, plane, b, x);
  }
}

inline void backward(const Triangle& upper, const Plane& plane, float* x) {
  switch (upper.from_other_lines.size()) {
    case 1:
      return backward_with<1>(upper, plane, x);
    case 2:
      return backward_with<2>(upper, plane, x);
    case 3:
      return backward_with<3>(upper, plane, x);
    case 12:
      return backward_with<12>(upper, plane, x);
    default:
      return backward_with<any_count>(upper, plane, x);
  }
}

inline void residual(std::span<const Term> terms, const Diagonal& row_sums, const Plane& plane,
                     const float* b, const float* x, float* r) {
  switch (terms.size()) {
    case 4:
      return residual_with<4>(terms, row_sums, plane, b, x, r);
    case 6:
      return residual_with<6>(terms, row_sums, plane, b, x, r);
    case 8:
      return residual_with<8>(terms, row_sums, plane, b, x, r);
    case 26:
      return residual_with<26>(terms, row_sums, plane, b, x, r);
    default:
      return residual_with<any_count>(terms, row_sums, plane, b, x, r);
  }
}

inline void add_line(const float* base, const float* line, float* out, Index width) {
  for (Index i = 0; i < width; i += lanes) {
    prefetch(out + i + vector_lookahead);
    store(base != nullptr ? load(base + i) + load(line + i) : load(line + i), out + i);
  }
}

inline void add_products(const float* base, std::span<const Product> products, float* out,
                         Index width) {
  for (Index i = 0; i < width; i += lanes) {
    Vector sum = base != nullptr ? load(base + i) : Vector{};
    for (const Product& product : products) {
      sum += load(product.first + i) * load(product.second + i);
    }
    store(sum, out + i);
  }
}

inline void restrict_line(const float* fine, Weights<const float*> weights, float* coarse,
                          Index width) {
  for (Index i = 0; i < width; i += lanes, fine += std::ptrdiff_t{2} * lanes) {
    const Vector low = load(fine);
    const Vector high = load(fine + lanes);
    const Vector before = evens(load(fine - 1), load(fine + lanes - 1));
    store(evens(low, high) + load(weights.before + i) * odds(low, high) +
              load(weights.after + i - 1) * before,
          coarse + i);
  }
}

inline void interpolate_line(const float* base, const float* coarse, Weights<const float*> weights,
                             float* fine, Index width) {
  const auto put = [&](Vector values, Index i) {
    store(base != nullptr ? load(base + i) + values : values, fine + i);
  };
  for (Index i = 0; 2 * i < width; i += lanes) {
    const Vector kept = load(coarse + i);
    const Vector between =
        load(weights.before + i) * kept + load(weights.after + i) * load(coarse + i + 1);
    put(pick<by_turns<0>>(kept, between), 2 * i);
    if (2 * i + lanes < width) put(pick<by_turns<lanes / 2>>(kept, between), 2 * i + lanes);
  }
}

}  // namespace diasolve::multigrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

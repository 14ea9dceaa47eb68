// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_MULTIGRID_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_MULTIGRID_VECTOR_INL
#undef DIASOLVE_MULTIGRID_VECTOR_INL
#else
#define DIASOLVE_MULTIGRID_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <cstring>
#include <utility>

// These are the compiler's own vectors. Highway 1.0 cannot shift lanes across a whole vector, which
// the sweeps live on, and its portable target has a single lane.

HWY_BEFORE_NAMESPACE();
namespace diasolve::multigrid::HWY_NAMESPACE {

constexpr int lanes = HWY_TARGET == HWY_AVX3 ? 16 : HWY_TARGET == HWY_AVX2 ? 8 : 4;

using Vector [[gnu::vector_size(4 * lanes)]] = float;
using Integers [[gnu::vector_size(4 * lanes)]] = int;
using Doubles [[gnu::vector_size(8 * lanes)]] = double;

HWY_INLINE Vector load(const float* values) {
  Vector vector;
  std::memcpy(&vector, values, sizeof vector);
  return vector;
}

HWY_INLINE void store(Vector vector, float* values) {
  using Unaligned [[gnu::vector_size(4 * lanes), gnu::aligned(4)]] = float;
  *reinterpret_cast<Unaligned*>(values) = vector;
}

/// Into the second-level cache. The processor's own prefetcher loses track of so many short
/// streams.
HWY_INLINE void prefetch(const void* address) { __builtin_prefetch(address, 0, 2); }

HWY_INLINE Integers bits_of(Vector vector) { return reinterpret_cast<Integers>(vector); }
HWY_INLINE Vector magnitude(Vector vector) {
  return reinterpret_cast<Vector>(bits_of(vector) & 0x7fffffff);
}
HWY_INLINE Vector smaller(Vector a, Vector b) { return a < b ? a : b; }
HWY_INLINE Vector larger(Vector a, Vector b) { return a > b ? a : b; }

template <int (*source)(int), int... lane>
HWY_INLINE Vector pick(Vector a, Vector b, std::integer_sequence<int, lane...> /*all*/) {
#if defined(__clang__)
  return __builtin_shufflevector(a, b, source(lane)...);
#else
  constexpr Integers sources{source(lane)...};
  return __builtin_shuffle(a, b, sources);
#endif
}

/// Each lane takes the value at source(lane) in a followed by b.
template <int (*source)(int)>
HWY_INLINE Vector pick(Vector a, Vector b) {
  return pick<source>(a, b, std::make_integer_sequence<int, lanes>());
}

template <int first, int step>
constexpr int from(int lane) {
  return first + step * lane;
}

template <int first>
constexpr int by_turns(int lane) {
  return first + lane / 2 + lane % 2 * lanes;
}

HWY_INLINE Vector evens(Vector a, Vector b) { return pick<from<0, 2>>(a, b); }
HWY_INLINE Vector odds(Vector a, Vector b) { return pick<from<1, 2>>(a, b); }

/// Solves x[i] = value[i] + factor[i] x[i - direction] by recursive doubling. `carry` has the x
/// from before the vector in every lane, and gets the one for the next.
template <int direction, int distance = 1>
HWY_INLINE Vector recur(Vector value, Vector factor, Vector& carry) {
  if constexpr (distance == lanes) {
    const Vector x = value + factor * carry;
    carry = pick<from<(direction > 0 ? lanes - 1 : 0), 0>>(x, x);
    return x;
  } else {
    constexpr auto earlier = from<(direction > 0 ? lanes - distance : distance), 1>;
    const Vector zeros{};
    const Vector ones = zeros + 1;
    const Vector values = direction > 0 ? pick<earlier>(zeros, value) : pick<earlier>(value, zeros);
    const Vector factors =
        direction > 0 ? pick<earlier>(ones, factor) : pick<earlier>(factor, ones);
    return recur<direction, 2 * distance>(value + factor * values, factor * factors, carry);
  }
}

}  // namespace diasolve::multigrid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

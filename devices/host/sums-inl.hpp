// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_SUMS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_SUMS_INL
#undef DIASOLVE_SUMS_INL
#else
#define DIASOLVE_SUMS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include "devices/host/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::host::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, slice_rows>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr int lanes = hn::MaxLanes(tag);
constexpr int vectors_per_slice = slice_rows / lanes;
constexpr int most_slices = lanes;     // eight vectors of sums
constexpr int stream_lookahead = 256;  // values

HWY_INLINE Vector load(const double* values) { return hn::LoadU(tag, values); }

HWY_INLINE Vector load(const float* values) {
  return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<float, Tag>(), values));
}

/// The running sums of some neighbouring slices.
template <int count>
struct Sums {
  static constexpr int size = count * vectors_per_slice;
  Vector vectors[size];

  HWY_INLINE Sums() {
    for (int k = 0; k < size; ++k) vectors[k] = hn::Zero(tag);
  }
  HWY_INLINE void add(const Sums& others) {
    for (int k = 0; k < size; ++k) vectors[k] = hn::Add(vectors[k], others.vectors[k]);
  }
  HWY_INLINE void store(double* y) const {
    for (int k = 0; k < size; ++k) hn::StoreU(vectors[k], tag, y + k * lanes);
  }
  /// These stores must be aligned to their size, and callers align y to only 16 bytes.
  HWY_INLINE void store_past_cache(double* y) const {
    const hn::CappedTag<double, 2> narrow;
    alignas(64) double sums[count * slice_rows];
    store(sums);
    for (int k = 0; k < count * slice_rows; k += hn::MaxLanes(narrow)) {
      hn::Stream(hn::Load(narrow, sums + k), narrow, y + k);
    }
  }
};

/// Hides how a pointer was made. GCC would otherwise keep its parts, and add them up again for
/// every load.
template <class T>
HWY_INLINE T* opaque(T* pointer) {
  asm("" : "+r"(pointer));
  return pointer;
}

template <int slices, class T>
HWY_INLINE void prefetch(const T* first) {
  constexpr int line = 64 / sizeof(T);
  for (int k = 0; k < slices * slice_rows; k += line) hwy::Prefetch(first + k);
}

}  // namespace diasolve::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

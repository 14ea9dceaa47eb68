// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_LANES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_LANES_INL
#undef DIASOLVE_LANES_INL
#else
#define DIASOLVE_LANES_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>

#include "support/indices.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using ThreeSums = std::array<double, 3>;

/// A sweep visits each vector in short bursts, too short for the processor's own prefetcher.
template <class... Pointer>
HWY_INLINE void fetch_ahead(Index row, Pointer... vectors) {
  constexpr std::ptrdiff_t distance = 128;
  (hwy::Prefetch(vectors + row + distance), ...);
}

template <class Tag, class Body>
HWY_INLINE void over_whole_vectors(Tag tag, Index& row, Index last, Body body, ThreeSums& totals) {
  const auto lanes = static_cast<Index>(hn::Lanes(tag));
  auto first = hn::Zero(tag);
  auto second = hn::Zero(tag);
  auto third = hn::Zero(tag);
  for (; row + lanes <= last; row += lanes) body(tag, row, first, second, third);
  totals[0] += hn::GetLane(hn::SumOfLanes(tag, first));
  totals[1] += hn::GetLane(hn::SumOfLanes(tag, second));
  totals[2] += hn::GetLane(hn::SumOfLanes(tag, third));
}

/// Calls body(tag, row, sum, sum, sum) by whole vectors and then by single lanes, so nothing is
/// touched outside `rows`. The order of the sums depends on the rows, never on an address.
template <class Body>
HWY_INLINE ThreeSums over_rows(RowRange rows, Body body) {
  ThreeSums totals{};
  Index row = rows.first;
  over_whole_vectors(hn::ScalableTag<double>(), row, rows.last, body, totals);
  over_whole_vectors(hn::CappedTag<double, 1>(), row, rows.last, body, totals);
  return totals;
}

}  // namespace diasolve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

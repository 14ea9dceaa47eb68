#include "solver/time/leapfrog_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/time/leapfrog_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "devices/host/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::HWY_NAMESPACE {

template <bool per_row>
struct Leap {
  LeapfrogUpdate u;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& squares, Sum&, Sum&) const {
    fetch_ahead(row, u.previous);
    if constexpr (per_row) fetch_ahead(row, u.carries, u.pushes);
    const auto carry = per_row ? hn::LoadU(tag, u.carries + row) : hn::Set(tag, u.carry);
    const auto push = per_row ? hn::LoadU(tag, u.pushes + row) : hn::Set(tag, u.push);
    const auto x = hn::LoadU(tag, u.x + row);
    const auto coasting = hn::Mul(carry, hn::Sub(x, hn::LoadU(tag, u.previous + row)));
    const auto next = hn::Add(x, hn::NegMulAdd(push, hn::LoadU(tag, u.next + row), coasting));
    hn::StoreU(next, tag, u.next + row);
    squares = hn::MulAdd(next, next, squares);
  }
};

double LeapRows(const LeapfrogUpdate& update, RowRange rows) {
  return (update.pushes ? over_rows(rows, Leap<true>{update})
                        : over_rows(rows, Leap<false>{update}))[0];
}

}  // namespace diasolve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diasolve {

HWY_EXPORT(LeapRows);

double leap(const LeapfrogUpdate& update, RowRange rows) {
  return HWY_DYNAMIC_DISPATCH(LeapRows)(update, rows);
}

}  // namespace diasolve
#endif

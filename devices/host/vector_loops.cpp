#include "devices/host/vector_loops.hpp"

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/host/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "devices/host/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::HWY_NAMESPACE {
namespace {

using host::Operands;

template <bool by_row, class Tag>
HWY_INLINE auto factor_at(Tag tag, const Operands& o, int which, Index row) {
  if constexpr (by_row) {
    return hn::LoadU(tag, o.factors[which] + row);
  } else {
    return hn::Set(tag, o.weights[which]);
  }
}

template <int terms>
struct Combine {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum&, Sum&, Sum&) const {
    auto sum = hn::Zero(tag);
    for (int i = 0; i < terms; ++i) {
      fetch_ahead(row, o.inputs[i]);
      sum = hn::MulAdd(hn::Set(tag, o.weights[i]), hn::LoadU(tag, o.inputs[i] + row), sum);
    }
    hn::StoreU(sum, tag, o.x + row);
  }
};

template <bool by_row>
struct ScaleRows {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum&, Sum&, Sum&) const {
    const auto u = hn::LoadU(tag, o.inputs[0] + row);
    hn::StoreU(hn::Mul(factor_at<by_row>(tag, o, 0, row), u), tag, o.x + row);
  }
};

struct SumDots {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& uv, Sum& vv, Sum&) const {
    const auto v = hn::LoadU(tag, o.inputs[1] + row);
    uv = hn::MulAdd(hn::LoadU(tag, o.inputs[0] + row), v, uv);
    vv = hn::MulAdd(v, v, vv);
  }
};

struct Advance {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& rr, Sum&, Sum&) const {
    const auto step = hn::Set(tag, o.weights[0]);
    const auto x = hn::MulAdd(step, hn::LoadU(tag, o.inputs[0] + row), hn::LoadU(tag, o.x + row));
    const auto r =
        hn::NegMulAdd(step, hn::LoadU(tag, o.inputs[1] + row), hn::LoadU(tag, o.r + row));
    hn::StoreU(x, tag, o.x + row);
    hn::StoreU(r, tag, o.r + row);
    rr = hn::MulAdd(r, r, rr);
  }
};

template <bool by_row>
struct AdvanceAndTurn {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& rr, Sum& rz, Sum& zz) const {
    fetch_ahead(row, o.p, o.x, o.q, o.r);
    if constexpr (by_row) fetch_ahead(row, o.factors[0]);
    const auto step = hn::Set(tag, o.weights[1]);
    const auto p = hn::LoadU(tag, o.p + row);
    const auto x = hn::MulAdd(step, p, hn::LoadU(tag, o.x + row));
    const auto r = hn::NegMulAdd(step, hn::LoadU(tag, o.q + row), hn::LoadU(tag, o.r + row));
    const auto z = hn::Mul(factor_at<by_row>(tag, o, 0, row), r);
    hn::StoreU(x, tag, o.x + row);
    hn::StoreU(r, tag, o.r + row);
    hn::StoreU(hn::MulAdd(hn::Set(tag, o.weights[2]), p, z), tag, o.p + row);
    rr = hn::MulAdd(r, r, rr);
    rz = hn::MulAdd(r, z, rz);
    zz = hn::MulAdd(z, z, zz);
  }
};

template <bool by_row>
struct SumProducts {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& pq, Sum& zq, Sum& qq) const {
    const auto q = hn::LoadU(tag, o.q + row);
    const auto scaled_q = hn::Mul(factor_at<by_row>(tag, o, 0, row), q);
    pq = hn::MulAdd(hn::LoadU(tag, o.p + row), q, pq);
    zq = hn::MulAdd(hn::LoadU(tag, o.r + row), scaled_q, zq);
    qq = hn::MulAdd(q, scaled_q, qq);
  }
};

template <bool by_row>
struct Leap {
  Operands o;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& squares, Sum&, Sum&) const {
    fetch_ahead(row, o.inputs[1]);
    if constexpr (by_row) fetch_ahead(row, o.factors[0], o.factors[1]);
    const auto carry = factor_at<by_row>(tag, o, 0, row);
    const auto push = factor_at<by_row>(tag, o, 1, row);
    const auto now = hn::LoadU(tag, o.inputs[0] + row);
    const auto coasting = hn::Mul(carry, hn::Sub(now, hn::LoadU(tag, o.inputs[1] + row)));
    const auto next = hn::Add(now, hn::NegMulAdd(push, hn::LoadU(tag, o.x + row), coasting));
    hn::StoreU(next, tag, o.x + row);
    squares = hn::MulAdd(next, next, squares);
  }
};

template <class Body>
ThreeSums run(const Operands& o, RowRange rows) {
  return over_rows(rows, Body{o});
}

template <template <bool> class Body>
ThreeSums run_by_factors(const Operands& o, RowRange rows) {
  return o.factors[0] ? run<Body<true>>(o, rows) : run<Body<false>>(o, rows);
}

ThreeSums combine(const Operands& o, RowRange rows) {
  if (!o.inputs[0]) return run<Combine<0>>(o, rows);
  if (!o.inputs[1]) return run<Combine<1>>(o, rows);
  return o.inputs[2] ? run<Combine<3>>(o, rows) : run<Combine<2>>(o, rows);
}

[[maybe_unused]] constexpr host::VectorLoops all_loops{combine,
                                                       run_by_factors<ScaleRows>,
                                                       run<SumDots>,
                                                       run<Advance>,
                                                       run_by_factors<AdvanceAndTurn>,
                                                       run_by_factors<SumProducts>,
                                                       run_by_factors<Leap>};

}  // namespace
}  // namespace diasolve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diasolve::host {

const VectorLoops& vector_loops(std::string_view instruction_set) {
  const VectorLoops* loops = &HWY_STATIC_DISPATCH(all_loops);
  if (instruction_set == "avx512") loops = HWY_CHOOSE_AVX3(all_loops);
  if (instruction_set == "avx2") loops = HWY_CHOOSE_AVX2(all_loops);
  if (instruction_set == "neon") loops = HWY_CHOOSE_NEON(all_loops);
  return *loops;
}

}  // namespace diasolve::host
#endif

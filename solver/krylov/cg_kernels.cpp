#include "solver/krylov/cg_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/krylov/cg_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "devices/host/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::HWY_NAMESPACE {

template <bool per_row, class Tag>
HWY_INLINE auto scale_at(Tag tag, const CgVectors& v, Index row) {
  if constexpr (per_row) {
    return hn::LoadU(tag, v.scales + row);
  } else {
    return hn::Set(tag, v.scale);
  }
}

template <bool per_row>
struct AdvanceAndTurn {
  CgVectors v;
  double alpha;
  double beta;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& rr, Sum& rz, Sum& zz) const {
    fetch_ahead(row, v.p, v.x, v.q, v.r);
    if constexpr (per_row) fetch_ahead(row, v.scales);
    const auto step = hn::Set(tag, alpha);
    const auto p = hn::LoadU(tag, v.p + row);
    const auto x = hn::MulAdd(step, p, hn::LoadU(tag, v.x + row));
    const auto r = hn::NegMulAdd(step, hn::LoadU(tag, v.q + row), hn::LoadU(tag, v.r + row));
    const auto z = hn::Mul(scale_at<per_row>(tag, v, row), r);
    hn::StoreU(x, tag, v.x + row);
    hn::StoreU(r, tag, v.r + row);
    hn::StoreU(hn::MulAdd(hn::Set(tag, beta), p, z), tag, v.p + row);
    rr = hn::MulAdd(r, r, rr);
    rz = hn::MulAdd(r, z, rz);
    zz = hn::MulAdd(z, z, zz);
  }
};

template <bool per_row>
struct SumProducts {
  CgVectors v;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& pq, Sum& zq, Sum& qq) const {
    const auto q = hn::LoadU(tag, v.q + row);
    const auto scaled_q = hn::Mul(scale_at<per_row>(tag, v, row), q);
    pq = hn::MulAdd(hn::LoadU(tag, v.p + row), q, pq);
    zq = hn::MulAdd(hn::LoadU(tag, v.r + row), scaled_q, zq);
    qq = hn::MulAdd(q, scaled_q, qq);
  }
};

struct Advance {
  CgVectors v;
  double alpha;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& rr, Sum&, Sum&) const {
    const auto step = hn::Set(tag, alpha);
    const auto x = hn::MulAdd(step, hn::LoadU(tag, v.p + row), hn::LoadU(tag, v.x + row));
    const auto r = hn::NegMulAdd(step, hn::LoadU(tag, v.q + row), hn::LoadU(tag, v.r + row));
    hn::StoreU(x, tag, v.x + row);
    hn::StoreU(r, tag, v.r + row);
    rr = hn::MulAdd(r, r, rr);
  }
};

struct Turn {
  CgVectors v;
  double beta;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum&, Sum&, Sum&) const {
    fetch_ahead(row, v.p, v.z);
    const auto p = hn::LoadU(tag, v.p + row);
    hn::StoreU(hn::MulAdd(hn::Set(tag, beta), p, hn::LoadU(tag, v.z + row)), tag, v.p + row);
  }
};

struct Dots {
  const double* a;
  const double* b;

  template <class Tag, class Sum>
  HWY_INLINE void operator()(Tag tag, Index row, Sum& ab, Sum& bb, Sum&) const {
    const auto right = hn::LoadU(tag, b + row);
    ab = hn::MulAdd(hn::LoadU(tag, a + row), right, ab);
    bb = hn::MulAdd(right, right, bb);
  }
};

void AdvanceAndTurnRows(const CgVectors& v, double alpha, double beta, RowRange rows,
                        CgSums& sums) {
  const auto [rr, rz, zz] = v.scales ? over_rows(rows, AdvanceAndTurn<true>{v, alpha, beta})
                                     : over_rows(rows, AdvanceAndTurn<false>{v, alpha, beta});
  sums.rr += rr;
  sums.rz += rz;
  sums.zz += zz;
}

void SumProductsRows(const CgVectors& v, RowRange rows, CgSums& sums) {
  const auto [pq, zq, qq] =
      v.scales ? over_rows(rows, SumProducts<true>{v}) : over_rows(rows, SumProducts<false>{v});
  sums.pq += pq;
  sums.zq += zq;
  sums.qq += qq;
}

void AdvanceRows(const CgVectors& v, double alpha, RowRange rows, CgSums& sums) {
  sums.rr += over_rows(rows, Advance{v, alpha})[0];
}

void TurnRows(const CgVectors& v, double beta, RowRange rows) { over_rows(rows, Turn{v, beta}); }

ThreeSums DotsRows(const double* a, const double* b, RowRange rows) {
  return over_rows(rows, Dots{a, b});
}

}  // namespace diasolve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diasolve {

HWY_EXPORT(AdvanceAndTurnRows);
HWY_EXPORT(SumProductsRows);
HWY_EXPORT(AdvanceRows);
HWY_EXPORT(TurnRows);
HWY_EXPORT(DotsRows);

void advance_and_turn(const CgVectors& v, double alpha, double beta, RowRange rows, CgSums& sums) {
  HWY_DYNAMIC_DISPATCH(AdvanceAndTurnRows)(v, alpha, beta, rows, sums);
}

void sum_products(const CgVectors& v, RowRange rows, CgSums& sums) {
  HWY_DYNAMIC_DISPATCH(SumProductsRows)(v, rows, sums);
}

void advance(const CgVectors& v, double alpha, RowRange rows, CgSums& sums) {
  HWY_DYNAMIC_DISPATCH(AdvanceRows)(v, alpha, rows, sums);
}

void sum_preconditioned(const CgVectors& v, RowRange rows, CgSums& sums) {
  const auto dots = HWY_DYNAMIC_DISPATCH(DotsRows)(v.r, v.z, rows);
  sums.rz += dots[0];
  sums.zz += dots[1];
}

void turn(const CgVectors& v, double beta, RowRange rows) {
  HWY_DYNAMIC_DISPATCH(TurnRows)(v, beta, rows);
}

void sum_curvature(const CgVectors& v, RowRange rows, CgSums& sums) {
  sums.pq += HWY_DYNAMIC_DISPATCH(DotsRows)(v.p, v.q, rows)[0];
}

}  // namespace diasolve
#endif

// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_PANEL_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_PANEL_LOOPS_INL
#undef DIASOLVE_PANEL_LOOPS_INL
#else
#define DIASOLVE_PANEL_LOOPS_INL
#endif

#include "devices/host/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::host::HWY_NAMESPACE {

// A panel's row is as wide as a slice is tall, so Sums<n> holds n of its rows.
static_assert(panel_width == slice_rows);
using PanelSums = Sums<1>;

/// Asks for one row of each panel that the vector work will soon need.
HWY_INLINE void fetch_for_later(const PanelsAhead& ahead, std::ptrdiff_t row) {
  for (const double* panel : ahead) hwy::Prefetch(panel + panel_width * row);
}

/// Adds value times x's row to row `target` of the sums.
template <int count>
HWY_INLINE void add_product_to(Sums<count>& sums, int target, double value, const PanelSums& x) {
  const Vector factor = hn::Set(tag, value);
  for (int k = 0; k < x.size; ++k) {
    Vector& sum = sums.vectors[target * x.size + k];
    sum = hn::MulAdd(factor, x.vectors[k], sum);
  }
}

HWY_INLINE PanelSums panel_row(const double* row) {
  PanelSums loaded;
  for (int k = 0; k < loaded.size; ++k) loaded.vectors[k] = load(row + k * lanes);
  return loaded;
}

HWY_INLINE PanelSums sum_row(const CsrView& matrix, Index row, const double* x) {
  const Index* column = matrix.column_indices.data() + matrix.row_starts[row];
  const double* value = matrix.values.data() + matrix.row_starts[row];
  const Index* const end = column + matrix.row_length(row);
  const auto add = [&](int k, PanelSums& to) HWY_ATTR {
    add_product_to(to, 0, value[k], panel_row(x + panel_width * std::ptrdiff_t{column[k]}));
  };
  // One set of sums would wait for its own last addition.
  PanelSums sums;
  PanelSums others;
  for (; end - column >= 2; column += 2, value += 2) {
    add(0, sums);
    add(1, others);
  }
  if (column != end) add(0, sums);
  sums.add(others);
  return sums;
}

/// Adds `width` strands that lie side by side, so that each row of x is loaded once for them all.
template <int width, int count>
HWY_INLINE void add_strands(const Strand* strands, std::ptrdiff_t i, const double* x,
                            Sums<count>& sums) {
  const double* window = opaque(x + panel_width * std::ptrdiff_t{strands->offset});
  const double* values[width];
  for (int j = 0; j < width; ++j) {
    values[j] = opaque(strands[j].values + i * strands[j].stride);
    hwy::Prefetch(values[j] + 16);
  }
#pragma GCC unroll 16
  for (int column = 0; column < count + width - 1; ++column) {
    const PanelSums factors = panel_row(window + panel_width * column);
#pragma GCC unroll 16
    for (int j = 0; j < width; ++j) {
      if (const int row = column - j; row >= 0 && row < count)
        add_product_to(sums, row, values[j][row * strands[j].stride], factors);
    }
  }
}

template <int count>
HWY_INLINE void multiply_panel_rows(std::span<const Strand> strands, std::ptrdiff_t first,
                                    std::ptrdiff_t i, const double* x, double* y) {
  Sums<count> sums;
  x += panel_width * (first + i);
  for (const Strand *strand = strands.data(), *end = strand + strands.size(); strand != end;) {
    if (end - strand >= 3 && strand[2].offset == strand->offset + 2) {
      add_strands<3>(std::exchange(strand, strand + 3), i, x, sums);
    } else {
      add_strands<1>(strand++, i, x, sums);
    }
  }
  sums.store(y + panel_width * (first + i));
}

inline void multiply_panel_groups(const BlockPart& part, RowRange rows, const double* x, double* y,
                                  const PanelsAhead& ahead) {
  const Index* start = &part.group_starts[(rows.first - part.footprint.rows.first) / group_rows];
  const Index* const columns = part.columns.data();
  for (std::ptrdiff_t row = rows.first; row < rows.last; row += group_rows, ++start) {
    for (int k = 0; k < group_rows; ++k) fetch_for_later(ahead, row + k);
    Sums<group_rows> sums;
    const double* values = part.values.data() + std::size_t{group_rows} * start[0];
    for (Index block = start[0]; block < start[1]; ++block, values += group_rows) {
      const PanelSums factors = panel_row(x + panel_width * std::ptrdiff_t{columns[block]});
      for (int k = 0; k < group_rows; ++k) add_product_to(sums, k, values[k], factors);
    }
    std::array<double, group_rows * panel_width> short_group;
    double* const target =
        rows.last - row >= group_rows ? y + panel_width * row : short_group.data();
    sums.store(target);
    if (target == short_group.data())
      std::copy_n(target, panel_width * (rows.last - row), y + panel_width * row);
  }
}

inline void multiply_panel_run(std::span<const Strand> strands, RowRange run, const double* x,
                               double* y, const PanelsAhead& ahead) {
  constexpr int count = std::min(most_slices, 4);
  if (run.size() < count) {
    for (Index i = 0; i < run.size(); ++i) multiply_panel_rows<1>(strands, run.first, i, x, y);
    return;
  }
  for (Index i = 0; i < run.size(); i += count) {
    i = std::min(i, run.size() - count);  // the last rows overlap those before
    for (int k = 0; k < count; ++k) fetch_for_later(ahead, run.first + i + k);
    multiply_panel_rows<count>(strands, run.first, i, x, y);
  }
}

inline void multiply_panel_csr(const CsrView& given, RowRange rows, const double* x, double* y,
                               const PanelsAhead& ahead) {
  const CsrView matrix = given;  // a copy, which stores cannot change
  for (Index row = rows.first; row < rows.last; ++row) {
    fetch_for_later(ahead, row);
    sum_row(matrix, row, x).store(y + panel_width * std::ptrdiff_t{row});
  }
}

HWY_INLINE void add_to(PanelRow& total, const PanelSums& sums) {
  for (int k = 0; k < sums.size; ++k)
    hn::StoreU(hn::Add(load(&total[k * lanes]), sums.vectors[k]), tag, &total[k * lanes]);
}

inline void advance_and_turn_panels(const PanelStep& given, RowRange rows, PanelCgSums& totals) {
  const PanelStep o = given;
  PanelSums rr;
  PanelSums rz;
  for (std::ptrdiff_t row = rows.first; row < rows.last; ++row) {
    const Vector factor = hn::Set(tag, o.factors[row]);
    for (int k = 0; k < rr.size; ++k) {
      const std::ptrdiff_t at = panel_width * row + k * lanes;
      const Vector alpha = load(&o.alpha[k * lanes]);
      const Vector p = load(o.p + at);
      const Vector x = hn::MulAdd(alpha, p, load(o.x + at));
      const Vector r = hn::NegMulAdd(alpha, load(o.q + at), load(o.r + at));
      const Vector z = hn::Mul(factor, r);
      hn::StoreU(x, tag, o.x + at);
      hn::StoreU(r, tag, o.r + at);
      hn::StoreU(hn::MulAdd(load(&o.beta[k * lanes]), p, z), tag, o.p + at);
      rr.vectors[k] = hn::MulAdd(r, r, rr.vectors[k]);
      rz.vectors[k] = hn::MulAdd(r, z, rz.vectors[k]);
    }
  }
  add_to(totals.rr, rr);
  add_to(totals.rz, rz);
}

inline void sum_panel_products(const PanelStep& o, RowRange rows, PanelCgSums& totals) {
  PanelSums pq;
  PanelSums zq;
  PanelSums qq;
  for (std::ptrdiff_t row = rows.first; row < rows.last; ++row) {
    const Vector factor = hn::Set(tag, o.factors[row]);
    for (int k = 0; k < pq.size; ++k) {
      const std::ptrdiff_t at = panel_width * row + k * lanes;
      const Vector q = load(o.q + at);
      const Vector scaled_q = hn::Mul(factor, q);
      pq.vectors[k] = hn::MulAdd(load(o.p + at), q, pq.vectors[k]);
      zq.vectors[k] = hn::MulAdd(load(o.r + at), scaled_q, zq.vectors[k]);
      qq.vectors[k] = hn::MulAdd(q, scaled_q, qq.vectors[k]);
    }
  }
  add_to(totals.pq, pq);
  add_to(totals.zq, zq);
  add_to(totals.qq, qq);
}

constexpr PanelLoops panel_loops{multiply_panel_csr, multiply_panel_run, multiply_panel_groups,
                                 advance_and_turn_panels, sum_panel_products};

}  // namespace diasolve::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

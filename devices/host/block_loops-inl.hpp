// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_BLOCK_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_BLOCK_LOOPS_INL
#undef DIASOLVE_BLOCK_LOOPS_INL
#else
#define DIASOLVE_BLOCK_LOOPS_INL
#endif

#include "devices/host/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::host::HWY_NAMESPACE {

inline void multiply_groups(const BlockPart& part, RowRange rows, const double* x, double* y) {
  constexpr hn::CappedTag<double, group_rows> group_tag;
  constexpr int width = hn::MaxLanes(group_tag);
  constexpr int vectors = group_rows / width;
  constexpr int sets = 4;  // of sums, so that none waits for its own last addition
  const Index* start = &part.group_starts[(rows.first - part.footprint.rows.first) / group_rows];
  const Index* column = part.columns.data() + *start;
  const double* values = part.values.data() + std::size_t{group_rows} * *start;
  for (std::ptrdiff_t row = rows.first; row < rows.last; row += group_rows) {
    hn::Vec<decltype(group_tag)> sums[sets][vectors];
    const auto add_block = [&](int set) HWY_ATTR {
      const auto factor = hn::Set(group_tag, x[*column++]);
      for (int k = 0; k < vectors; ++k, values += width)
        sums[set][k] = hn::MulAdd(hn::Load(group_tag, values), factor, sums[set][k]);
    };
    for (auto& set : sums) {
      for (auto& sum : set) sum = hn::Zero(group_tag);
    }
    const Index* const end = part.columns.data() + *++start;
    while (end - column >= sets) {
      prefetch<2>(values + stream_lookahead);
      for (int set = 0; set < sets; ++set) add_block(set);
    }
    while (column != end) add_block(0);
    std::array<double, group_rows> short_group;
    double* const target = rows.last - row >= group_rows ? y + row : short_group.data();
    for (int k = 0; k < vectors; ++k) {
      hn::StoreU(hn::Add(hn::Add(sums[0][k], sums[1][k]), hn::Add(sums[2][k], sums[3][k])),
                 group_tag, target + k * width);
    }
    if (target == short_group.data()) std::copy_n(target, rows.last - row, y + row);
  }
}

}  // namespace diasolve::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

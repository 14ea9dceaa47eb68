// Highway compiles this file once for each instruction set, by including it again.

#include "devices/host/simd.hpp"

#include <utility>
#include <vector>

// Other sets would add build time and no speed, or have vectors of no fixed size.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/host/simd.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "devices/host/block_loops-inl.hpp"
#include "devices/host/panel_loops-inl.hpp"
#include "devices/host/stencil_loops-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::host::HWY_NAMESPACE {
namespace {

// Value policies: where a term's values are, for a block of so many slices. A `distant` matrix is
// too large for the cache, so its values are asked for ahead of their use.

struct Tabled {
  static constexpr int words = 2;
  static constexpr bool same_in_every_slice = true;
  const double* table;

  template <int slices>
  HWY_INLINE const double* next(const Index* term) const {
    return table + term[1];
  }
};

template <class Value, bool distant>
struct Paired {
  static constexpr int words = 2;
  static constexpr bool same_in_every_slice = false;
  const Value* pairs;
  std::ptrdiff_t row;  // counted from the part's first
  std::ptrdiff_t lookahead;

  template <int slices>
  HWY_INLINE const Value* next(const Index* term) const {
    const Value* values = opaque(pairs + (row + term[1]));
    if constexpr (distant) prefetch<slices>(values + lookahead);
    return values;
  }
};

template <class Value, bool distant>
struct Streamed {
  static constexpr int words = 1;
  static constexpr bool same_in_every_slice = false;
  const Value* values;

  template <int slices>
  HWY_INLINE const Value* next(const Index* /*term*/) {
    if constexpr (distant) prefetch<slices>(values + stream_lookahead);
    return std::exchange(values, values + slices * slice_rows);
  }
};

/// Adds one term, and returns the rest of the list.
template <int slices, class Policy>
HWY_INLINE const Index* add_term(const Index* term, Policy& policy, const double* x,
                                 Sums<slices>& sums) {
  const double* window = opaque(x + term[0]);
  const auto* values = policy.template next<slices>(term);
  for (int k = 0; k < sums.size; ++k) {
    const Vector factor =
        load(values + (Policy::same_in_every_slice ? k % vectors_per_slice : k) * lanes);
    sums.vectors[k] = hn::MulAdd(factor, load(window + k * lanes), sums.vectors[k]);
  }
  return term + Policy::words;
}

template <int slices, class Policy>
HWY_INLINE const Index* add_terms(const Index* term, Index terms, Policy& policy, const double* x,
                                  Sums<slices>& sums) {
  if (terms == 0) return term;
  const Index* end = term + terms * Policy::words;
  if constexpr (Sums<slices>::size < 4) {
    // So few sums would each wait for their own last addition. Alternate with a second set.
    Sums<slices> others;
    if (terms % 2 != 0) term = add_term(term, policy, x, sums);
    while (term != end) term = add_term(add_term(term, policy, x, others), policy, x, sums);
    sums.add(others);
  } else {
    while (term != end) term = add_term(term, policy, x, sums);
  }
  return end;
}

/// Adds terms that also stand for their mirror images, whose products go to `later` rows.
template <int slices, class Policy>
HWY_INLINE const Index* add_folded_terms(const Index* term, Index terms, Policy& policy,
                                         const double* x, double* later, Sums<slices>& sums) {
  for (const Index* end = term + terms; term != end; ++term) {
    const double* own = opaque(x);
    const double* window = opaque(x + term[0]);
    double* mirrors = opaque(later + term[0]);
    const auto* values = policy.template next<slices>(term);
    for (int k = 0; k < sums.size; ++k) {
      const Vector factor = load(values + k * lanes);
      sums.vectors[k] = hn::MulAdd(factor, load(window + k * lanes), sums.vectors[k]);
      hn::StoreU(hn::MulAdd(factor, load(own + k * lanes), load(mirrors + k * lanes)), tag,
                 mirrors + k * lanes);
    }
  }
  // Only now, since a near diagonal's mirror images lie in this same block.
  for (int k = 0; k < sums.size; ++k) {
    sums.vectors[k] = hn::Add(sums.vectors[k], load(later + k * lanes));
  }
  return term;
}

/// Walks down a stripe's blocks.
template <class Value, bool distant, bool folded>
struct BlockCursor {
  Tabled tabled;
  Paired<Value, distant> paired;
  Streamed<Value, distant> streamed;
  const double* x;  // at the current row, as the next two are
  double* y;
  double* folded_sums;
  bool past_cache;

  /// Finds the code for the block's height.
  template <int slices = most_slices>
  HWY_INLINE void multiply(Index slices_in_block, const Index* list) {
    if constexpr (slices > 1) {
      if (slices_in_block == slices) return multiply_exactly<slices>(list);
      multiply<slices - 1>(slices_in_block, list);
    } else {
      multiply_exactly<1>(list);
    }
  }

  template <int slices>
  HWY_INLINE void multiply_exactly(const Index* list) {
    if constexpr (distant) prefetch<slices>(x + list[largest_offset] + stream_lookahead);
    Sums<slices> sums;
    const Index* term = list + list_head_words;
    term = add_terms(term, list[tabled_terms], tabled, x, sums);
    if constexpr (folded) {
      term = add_folded_terms(term, list[paired_terms], streamed, x, folded_sums, sums);
      folded_sums += slices * slice_rows;
    } else {
      term = add_terms(term, list[paired_terms], paired, x, sums);
    }
    add_terms(term, list[streamed_terms], streamed, x, sums);
    if (distant && past_cache) {
      sums.store_past_cache(y);
    } else {
      sums.store(y);
    }
    x += slices * slice_rows;
    y += slices * slice_rows;
    paired.row += slices * slice_rows;
  }
};

template <class Value, bool distant, bool folded = false>
HWY_NOINLINE void multiply_slices(const Part& part, const Stripe& stripe, const double* x,
                                  double* y, double* folded_sums, Stores stores) {
  const Slices& slices = part.slices;
  const RowRange rows = stripe.footprint.rows;
  BlockCursor<Value, distant, folded> cursor{
      .tabled = {slices.table.data()},
      .paired = {slices.pairs.data<Value>(), rows.first - part.footprint.rows.first,
                 part.prefetch_rows},
      .streamed = {slices.stream.data<Value>() + stripe.slices.first_streamed},
      .x = x + rows.first,
      .y = y + rows.first,
      .folded_sums = folded_sums,
      // The remainder is about to add to y.
      .past_cache = stores == Stores::past_cache && stripe.remainder.empty() &&
                    reinterpret_cast<std::uintptr_t>(y) % 16 == 0};
  const Index* lists = slices.lists.data();
  const auto [first, last] = stripe.slices.blocks;
  for (const Block block : std::span(slices.blocks).subspan(first, last - first)) {
    cursor.multiply(block.slices, lists + block.list);
  }
  // A short last slice is all in the remainder.
  std::fill(cursor.y, y + rows.last, 0.0);
}

/// x at the given columns. On Zen 5, single loads take half the time of the gather instruction.
template <class D, class Column>
HWY_INLINE hn::Vec<D> gather(D d, const double* x, const Column* columns) {
  constexpr std::size_t count = hn::MaxLanes(D());
  if constexpr (count == 1) {
    return hn::Set(d, x[columns[0]]);
  } else {
#if HWY_TARGET != HWY_SCALAR
    if constexpr (count == 2) {
      return hn::InterleaveLower(d, hn::Set(d, x[columns[0]]), hn::Set(d, x[columns[1]]));
    } else {
      const hn::Half<D> half;
      return hn::Combine(d, gather(half, x, columns + count / 2), gather(half, x, columns));
    }
#endif
  }
}

/// Scattered entries, taken eight at a time.
template <class Value, class Column>
struct StepCursor {
  const Value* values;
  const Column* columns;
  const double* x;

  HWY_INLINE Sums<1> sum(Index steps) {
    Sums<1> sums;
    for (Index step = 0; step < steps; ++step, values += slice_rows, columns += slice_rows) {
      hwy::Prefetch(values + stream_lookahead);
      hwy::Prefetch(columns + stream_lookahead);
      for (int k = 0; k < sums.size; ++k) {
        sums.vectors[k] = hn::MulAdd(load(values + k * lanes), gather(tag, x, columns + k * lanes),
                                     sums.vectors[k]);
      }
    }
    return sums;
  }

  HWY_INLINE double total(Index steps) {
    const Sums<1> sums = sum(steps);
    Vector all = sums.vectors[0];
    for (int k = 1; k < sums.size; ++k) all = hn::Add(all, sums.vectors[k]);
    return hn::GetLane(hn::SumOfLanes(tag, all));
  }
};

template <class Value, class Column>
HWY_NOINLINE void add_remainder(const Remainder& remainder, const RemainderOfStripe& stripe,
                                const Column* columns, const double* x, double* y) {
  StepCursor<Value, Column> cursor{remainder.values.data<Value>() + stripe.first_value,
                                   columns + stripe.first_column, x + stripe.reads.first};
  for (std::size_t k = stripe.long_rows.first; k < stripe.long_rows.last; ++k) {
    const LongRow& row = remainder.long_rows[k];
    y[row.row] += cursor.total(row.steps);
  }
  for (std::size_t k = stripe.groups.first; k < stripe.groups.last; ++k) {
    const RowGroup& group = remainder.groups[k];
    alignas(64) SliceValues sums;
    cursor.sum(group.steps).store(sums.data());
    for (int lane = 0; lane < slice_rows; ++lane) y[group.rows[lane]] += sums[lane];
  }
}

template <class Value>
void multiply_stripe_of(const Part& part, const Stripe& stripe, const double* x, double* y,
                        double* folded_sums, Stores stores) {
  if (part.folded_reach > 0) {
    multiply_slices<Value, true, true>(part, stripe, x, y, folded_sums, stores);
  } else if (part.prefetch_rows > 0) {
    multiply_slices<Value, true>(part, stripe, x, y, folded_sums, stores);
  } else {
    multiply_slices<Value, false>(part, stripe, x, y, folded_sums, stores);
  }
  if (stripe.remainder.empty()) return;
  const Remainder& remainder = part.remainder;
  y += stripe.footprint.rows.first;
  if (stripe.remainder.near) {
    add_remainder<Value>(remainder, stripe.remainder, remainder.near_columns.data(), x, y);
  } else {
    add_remainder<Value>(remainder, stripe.remainder, remainder.far_columns.data(), x, y);
  }
}

void multiply_stripe(const Part& part, const Stripe& stripe, const double* x, double* y,
                     double* folded_sums, Stores stores) {
  if (part.narrow) {
    multiply_stripe_of<float>(part, stripe, x, y, folded_sums, stores);
  } else {
    multiply_stripe_of<double>(part, stripe, x, y, folded_sums, stores);
  }
}

HWY_INLINE double sum_entries(const CsrView& matrix, Index first, Index last, const double* x) {
  const double* values = matrix.values.data();
  const Index* columns = matrix.column_indices.data();
  double sum = 0;
  // On a shorter row, adding up the lanes costs more than they save.
  if (const Index steps = (last - first) / slice_rows; steps >= 2) {
    sum = StepCursor<double, Index>{values + first, columns + first, x}.total(steps);
    first += steps * slice_rows;
  }
  for (; first < last; ++first) sum += values[first] * x[columns[first]];
  return sum;
}

void multiply_rows(const CsrView& matrix, RowRange rows, const double* x, double* y) {
  for (Index row = rows.first; row < rows.last; ++row) {
    y[row] = sum_entries(matrix, matrix.row_starts[row], matrix.row_starts[row + 1], x);
  }
}

constexpr InstructionSet loops{"",
                               most_slices,
                               multiply_stripe,
                               multiply_rows,
                               sum_entries,
                               multiply_stencil_stripe,
                               multiply_groups,
                               panel_loops};

}  // namespace
}  // namespace diasolve::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diasolve::host {

void finish_stores() { hwy::FlushStream(); }

std::span<const InstructionSet> instruction_sets() {
  static const std::vector<InstructionSet> supported = [] {
    std::vector<InstructionSet> sets;
    const auto offer = [&](std::string_view name, bool runs, const InstructionSet* loops) {
      if (runs && loops != nullptr) sets.emplace_back(*loops).name = name;
    };
    const std::int64_t targets = hwy::SupportedTargets();
    offer("avx512", (targets & HWY_AVX3) != 0, HWY_CHOOSE_AVX3(loops));
    offer("avx2", (targets & HWY_AVX2) != 0, HWY_CHOOSE_AVX2(loops));
    offer("neon", (targets & HWY_NEON) != 0, HWY_CHOOSE_NEON(loops));
    offer("portable", true, &HWY_STATIC_DISPATCH(loops));
    return sets;
  }();
  return supported;
}

}  // namespace diasolve::host
#endif

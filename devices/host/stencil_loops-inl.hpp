// Highway compiles this header once for each instruction set, so its guard toggles.
#if defined(DIASOLVE_STENCIL_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef DIASOLVE_STENCIL_LOOPS_INL
#undef DIASOLVE_STENCIL_LOOPS_INL
#else
#define DIASOLVE_STENCIL_LOOPS_INL
#endif

#include "devices/host/sums-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace diasolve::host::HWY_NAMESPACE {

/// The products of the terms, added to `sums`, in so many slices from `row` on.
template <int slices, bool distant, class Value>
HWY_INLINE void add_stencil_terms(const StencilTerms& terms, std::ptrdiff_t row, const double* x,
                                  Sums<slices>& sums) {
  for (const StencilTerm& term : terms.constant) {
    const double* window = opaque(x + (row + term.offset));
    const Vector factor = hn::Set(tag, term.constant);
    for (int k = 0; k < sums.size; ++k)
      sums.vectors[k] = hn::MulAdd(factor, load(window + k * lanes), sums.vectors[k]);
  }
  const auto add = [&](const StencilTerm& term, Sums<slices>& to) HWY_ATTR {
    const Value* values = opaque(static_cast<const Value*>(term.array) + (row + term.shift));
    const double* window = opaque(x + (row + term.offset));
    // The more arrays there are, the shorter the block, and the less is asked of each.
    if constexpr (distant) prefetch<slices>(values + (slices == 1 ? 32 : 128));
    for (int k = 0; k < to.size; ++k)
      to.vectors[k] = hn::MulAdd(load(values + k * lanes), load(window + k * lanes), to.vectors[k]);
  };
  const StencilTerm* term = terms.varying.data();
  const StencilTerm* const end = term + terms.varying.size();
  if constexpr (Sums<slices>::size < 4) {
    // So few sums would each wait for their own last addition. Alternate with a second set.
    Sums<slices> others;
    for (; end - term >= 2; term += 2) add(term[0], sums), add(term[1], others);
    sums.add(others);
  }
  for (; term != end; ++term) add(*term, sums);
}

enum class Writing { set, set_past_cache, add };

/// Takes blocks of so many slices for as long as they fit, and returns the row after them.
template <int slices, bool distant, class Value>
HWY_NOINLINE Index multiply_blocks(const StencilTerms terms, RowRange rows, const double* x,
                                   double* y, Offset largest_offset, Writing writing) {
  Index row = rows.first;
  for (; rows.last - row >= slices * slice_rows; row += slices * slice_rows) {
    if constexpr (distant) prefetch<slices>(x + row + largest_offset + stream_lookahead);
    Sums<slices> sums;
    for (int k = 0; k < sums.size && writing == Writing::add; ++k)
      sums.vectors[k] = load(y + row + k * lanes);
    add_stencil_terms<slices, distant, Value>(terms, row, x, sums);
    distant&& writing == Writing::set_past_cache ? sums.store_past_cache(y + row)
                                                 : sums.store(y + row);
  }
  return row;
}

/// For rows of any number. The last slice may overlap the one before.
template <class Value>
HWY_INLINE void multiply_few_rows(const StencilTerms& terms, RowRange rows, const double* x,
                                  double* y) {
  if (rows.size() >= slice_rows) {
    constexpr int half = (most_slices + 1) / 2;
    for (Index row = multiply_blocks<half, false, Value>(terms, rows, x, y, 0, Writing::set);
         row < rows.last; row += slice_rows) {
      row = std::min(row, rows.last - slice_rows);
      Sums<1> sums;
      add_stencil_terms<1, false, Value>(terms, row, x, sums);
      sums.store(y + row);
    }
    return;
  }
  const hn::CappedTag<double, 1> one;
  for (std::ptrdiff_t row = rows.first; row < rows.last; ++row) {
    auto sum = hn::Zero(one);
    const auto add = [&](double value, Offset offset) HWY_ATTR {
      sum = hn::MulAdd(hn::Set(one, value), hn::LoadU(one, x + (row + offset)), sum);
    };
    for (const StencilTerm& term : terms.constant) add(term.constant, term.offset);
    for (const StencilTerm& term : terms.varying)
      add(static_cast<const Value*>(term.array)[row + term.shift], term.offset);
    hn::StoreU(sum, one, y + row);
  }
}

/// Memory serves no more arrays than this well at once, so the rest wait for another pass.
constexpr std::size_t most_streams = 9;

template <class Value>
void multiply_stencil_of(const StencilPart& part, const StencilStripe& stripe, const double* x,
                         double* y, Stores stores) {
  // A patch may read arrays that nothing else brings in.
  for (std::size_t k = stripe.patches.first; part.distant && k < stripe.patches.last; ++k) {
    for (const StencilTerm& term : part.terms_of(part.patches[k]).varying)
      hwy::Prefetch(static_cast<const Value*>(term.array) +
                    (part.patches[k].rows.first + term.shift));
  }
  const StencilTerms terms = part.terms_of(stripe.usual);
  RowRange rows = stripe.usual.rows;
  const Offset largest_offset = stripe.footprint.reads.last - rows.last;
  Writing writing = stripe.was_started ? Writing::add : Writing::set;
  if (!part.distant) {
    rows.first = multiply_blocks<most_slices, false, Value>(terms, rows, x, y, 0, writing);
  } else if (stripe.was_started) {
    // Some of these arrays are mirror images of the others, and are best read beside them.
    rows.first = multiply_blocks<1, true, Value>(terms, rows, x, y, largest_offset, writing);
  } else if (terms.varying.size() <= most_streams) {
    if (stores == Stores::past_cache && stripe.patches.first == stripe.patches.last &&
        reinterpret_cast<std::uintptr_t>(y + rows.first) % 16 == 0)
      writing = Writing::set_past_cache;
    // Many arrays in tall blocks would ask memory for too much at once.
    rows.first =
        (terms.varying.size() <= 2
             ? multiply_blocks<most_slices, true, Value>
             : multiply_blocks<2, true, Value>)(terms, rows, x, y, largest_offset, writing);
  } else {
    Index done = rows.first;
    for (StencilTerms rest = terms; !rest.varying.empty(); writing = Writing::add) {
      const std::size_t count = std::min(most_streams, rest.varying.size());
      done = multiply_blocks<2, true, Value>({rest.constant, rest.varying.first(count)}, rows, x, y,
                                             largest_offset, writing);
      rest = {{}, rest.varying.subspan(count)};
    }
    rows.first = done;
  }
  multiply_few_rows<Value>(terms, rows, x, y);
  for (std::size_t k = stripe.patches.first; k < stripe.patches.last; ++k)
    multiply_few_rows<Value>(part.terms_of(part.patches[k]), part.patches[k].rows, x, y);
  for (std::size_t k = stripe.starts.first; k < stripe.starts.last; ++k) {
    multiply_blocks<most_slices, false, Value>(part.terms_of(part.starts[k]), part.starts[k].rows,
                                               x, y, 0, Writing::set);
  }
}

inline void multiply_stencil_stripe(const StencilPart& part, const StencilStripe& stripe,
                                    const double* x, double* y, Stores stores) {
  (part.narrow ? multiply_stencil_of<float> : multiply_stencil_of<double>)(part, stripe, x, y,
                                                                           stores);
}

}  // namespace diasolve::host::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

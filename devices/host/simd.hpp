#pragma once

#include <span>
#include <string_view>

#include "devices/host/column_blocks.hpp"
#include "devices/host/packed.hpp"
#include "devices/host/panel.hpp"
#include "devices/host/stencil.hpp"

namespace diasolve::host {

enum class Stores {
  cached,
  past_cache,  // where possible; end with finish_stores
};

/// Makes this thread's stores past the cache visible to other threads.
void finish_stores();

/// Panels whose rows, counted from these pointers, a multiply asks for as it goes.
using PanelsAhead = std::array<const double*, 4>;

struct PanelLoops {
  // These three set y in the rows.
  void (*multiply_csr)(const CsrView& matrix, RowRange rows, const double* x, double* y,
                       const PanelsAhead& ahead);
  void (*multiply_run)(std::span<const Strand> strands, RowRange run, const double* x, double* y,
                       const PanelsAhead& ahead);
  void (*multiply_groups)(const BlockPart& part, RowRange rows, const double* x, double* y,
                          const PanelsAhead& ahead);
  // The parts of a PanelStep before and after its multiply. They add to the sums.
  void (*advance_and_turn)(const PanelStep& step, RowRange rows, PanelCgSums& sums);
  void (*sum_products)(const PanelStep& step, RowRange rows, PanelCgSums& sums);
};

/// The inner loops, compiled for one instruction set.
struct InstructionSet {
  std::string_view name;
  Index most_slices;  // in a block: as many as keep their sums in registers
  /// Sets y in the stripe's rows. For a folded part, `folded_sums` starts at the first of them.
  void (*multiply_stripe)(const Part& part, const Stripe& stripe, const double* x, double* y,
                          double* folded_sums, Stores stores);
  /// Sets y in these rows.
  void (*multiply_rows)(const CsrView& matrix, RowRange rows, const double* x, double* y);
  /// The sum of entries [first, last), each times its entry of x.
  double (*sum_entries)(const CsrView& matrix, Index first, Index last, const double* x);
  /// Sets y in the stripe's rows.
  void (*multiply_stencil_stripe)(const StencilPart& part, const StencilStripe& stripe,
                                  const double* x, double* y, Stores stores);
  /// Sets y in these rows, which start with a group.
  void (*multiply_groups)(const BlockPart& part, RowRange rows, const double* x, double* y);
  PanelLoops panels;
};

/// Those that this processor runs, widest first. The last is "portable".
std::span<const InstructionSet> instruction_sets();

}  // namespace diasolve::host

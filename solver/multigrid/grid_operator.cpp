#include "solver/multigrid/grid_operator.hpp"

namespace diasolve::multigrid {

GridOperator::GridOperator(const Slab& slab, Stencil stencil, bool symmetric)
    : stencil_(stencil), symmetric_(symmetric), zeros_(slab, 1) {
  int arrays = 0;
  for (int slot = 0; slot < slot_count; ++slot) {
    const bool present = holds(stencil, slot);
    if (present) slots_.push_back(slot);
    arrays_[slot] = present && (slot < centre_slot || !symmetric) ? arrays++ : no_slot;
  }
  lines_ = Lines(slab, arrays + 1);
}

Diagonal GridOperator::entries(int slot, Orientation orientation) const {
  if (!holds(stencil_, slot)) return zeros();
  const bool mirrored = symmetric_ ? slot > centre_slot : orientation == Orientation::transposed;
  return mirrored ? lines_.array(arrays_[opposite(slot)], step_of(slot))
                  : lines_.array(arrays_[slot]);
}

Lines GridOperator::column_sums() const {
  Lines sums(slab(), 1);
  const Index width = slab().sides[0];
  const RowRange planes = slab().planes();
  Lines::Writer writer(sums, planes);
  for (Index z = planes.first; z < planes.last; ++z) {
    for (Index y = 0; y < slab().sides[1]; ++y) {
      const Index line = lines_.number(y, z);
      float* sum = writer.open(y, z);
      std::copy_n(row_sums().on(line), width, sum);
      for (const int slot : slots_) {
        const float* in_row = entries(slot).on(line);
        const float* in_column = entries(slot, Orientation::transposed).on(line);
        for (Index x = 0; x < width; ++x) sum[x] += in_column[x] - in_row[x];
      }
      writer.seal_all();
      writer.close();
    }
  }
  return sums;
}

void GridOperator::move_to(const Slab& slab) {
  lines_ = lines_.moved_to(slab);
  zeros_ = Lines(slab, 1);
}

}  // namespace diasolve::multigrid

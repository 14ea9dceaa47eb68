#include "solver/multigrid/galerkin.hpp"

#include "devices/host/large_vector.hpp"

namespace diasolve::multigrid {
namespace {

constexpr std::array<int, 3> slot_strides{1, 3, 9};

/// The slots with no step along the axis at or beside which the matrix has entries. The centre is
/// the last.
std::vector<int> slots_across(Stencil stencil, int axis) {
  std::vector<int> slots;
  const int stride = slot_strides[axis];
  for (int slot = 0; slot < slot_count; ++slot) {
    if (slot == centre_slot || step_of(slot)[axis] != 0) continue;
    if (holds(stencil, slot - stride) || holds(stencil, slot) || holds(stencil, slot + stride)) {
      slots.push_back(slot);
    }
  }
  slots.push_back(centre_slot);
  return slots;
}

Stencil coarse_stencil(Stencil fine, int axis, bool collapses) {
  const int stride = collapses ? 0 : slot_strides[axis];
  Stencil stencil = 0;
  for (const int slot : slots_across(fine, axis)) {
    for (const int step : {-1, 0, 1}) stencil |= Stencil{1} << (slot + step * stride);
  }
  return stencil & ~(Stencil{1} << centre_slot);
}

/// Points the Galerkin kernel at the fine rows around each coarse line, for one thread.
class LineProduct {
 public:
  LineProduct(const GridOperator& fine, const Coarsening& coarsening, const GridOperator& coarse);

  /// The coordinates are coarse.
  void multiply(Index y, Index z, float* arrays);

 private:
  using Rows = std::array<const float*, 3>;

  float* scratch(std::size_t array) { return &scratch_[most_lanes + array * pitch_]; }
  /// A diagonal at the coarse points and at the fine points before and after them.
  Rows rows_of(const Diagonal& diagonal);
  /// Of the fine points on one side, a step across the axis away.
  Weights<const float*> weights_at(int side, const Step& step, Orientation orientation) const;

  const GridOperator& fine_;
  const Coarsening& coarsening_;
  const GridOperator& coarse_;
  int axis_;
  Index width_;
  std::ptrdiff_t pitch_;
  std::vector<int> slots_;
  std::vector<Step> steps_;
  std::array<Diagonal, slot_count> diagonals_;
  host::LargeVector<float> scratch_;
  const float* zeros_;
  float* ones_;
  float* unwanted_;
  std::vector<GalerkinColumn> columns_;

  std::array<Index, 3> point_{};  // the line's first, on the fine slab
  std::array<Index, 3> lines_{};
  std::array<bool, 2> has_fine_{};
  std::size_t next_scratch_ = 0;
};

constexpr std::size_t constant_arrays = 4;

LineProduct::LineProduct(const GridOperator& fine, const Coarsening& coarsening,
                         const GridOperator& coarse)
    : fine_(fine),
      coarsening_(coarsening),
      coarse_(coarse),
      axis_(coarsening.axis()),
      width_(coarse.slab().sides[0]),
      pitch_(coarse.slab().pitch()),
      slots_(slots_across(fine.stencil(), axis_)),
      scratch_(most_lanes +
               (constant_arrays + (axis_ == 0 ? 2 * (fine.slots().size() + 1) : 0)) * pitch_),
      zeros_(scratch(0)),
      ones_(scratch(1)),
      unwanted_(scratch(2)),
      columns_(slots_.size()) {
  std::fill_n(ones_, pitch_, 1.0F);
  for (const int slot : slots_) steps_.push_back(step_of(slot));
  for (const int slot : fine.slots()) diagonals_[slot] = fine.entries(slot);
}

LineProduct::Rows LineProduct::rows_of(const Diagonal& diagonal) {
  if (diagonal.table == nullptr) return {zeros_, zeros_, zeros_};
  if (axis_ != 0) {
    return {has_fine_[0] ? diagonal.on(lines_[0]) : zeros_, diagonal.on(lines_[1]),
            has_fine_[1] ? diagonal.on(lines_[2]) : zeros_};
  }
  float* even = scratch(next_scratch_++);
  float* odd = scratch(next_scratch_++);
  const float* all = diagonal.on(lines_[1]);
  const Index side = fine_.slab().sides[0];
  fine_.slab().team.kernels->deinterleave(all, even, odd, width_);
  odd[-1] = has_fine_[0] ? all[side - 1] : 0;
  odd[side / 2] = 0;
  return {odd - 1, even, odd};
}

Weights<const float*> LineProduct::weights_at(int side, const Step& step,
                                              Orientation orientation) const {
  std::array<Index, 3> at{step[0], point_[1] + step[1], point_[2] + step[2]};
  if (axis_ == 0) {
    at[0] = side - 1;
  } else if (has_fine_[side]) {
    at[axis_] += 2 * side - 1;
  } else {
    // Nothing lies there, or round an odd periodic side the next coarse point does.
    return side == 0 ? Weights<const float*>{ones_, zeros_} : Weights<const float*>{zeros_, ones_};
  }
  const auto [before, after] = coarsening_.weights(at[1], at[2], orientation);
  return {before + at[0], after + at[0]};
}

void LineProduct::multiply(Index y, Index z, float* arrays) {
  point_ = {0, y, z};
  point_[axis_] *= 2;
  for (const int step : {-1, 0, 1}) {
    lines_[step + 1] = fine_.lines().number(point_[1] + (axis_ == 1 ? step : 0),
                                            point_[2] + (axis_ == 2 ? step : 0));
  }
  has_fine_ = {coarsening_.is_fine(point_[axis_] - 1), coarsening_.is_fine(point_[axis_] + 1)};
  next_scratch_ = constant_arrays;
  for (std::size_t k = 0; k < slots_.size(); ++k) {
    GalerkinColumn& column = columns_[k];
    for (int along = 0; along < 3; ++along) {
      const int slot = slots_[k] + (along - 1) * slot_strides[axis_];
      const Rows rows = rows_of(diagonals_[slot]);
      for (int row = 0; row < 3; ++row) column.entries[row][along] = rows[row];
      const int array = coarse_.array_of(slot);
      column.coarse[along] = array == no_slot ? unwanted_ : arrays + array * pitch_;
    }
    for (const int side : {0, 1}) {
      column.interpolation[side] = weights_at(side, steps_[k], Orientation::plain);
    }
  }
  fine_.slab().team.kernels->galerkin(
      {.columns = columns_,
       .row_sums = rows_of(fine_.row_sums()),
       .restriction = {weights_at(0, {}, Orientation::transposed).after,
                       weights_at(1, {}, Orientation::transposed).before},
       .coarse_sums = arrays + coarse_.array_of_sums() * pitch_,
       .collapses = coarse_.slab().sides[axis_] == 1},
      width_);
}

}  // namespace

GridOperator galerkin_product(const GridOperator& fine, const Coarsening& coarsening) {
  const Slab& slab = coarsening.coarse();
  const int axis = coarsening.axis();
  GridOperator coarse(slab, coarse_stencil(fine.stencil(), axis, slab.sides[axis] == 1),
                      fine.symmetric());
  for_each_block(slab.blocks(), [&](int, RowRange block) {
    LineProduct product(fine, coarsening, coarse);
    Lines::Writer writer(coarse.lines(), block);
    for (Index z = block.first; z < block.last; ++z) {
      // A coarse plane depends on the fine ones up to two away.
      const Index centre = axis == 2 ? 2 * z : z;
      if (z > block.first && fine.lines().repeats({centre - 4, centre + 3})) {
        writer.repeat_plane(z);
        continue;
      }
      for (Index y = 0; y < slab.sides[1]; ++y) {
        product.multiply(y, z, writer.open(y, z));
        writer.seal_all();
        writer.close();
      }
    }
  });
  coarse.lines().fetch_ghosts();
  return coarse;
}

}  // namespace diasolve::multigrid

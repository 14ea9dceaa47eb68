#include "solver/multigrid/factors.hpp"

#include <cstdlib>

#include "devices/host/large_vector.hpp"
#include "solver/multigrid/kernels.hpp"

namespace diasolve::multigrid {
namespace {

constexpr int west = centre_slot - 1;

/// The slot that leads from one neighbour to another, if any does.
int slot_between(int from, int to) {
  Step step{};
  for (int axis = 0; axis < 3; ++axis) {
    step[axis] = step_of(to)[axis] - step_of(from)[axis];
    if (std::abs(step[axis]) > 1) return no_slot;
  }
  return slot_of(step);
}

Orientation flipped(Orientation orientation) {
  return orientation == Orientation::plain ? Orientation::transposed : Orientation::plain;
}

}  // namespace

/// Factors one block, a line at a time. For the lower slots k in order, with V the transpose of U:
///   L[k](i) = A[k](i) - sum over m < k of L[m](i) / D(i + m) * V[m - k](i + k),
/// and V likewise from the transpose of A. Only D recurs along the line.
class IncompleteFactors::Elimination {
 public:
  Elimination(IncompleteFactors& factors, const GridOperator& matrix, RowRange block);

  void factor_plane(Index z);

 private:
  struct Update {
    const float* multiplier;
    Diagonal entries;
  };
  /// A slot of L or of V.
  struct Entry {
    Step step;
    int array;
    Diagonal of_matrix;
    std::vector<Update> updates;
    Diagonal inverse_pivots;  // of the neighbour
    float* multiplier;        // -entry / D(i + m); null if nothing needs it
    Diagonal mirror;          // V for an entry of L
    bool in_pivot;
  };

  void plan(int slot, Orientation orientation);
  float* multiplier_of(int slot, Orientation orientation) {
    return &multipliers_[(2 * slot + (orientation == Orientation::plain ? 0 : 1)) * pitch_];
  }
  bool in_block(Index y, Index z, const Step& step) const {
    return y + step[1] >= 0 && y + step[1] < matrix_.slab().sides[1] &&
           z + step[2] >= block_.first && z + step[2] < block_.last;
  }
  void eliminate(const Entry& entry, Index line, bool inside, float* values);
  void stiffen_at_cuts(Index y, Index z);
  void factor_line(Index y, Index z);

  IncompleteFactors& factors_;
  const GridOperator& matrix_;
  const Kernels& kernels_;
  RowRange block_;
  Index width_;
  std::ptrdiff_t pitch_;
  Lines::Writer writer_;
  host::LargeVector<float> multipliers_;
  std::vector<Entry> entries_;
  std::vector<std::pair<int, Diagonal>> row_;  // by slot
  std::array<Diagonal, 2> coupling_;
  host::LargeVector<float> stiffening_;
  PivotLine pivots_{};
  std::vector<Product> updates_;
  std::vector<Product> eliminated_;
};

IncompleteFactors::Elimination::Elimination(IncompleteFactors& factors, const GridOperator& matrix,
                                            RowRange block)
    : factors_(factors),
      matrix_(matrix),
      kernels_(*matrix.slab().team.kernels),
      block_(block),
      width_(matrix.slab().sides[0]),
      pitch_(matrix.slab().pitch()),
      writer_(factors.lines_, block),
      multipliers_(pitch_ * 2 * centre_slot),
      coupling_{factors.entries(matrix, west, Orientation::plain),
                factors.entries(matrix, west, Orientation::transposed)},
      stiffening_(pitch_) {
  pivots_.entries.fill(matrix.zeros().on(0));
  pivots_.stiffening = stiffening_.data();
  for (const int slot : matrix.slots()) {
    row_.emplace_back(slot, matrix.entries(slot));
    if (slot > centre_slot) continue;
    plan(slot, Orientation::plain);
    if (factors.has_own_entries_ && !matrix.symmetric()) plan(slot, Orientation::transposed);
  }
}

void IncompleteFactors::Elimination::plan(int slot, Orientation orientation) {
  const Lines& lines = factors_.lines_;
  Entry entry{.step = step_of(slot),
              .array = factors_.array_of(slot, orientation),
              .of_matrix = matrix_.entries(slot, orientation),
              .inverse_pivots = lines.array(lines.arrays() - 1, step_of(slot)),
              .multiplier = slot == west ? nullptr : multiplier_of(slot, orientation),
              .mirror = factors_.entries(matrix_, slot, flipped(orientation)),
              .in_pivot = slot != west && orientation == Orientation::plain};
  for (const int earlier : matrix_.slots()) {
    const int between = earlier < slot ? slot_between(slot, earlier) : no_slot;
    if (between == no_slot || !holds(matrix_.stencil(), between)) continue;
    entry.updates.push_back(
        {multiplier_of(earlier, orientation),
         lines.array(factors_.array_of(between, flipped(orientation)), entry.step)});
  }
  entries_.push_back(std::move(entry));
}

void IncompleteFactors::Elimination::eliminate(const Entry& entry, Index line, bool inside,
                                               float* values) {
  if (inside) {
    updates_.clear();
    for (const Update& update : entry.updates) {
      updates_.push_back({update.multiplier, update.entries.on(line)});
    }
    kernels_.add_products(entry.of_matrix.on(line), updates_, values, width_);
    if (entry.step[0] != 0) values[entry.step[0] < 0 ? 0 : width_ - 1] = 0;
  }
  writer_.seal(values, inside ? width_ : 0, false);
}

/// Both sides of a cut would correct the whole of a jump across it, and so overshoot. Part of each
/// coupling that is left out therefore goes onto the diagonal.
void IncompleteFactors::Elimination::stiffen_at_cuts(Index y, Index z) {
  constexpr float share = 0.4F;
  std::fill(stiffening_.begin(), stiffening_.end(), 0.0F);
  const bool inner = in_block(y, z, {0, -1, -1}) && in_block(y, z, {0, 1, 1});
  if (inner && !matrix_.slab().periodic[0]) return;
  for (const int slot : matrix_.slots()) {
    const Step step = step_of(slot);
    const float* entries = pivots_.entries[slot];
    if (!in_block(y, z, step)) {
      for (Index x = 0; x < width_; ++x) stiffening_[x] -= share * entries[x];
    } else if (step[0] != 0) {
      const Index end = step[0] < 0 ? 0 : width_ - 1;
      stiffening_[end] -= share * entries[end];
    }
  }
}

void IncompleteFactors::Elimination::factor_line(Index y, Index z) {
  const Index line = factors_.lines_.number(y, z);
  float* arrays = writer_.open(y, z);
  eliminated_.clear();
  for (const Entry& entry : entries_) {
    const bool inside = in_block(y, z, entry.step);
    const float* values = entry.of_matrix.on(line);
    if (factors_.has_own_entries_) {
      values = arrays + entry.array * pitch_;
      eliminate(entry, line, inside, arrays + entry.array * pitch_);
    }
    if (entry.multiplier == nullptr) continue;
    if (inside) {
      kernels_.negate_product({values, entry.inverse_pivots.on(line)}, entry.multiplier, width_);
      if (entry.in_pivot) eliminated_.push_back({entry.multiplier, entry.mirror.on(line)});
    } else {
      std::fill_n(entry.multiplier, pitch_, 0.0F);
    }
  }
  for (const auto& [slot, entries] : row_) pivots_.entries[slot] = entries.on(line);
  pivots_.entries[centre_slot] = matrix_.row_sums().on(line);
  pivots_.eliminated = eliminated_;
  pivots_.coupling = {coupling_[0].on(line), coupling_[1].on(line)};
  stiffen_at_cuts(y, z);
  float* inverse_pivots = arrays + (factors_.lines_.arrays() - 1) * pitch_;
  kernels_.invert_pivots(pivots_, inverse_pivots, width_);
  writer_.seal(inverse_pivots, width_, false);
  writer_.close();
}

void IncompleteFactors::Elimination::factor_plane(Index z) {
  // With constant coefficients the factors settle within a few planes.
  if (z - 2 >= block_.first && z + 1 < block_.last && matrix_.lines().repeats({z - 2, z + 2}) &&
      factors_.lines_.repeats({z - 2, z})) {
    return writer_.repeat_plane(z);
  }
  for (Index y = 0; y < matrix_.slab().sides[1]; ++y) factor_line(y, z);
}

IncompleteFactors::IncompleteFactors(const GridOperator& matrix,
                                     const std::vector<RowRange>& blocks)
    : symmetric_(matrix.symmetric()) {
  int arrays = 0;
  for (const int slot : matrix.slots()) {
    if (slot > centre_slot) break;
    const Step step = step_of(slot);
    has_own_entries_ |= std::count(step.begin(), step.end(), 0) < 2;
    arrays_[slot] = arrays;
    arrays += symmetric_ ? 1 : 2;
  }
  Slab open = matrix.slab();
  open.periodic = {};
  lines_ = Lines(open, has_own_entries_ ? arrays + 1 : 1);
  for_each_block(blocks, [&](int, RowRange block) {
    Elimination elimination(*this, matrix, block);
    for (Index z = block.first; z < block.last; ++z) elimination.factor_plane(z);
  });
}

Diagonal IncompleteFactors::entries(const GridOperator& matrix, int slot,
                                    Orientation orientation) const {
  if (!has_own_entries_ || !holds(matrix.stencil(), slot)) return matrix.entries(slot, orientation);
  if (slot < centre_slot) return lines_.array(array_of(slot, orientation));
  return lines_.array(array_of(opposite(slot), flipped(orientation)), step_of(slot));
}

}  // namespace diasolve::multigrid

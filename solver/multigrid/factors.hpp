#pragma once

#include "solver/multigrid/grid_operator.hpp"

namespace diasolve::multigrid {

/// ILU(0), as (D + L) D^-1 (D + U). It leaves out the couplings between blocks and round periodic
/// sides. A point with an empty row gets an inverse pivot of 0.
class IncompleteFactors {
 public:
  IncompleteFactors(const GridOperator& matrix, const std::vector<RowRange>& blocks);

  Diagonal inverse_pivots() const { return lines_.array(lines_.arrays() - 1); }
  /// Of L or U, by the slot's side of the centre.
  Diagonal entries(const GridOperator& matrix, int slot, Orientation orientation) const;
  const Lines& lines() const { return lines_; }
  bool has_own_entries() const { return has_own_entries_; }

 private:
  class Elimination;

  /// Where L keeps a lower slot, or where U's transpose does.
  int array_of(int slot, Orientation orientation) const {
    return arrays_[slot] + (orientation == Orientation::transposed && !symmetric_ ? 1 : 0);
  }

  bool symmetric_;
  /// With couplings along the axes only, elimination changes nothing but the pivots.
  bool has_own_entries_ = false;
  std::array<int, centre_slot> arrays_{};
  Lines lines_;
};

}  // namespace diasolve::multigrid

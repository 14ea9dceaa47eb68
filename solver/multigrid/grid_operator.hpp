#pragma once

#include "solver/multigrid/lines.hpp"
#include "solver/multigrid/orientation.hpp"

namespace diasolve::multigrid {

/// One level's matrix. It keeps each row's sum in place of its diagonal entry: smooth errors see
/// only that sum, and float32 could not recover it from the entries.
class GridOperator {
 public:
  /// `stencil` holds each slot's opposite too, and not the centre.
  GridOperator(const Slab& slab, Stencil stencil, bool symmetric);

  const Slab& slab() const { return lines_.slab(); }
  Stencil stencil() const { return stencil_; }
  bool symmetric() const { return symmetric_; }
  const std::vector<int>& slots() const { return slots_; }

  /// The array that holds a slot, or no_slot. A symmetric matrix keeps only its lower half.
  int array_of(int slot) const { return arrays_[slot]; }
  int array_of_sums() const { return lines_.arrays() - 1; }
  Lines& lines() { return lines_; }
  const Lines& lines() const { return lines_; }

  /// Zeros for a slot outside the stencil.
  Diagonal entries(int slot, Orientation orientation = Orientation::plain) const;
  Diagonal row_sums() const { return lines_.array(array_of_sums()); }
  /// Those of the transpose, for this rank's own planes.
  Lines column_sums() const;
  Diagonal zeros() const { return zeros_.array(0); }

  /// Collective.
  void move_to(const Slab& slab);

 private:
  Stencil stencil_;
  bool symmetric_;
  std::vector<int> slots_;
  std::array<int, slot_count> arrays_{};
  Lines lines_;
  Lines zeros_;
};

}  // namespace diasolve::multigrid

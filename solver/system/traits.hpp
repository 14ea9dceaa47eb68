#pragma once

#include <mpi.h>

#include <vector>

#include "solver/system/halo.hpp"
#include "spmv/rows_view.hpp"

namespace diasolve {

/// A row sums to zero if its sum is at most this share of its largest entry.
inline constexpr double zero_row_sum = 1e-12;

/// A row with nothing but its diagonal entry, as a Dirichlet condition leaves it.
struct FixedRow {
  Index row;
  double diagonal;
};

/// What decides which solver suits a square matrix. All but `fixed_rows` are the same on every
/// rank.
struct Traits {
  GlobalIndex rows = 0;
  GlobalIndex nonzeros = 0;
  GlobalIndex empty_rows = 0;
  std::vector<FixedRow> fixed_rows;

  bool symmetric = false;            // to rounding
  bool free_rows_symmetric = false;  // among themselves, the fixed ones being left out
  bool positive_diagonal = false;    // in every row
  bool fixed_rows_alike = false;     // their diagonal has the free rows' sign
  int diagonal_sign = 0;             // of all the free rows; 0 if they differ, or one has a zero
  bool zero_on_diagonal = false;
  bool rows_sum_to_zero = false;  // all of them
  bool may_float = false;         // all those of some connected part may

  double dominance = 0;       // the most that a row's other |entries| add up to, in diagonals
  double mean_dominance = 0;  // the same, in the mean over the free rows
  double opposing_share = 0;  // of the couplings' weight, that with the diagonal's opposite sign

  // Of the rows' largest |entries|.
  double smallest_scale = 0;
  double largest_scale = 0;
  /// The most that a free row's |entries| and its column's differ in their sums, as a factor.
  /// Jumps in a material leave this near 1, and a poor choice of units does not.
  double lopsidedness = 1;
  /// The least that a diagonal entry other than zero is of its row's largest.
  double weakest_diagonal = 1;

  bool suits_cg() const { return free_rows_symmetric && diagonal_sign != 0; }
};

/// Collective. One pass over the entries, and up to three more unless they are plainly symmetric.
Traits examine(MPI_Comm comm, const RowsView& rows, Halo& halo);

}  // namespace diasolve

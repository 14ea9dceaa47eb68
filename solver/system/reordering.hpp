#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <vector>

#include "spmv/held_rows.hpp"

namespace diasolve {

/// A renumbering of a system's unknowns. The solver works in the new order, and the user sees only
/// the old. Methods that move entries are collective.
class Reordering {
 public:
  /// The user's own order: nothing moves.
  Reordering() = default;
  /// `positions` has the new number of each of the user's rows. The rows are shared out anew, to
  /// suit `matrix`, and cut only between blocks.
  Reordering(MPI_Comm comm, std::vector<Index> positions, const RowsView& matrix,
             Partition partition, int block_size = 1);

  bool active() const { return !positions_.empty(); }
  /// Zero for the user's own order.
  std::uint64_t fingerprint() const;

  enum class Sides { rows, columns, both };
  /// Renumbers the sides of a matrix that count the unknowns.
  RowBlock apply(RowBlock matrix, Sides sides = Sides::both) const;
  void renumber(HeldRows& matrix) const;
  /// Moves in vectors whose rows here start at `first`, in the user's order.
  VectorBlock apply(VectorBlock vectors, GlobalIndex first) const;

  // These two take this rank's part of a vector that is shared out like the reordered matrices.
  void to_solver_order(std::span<double> rows) const;
  void to_user_order(std::span<double> rows) const;

 private:
  /// The order in which to send rows to their `targets`, and how many go to each rank.
  struct Route {
    std::vector<Index> order;
    std::vector<int> counts;
  };
  Route route_to(std::span<const Index> targets) const;
  std::vector<double> scatter(std::span<const double> values, std::span<const Index> targets) const;

  MPI_Comm comm_ = MPI_COMM_NULL;
  Share rows_;
  std::vector<GlobalIndex> ends_;  // of every rank's rows
  std::vector<Index> positions_;
  std::vector<Index> origins_;  // the user's number for each of this rank's rows
};

}  // namespace diasolve

#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "support/row_block.hpp"

namespace diasolve {

/// The outputs y = C x, from the few rows of x that they need. Collective.
class Receivers {
 public:
  /// With no outputs.
  Receivers() = default;
  /// C's rows may lie on any ranks. `own` is this rank's part of x.
  Receivers(MPI_Comm comm, const RowBlock& output_matrix, const Share& own);

  std::size_t count() const { return count_; }
  /// Counted from this rank's first, and ascending.
  const std::vector<Index>& rows() const { return rows_; }

  /// `values` has those rows of each of so many states in turn. So has the answer their outputs,
  /// on every rank.
  std::vector<double> outputs(std::span<const double> values, std::size_t states) const;

 private:
  struct Term {
    Index output;
    Index place;  // in rows_
    double weight;
  };

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::size_t count_ = 0;
  std::vector<Index> rows_;
  std::vector<Term> terms_;
};

}  // namespace diasolve

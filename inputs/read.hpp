#pragma once

#include <mpi.h>

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "spmv/held_rows.hpp"

namespace diasolve {

// Everything here is collective, and throws the same AgreedError on every rank. A source is FILE,
// or FILE:NAME for one variable in it. Values are finite.

struct ReadOptions {
  Partition partition = Partition::work;
  /// The rows that this rank must get, for a matrix that has to match another. A matrix with
  /// another number of rows is refused.
  std::optional<Share> rows;
  /// The size of the system that the matrix is a part of. It may be that wide with few entries.
  GlobalIndex unknowns = -1;
  /// The most rows, columns or entries on a rank that the caller can index.
  GlobalIndex largest_index = std::numeric_limits<GlobalIndex>::max();
  /// -symmetric: whether a square matrix that holds one triangle is mirrored. Unset, it is refused.
  std::optional<bool> symmetric;
  /// Whether the right-hand sides stored with the matrix will be used, and so must fit it.
  bool needs_right_hand_sides = false;
  int threads = 1;
};

template <class Rows>
struct Input {
  Rows matrix;
  VectorBlock right_hand_sides;  // stored with the matrix, if any are and they are needed
  VectorBlock guesses;           // stored with the matrix, if any are and they fit
};
using MatrixInput = Input<RowBlock>;
using SystemInput = Input<HeldRows>;

MatrixInput read_matrix(MPI_Comm comm, const std::string& source, const ReadOptions& options);
/// The same for a matrix to solve with, which must be square. It is never held as a RowBlock.
SystemInput read_system(MPI_Comm comm, const std::string& source, const ReadOptions& options);

/// At least one vector of `rows.total` entries; any other length is refused. The vectors are the
/// columns of the file's array, or its rows if only those have that length.
VectorBlock read_vectors(MPI_Comm comm, const std::string& source, const Share& rows);

/// A small array of numbers, the same on every rank.
struct Table {
  GlobalIndex rows = 0;
  GlobalIndex columns = 0;
  std::vector<double> values;       // row after row
  std::vector<std::int64_t> lines;  // of each row in a text or CSV file, from 1; otherwise empty

  double at(GlobalIndex row, GlobalIndex column) const { return values[row * columns + column]; }
};

/// A table of at least one number.
Table read_table(MPI_Comm comm, const std::string& source, bool may_be_one_column = false);

}  // namespace diasolve

#pragma once

#include <mpi.h>

#include <limits>
#include <optional>
#include <span>
#include <string>

#include "spmv/held_rows.hpp"

// A caller's own arrays, which are checked and never changed. Faults are AgreedErrors.
namespace diasolve {

/// This rank's rows in compressed form. The ranks' rows follow one another in order. Indices count
/// from the first row's start, which is 0 or 1. A row's entries may be in any order, and repeat.
struct CsrArrays {
  GlobalIndex rows = 0;
  std::optional<GlobalIndex> columns;  // as many as all ranks' rows, if absent
  bool wide = false;                   // indices have 64 bits, and not 32
  const void* row_starts = nullptr;
  const void* column_indices = nullptr;
  const double* values = nullptr;
  GlobalIndex room = std::numeric_limits<GlobalIndex>::max();  // of the last two, if known
};

/// Collective. The rows and columns, with no entries yet.
RowBlock outline_of(MPI_Comm comm, const std::string& name, const CsrArrays& arrays);
/// Collective. Repeated entries are added.
RowBlock rows_from(MPI_Comm comm, const std::string& name, const CsrArrays& arrays);
/// The same for a matrix whose outline is square and has these rows. It is taken in pieces.
HeldRows held_rows_from(MPI_Comm comm, const std::string& name, const CsrArrays& arrays,
                        const Share& rows);

/// Collective. `values` has rows of `columns` numbers, of which the first is row `first` of the
/// whole.
void require_finite(MPI_Comm comm, const std::string& name, std::span<const double> values,
                    GlobalIndex first = 0, GlobalIndex columns = 1);

}  // namespace diasolve

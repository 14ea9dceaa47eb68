#pragma once

#include <mpi.h>

#include <memory>
#include <string>

#include "devices/vector.hpp"
#include "solver/multigrid/orientation.hpp"
#include "spmv/grid.hpp"
#include "spmv/rows_view.hpp"

namespace diasolve {

class Account;

struct MultigridSettings {
  int threads = 1;
  std::string instruction_set = "auto";  // or a name from host::instruction_sets()
  /// The matrix is symmetric, or is so but for rows of the identity. The cycle then is too.
  bool symmetric = false;
  std::shared_ptr<Account> account;  // that is charged for each cycle, if any
};

/// One V-cycle of structured multigrid, as a preconditioner. docs/multigrid.md has the method.
/// Making, applying and destroying one are collective.
class Multigrid {
 public:
  virtual ~Multigrid() = default;

  /// z is about the inverse of the matrix times r; in a row that has only its diagonal entry, it is
  /// exactly that. They may not overlap. If r is not finite, z is NaN.
  virtual void apply(multigrid::Orientation orientation, const Vector& r, Vector& z) = 0;
  /// The levels, one line each.
  virtual std::string describe() const = 0;
};

/// What a cycle is made from. It keeps neither the rows nor the points.
struct GridSystem {
  MPI_Comm comm;
  RowsView rows;
  Lattice lattice;  // from find_grid or fit_grid
  MultigridSettings settings;
  std::span<const GlobalIndex>
      points;  // each row's index on the lattice, unless that is its number
};

std::unique_ptr<Multigrid> multigrid_on_host(const GridSystem& system);

}  // namespace diasolve

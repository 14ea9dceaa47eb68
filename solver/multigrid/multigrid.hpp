#pragma once

#include <mpi.h>

#include <memory>
#include <string>

#include "solver/system/rows_view.hpp"
#include "spmv/grid.hpp"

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
/// Construction, destruction and the two applications are collective.
class Multigrid {
 public:
  /// The lattice is from find_grid or fit_grid. `points`, if not empty, has each row's index on it.
  /// Keeps neither the rows nor the points.
  Multigrid(MPI_Comm comm, const RowsView& rows, const Lattice& lattice,
            const MultigridSettings& settings, std::span<const GlobalIndex> points = {});
  Multigrid(Multigrid&& other) noexcept;
  Multigrid& operator=(Multigrid&& other) noexcept;
  ~Multigrid();

  /// z is about the inverse of the matrix times r; in a row that has only its diagonal entry, it is
  /// exactly that. They may not overlap. If r is not finite, z is NaN.
  void apply(std::span<const double> r, std::span<double> z);
  void apply_transpose(std::span<const double> r, std::span<double> z);

  /// The levels, one line each.
  std::string describe() const;

 private:
  class Cycle;
  std::unique_ptr<Cycle> cycle_;
};

}  // namespace diasolve

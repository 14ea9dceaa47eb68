#pragma once

#include <functional>
#include <vector>

#include "solver/multigrid/multigrid.hpp"

namespace diasolve::checks {

using Values = std::vector<double>;

/// A matrix that every rank has whole, with the view of one rank's rows that multigrid takes.
/// Vectors are whole on every rank too.
class SharedMatrix {
 public:
  /// Rank k's rows start at the share `starts[k]` of them. By default the cuts are nearly even.
  SharedMatrix(MPI_Comm comm, Csr whole, std::vector<double> starts = {});
  SharedMatrix(const SharedMatrix&) = delete;
  SharedMatrix& operator=(const SharedMatrix&) = delete;

  const RowsView& view() const { return view_; }
  Index size() const { return whole_.rows; }
  Values times(const Values& x) const;
  /// Collective.
  Values precondition(Multigrid& multigrid, const Values& r, bool transposed = false) const;

  /// Collective. The cycles that take the true residual to 1e-8 of b's, by CG or BiCGStab; `most`
  /// if that is not enough. CG starts by solving the rows that have only a diagonal entry.
  int cycles_to_solve(Multigrid& multigrid, const Values& b, bool symmetric, int most = 200) const;

 private:
  Values residual(const Values& b, const Values& x) const;
  int conjugate_gradients(Multigrid& multigrid, const Values& b, Values& x, int most) const;
  int bicgstab(Multigrid& multigrid, const Values& b, Values& x, int most) const;

  MPI_Comm comm_;
  Csr whole_;
  std::vector<int> starts_;
  std::vector<int> counts_;
  Csr own_;
  Csr foreign_;
  std::vector<GlobalIndex> ghosts_;
  RowsView view_;
};

double dot(const Values& a, const Values& b);

/// Seeded values in [0, 1).
Values noise(std::size_t size, unsigned seed = 1);

}  // namespace diasolve::checks

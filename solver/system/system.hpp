#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <vector>

#include "solver/system/halo.hpp"
#include "solver/system/traits.hpp"
#include "spmv/held_rows.hpp"

namespace diasolve {

/// Counts a matrix's changes. New values cost a kernel a refresh, and a new pattern a new plan.
struct Revision {
  std::int64_t pattern = 0;
  std::int64_t values = 0;

  bool operator==(const Revision&) const = default;
};

/// Collective. The rows of a square matrix.
HeldRows hold(MPI_Comm comm, const RowBlock& block);

/// A matrix that is shared out by rows: this rank's rows, the halo that they need, and the whole
/// matrix's traits. Whatever takes a vector or changes the matrix is collective.
class System {
 public:
  /// `columns` is this rank's part of x.
  System(MPI_Comm comm, const RowBlock& block, const Share& columns);
  /// For a square matrix that is to be solved with. A zero is stored wherever the diagonal has no
  /// entry, since factorisations and relaxations need one there.
  System(MPI_Comm comm, HeldRows rows);
  System(MPI_Comm comm, const RowBlock& block) : System(comm, hold(comm, block)) {}
  /// Looks at rows that someone else holds, and changes through `follow`.
  System(MPI_Comm comm, const RowsView& rows);
  System(System&&) = default;

  MPI_Comm comm() const { return comm_; }
  const RowsView& view() const { return view_; }
  const Share& rows() const { return view_.rows; }
  const Revision& revision() const { return revision_; }
  Halo& halo() const { return *halo_; }
  /// The rows that have entries in other ranks' columns.
  std::span<const Index> coupled_rows() const { return coupled_rows_; }

  /// Of a square matrix. Collective the first time after a change.
  const Traits& traits() const;

  void follow(const RowsView& rows, bool same_pattern);
  /// Sets each value to change(row, column, value). A column counts this rank's own, and then its
  /// ghosts, as in `with_ghosts`.
  template <class Change>
  void change_values(Change change);
  /// The same for a change that is made once. Rows that are held by diagonals stay so.
  void convert_values(const std::function<double(Index, Index, double)>& change);
  /// Adds a matrix whose entries all lie in this one's pattern.
  void add(double weight, const System& other);
  /// This rank's entries of x, and then those of its ghosts.
  std::vector<double> with_ghosts(std::span<const double> x) const;

  // Plain loops in double, which share no code with the kernels that they check.
  void multiply(std::span<const double> x, std::span<double> y) const;
  void multiply_transpose(std::span<const double> x, std::span<double> y) const;
  /// y += the product of the entries in other ranks' columns.
  void add_foreign_product(std::span<const double> ghost_values, std::span<double> y) const;
  /// y += the product of their transpose, on the ranks that own those rows of y.
  void add_foreign_transpose(std::span<const double> x, std::span<double> y) const;

 private:
  void note_change(bool same_pattern);

  MPI_Comm comm_;
  HeldRows held_;
  RowsView view_;
  Revision revision_;
  std::vector<Index> coupled_rows_;
  mutable std::optional<Halo> halo_;
  mutable std::optional<Traits> traits_;
};

template <class Change>
void System::change_values(Change change) {
  const HeldRows::Arrays arrays = held_.open();
  view_ = held_.view();
  for (Csr* block : {&arrays.own, &arrays.foreign}) {
    const Index first_column = block == &arrays.own ? 0 : arrays.own.columns;
    for (Index row = 0; row < block->rows; ++row) {
      for (Index entry = block->row_starts[row]; entry < block->row_starts[row + 1]; ++entry) {
        double& value = block->values[entry];
        value = change(row, first_column + block->column_indices[entry], value);
      }
    }
  }
  note_change(true);
}

/// Part `rank` of `total` things that are split evenly.
Share even_share(MPI_Comm comm, GlobalIndex total);

/// Collective. Of the entries and their places, but not of stored zeros or the partition.
std::uint64_t fingerprint_of(MPI_Comm comm, const RowBlock& matrix);
std::uint64_t fingerprint_of(MPI_Comm comm, const HeldRows& square);
std::uint64_t fingerprint_of(MPI_Comm comm, const Share& rows, std::span<const double> vector);

}  // namespace diasolve

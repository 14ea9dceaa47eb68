#pragma once

#include <span>
#include <vector>

#include "spmv/csr.hpp"
#include "spmv/diagonals.hpp"

namespace diasolve {

/// The values of one diagonal down some rows that all have an entry on it.
struct Strand {
  Offset offset = 0;
  const double* values = nullptr;  // from the first of the rows
  std::ptrdiff_t stride = 0;

  double operator[](Index i) const { return values[i * stride]; }
};

/// A matrix that someone else holds, as compressed rows or by diagonals.
struct BlockView {
  BlockView() = default;
  // NOLINTBEGIN(google-explicit-constructor): either is a view of itself
  BlockView(const CsrView& held) : rows(held.rows), columns(held.columns), csr(held) {}
  BlockView(const Diagonals& held) : rows(held.rows()), columns(held.rows()), diagonals(&held) {}
  // NOLINTEND(google-explicit-constructor)

  Index rows = 0;
  Index columns = 0;
  CsrView csr;  // unless there are diagonals
  const Diagonals* diagonals = nullptr;

  Index nonzeros() const { return diagonals ? diagonals->nonzeros() : csr.nonzeros(); }
  double bytes() const {
    return diagonals ? static_cast<double>(diagonals->bytes()) : 12.0 * csr.nonzeros() + 4.0 * rows;
  }
  Index row_length(Index row) const {
    return diagonals ? std::popcount(diagonals->runs_from(row).front().set) : csr.row_length(row);
  }

  /// Calls visit(column, value), by ascending column.
  template <class Visit>
  void for_each_in_row(Index row, Visit visit) const {
    if (!diagonals) return csr.for_each_in_row(row, visit);
    diagonals->for_each_of(diagonals->runs_from(row).front().set,
                           [&](const auto& values) { visit(row + values.offset, values.at(row)); });
  }

  /// As CsrView's.
  Index end_of_run(RowRange within) const {
    if (!diagonals) return csr.end_of_run(within);
    return std::min(within.last, diagonals->runs_from(within.first).front().last);
  }

  /// How far the rows are known, with no search, to have this one's pattern.
  Index known_end_of_run(Index row) const {
    return diagonals ? diagonals->runs_from(row).front().last : row + 1;
  }

  /// Those of the run that goes on from this row, by ascending offset.
  void find_strands(Index row, std::vector<Strand>& strands) const;

  /// Calls visit(rows, strands) for runs that cover these rows in order, each short enough to stay
  /// in the first cache.
  template <class Visit>
  void for_each_run(RowRange within, Visit visit) const {
    std::vector<Strand> strands;
    for (RowRange run{within.first, within.first}; run.last < within.last;) {
      run.first = run.last;
      run.last =
          end_of_run({run.first, run.first + std::min(longest_run, within.last - run.first)});
      find_strands(run.first, strands);
      visit(run, std::span<const Strand>(strands));
    }
  }
  static constexpr Index longest_run = 256;

  /// Its own compressed rows, or a copy that is put into `room`.
  CsrView compressed(Csr& room) const;
  /// Appends the first `count` rows.
  void copy_rows(Index count, Csr& to) const;
};

/// Calls visit(i, value) down a strand of `count` rows, in loops that the compiler can vectorise.
template <class Visit>
void for_each_value(const Strand& strand, Index count, Visit visit) {
  const double* const values = strand.values;
  if (strand.stride == 1) {
    for (Index i = 0; i < count; ++i) visit(i, values[i]);
  } else if (const double constant = *values; strand.stride == 0) {
    for (Index i = 0; i < count; ++i) visit(i, constant);
  } else {
    for (Index i = 0; i < count; ++i) visit(i, strand[i]);
  }
}

// Plain loops in double, which share no code with the kernels that they check. A row's terms are
// added by ascending column, however the matrix is held.

/// y = A x in these rows.
void plain_product(const BlockView& matrix, RowRange rows, const double* x, double* y);
/// y += Aᵀ x.
void add_transposed_product(const BlockView& matrix, const double* x, double* y);

}  // namespace diasolve

#pragma once

#include <span>

#include "spmv/block_view.hpp"
#include "support/row_block.hpp"

namespace diasolve {

/// One rank's rows of a distributed matrix, in arrays that someone else owns.
struct RowsView {
  Share rows;
  Share columns;    // the entries of x that this rank holds; the same as `rows` in a square matrix
  BlockView own;    // the entries in `columns`, counted from its first
  CsrView foreign;  // the rest, whose column j is ghosts[j]; it has no rows if there are no ghosts
  std::span<const GlobalIndex> ghosts;  // ascending
  int threads = 1;                      // that may share a pass over the rows

  std::int64_t nonzeros() const { return std::int64_t{own.nonzeros()} + foreign.nonzeros(); }
  Index row_length(Index row) const {
    return own.row_length(row) + (foreign.rows > 0 ? foreign.row_length(row) : 0);
  }

  /// Calls visit(global column, value) for one row's entries, its own first.
  template <class Visit>
  void for_each_in_row(Index row, Visit visit) const {
    own.for_each_in_row(row,
                        [&](Index column, double value) { visit(columns.first + column, value); });
    if (foreign.rows == 0) return;
    foreign.for_each_in_row(row, [&](Index ghost, double value) { visit(ghosts[ghost], value); });
  }

  /// The same, with columns that count this rank's own and then its ghosts.
  template <class Visit>
  void for_each_local(Index row, Visit visit) const {
    own.for_each_in_row(row, visit);
    if (foreign.rows == 0) return;
    foreign.for_each_in_row(row,
                            [&](Index ghost, double value) { visit(own.columns + ghost, value); });
  }

  /// Calls visit(row, global column, value), with rows counted from this rank's first. Each row's
  /// entries come in the order above, but those of neighbouring rows may be interleaved.
  template <class Visit>
  void for_each_entry(RowRange within, Visit visit) const {
    const auto by_rows = [&](const CsrView block, auto column_of) {
      for (Index row = within.first; row < within.last; ++row) {
        block.for_each_in_row(row,
                              [&](Index at, double value) { visit(row, column_of(at), value); });
      }
    };
    if (!own.diagonals) {
      by_rows(own.csr, [first = columns.first](Index column) { return first + column; });
    } else {
      own.for_each_run(within, [&](RowRange run, std::span<const Strand> strands) {
        for (const Strand& strand : strands) {
          const GlobalIndex column = columns.first + run.first + strand.offset;
          for_each_value(strand, run.size(),
                         [&](Index i, double value) { visit(run.first + i, column + i, value); });
        }
      });
    }
    if (foreign.rows > 0) by_rows(foreign, [this](Index ghost) { return ghosts[ghost]; });
  }
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for_each_entry({0, own.rows}, visit);
  }

  RowBlock as_block() const;
  /// Each row's largest |entry|.
  std::vector<double> largest_entries() const;
  void copy_diagonal(std::span<double> into) const;
  std::vector<double> diagonal() const;
  /// The sum of a term for each entry other than zero, by its place in the whole matrix.
  std::uint64_t checksum() const;
};

/// The same sum.
std::uint64_t checksum_of(const RowBlock& block);

}  // namespace diasolve

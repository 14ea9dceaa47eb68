#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "spmv/csr.hpp"
#include "support/huge_pages.hpp"
#include "support/lazy_zeros.hpp"

namespace diasolve {

/// A square matrix that lies on a few diagonals, held whole and with no column indices. A constant
/// diagonal takes no array, and one that equals its mirror image shares that one's.
class Diagonals {
 public:
  /// Some of the diagonals: bit k stands for all()[k].
  using Set = std::uint64_t;
  static constexpr std::size_t most = 64;

  /// In a row where it has no entry, it may hold any finite number.
  struct Values {
    Offset offset = 0;
    Index shift = 0;                // from a row to its place in the array
    const double* array = nullptr;  // null if `constant` serves
    double constant = 0;

    double at(Index row) const { return array ? array[row + shift] : constant; }
  };

  /// Rows that have entries on just the same diagonals.
  struct Run {
    Index first = 0;
    Index last = 0;
    Set set = 0;
  };

  /// Whether a pattern is better held like this than as compressed rows.
  static bool suit(std::int64_t rows, std::int64_t entries, std::size_t diagonals,
                   std::size_t runs);

  /// No rows have been added yet. There will be no more than `entries`.
  Diagonals(Index rows, std::int64_t entries) : rows_(rows), most_entries_(entries) {}

  /// Adds the next rows, whose columns are the whole matrix's. Returns false as soon as the matrix
  /// proves not to suit; only the rows of earlier calls can then be read.
  bool add(const CsrView& piece);

  Index rows() const { return rows_; }
  Index nonzeros() const { return nonzeros_; }
  std::int64_t bytes() const;
  /// By ascending offset.
  std::span<const Values> all() const { return values_; }
  /// From the one that holds this row to the last.
  std::span<const Run> runs_from(Index row) const {
    std::size_t run = run_of_stretch_[row / stretch_rows];
    while (runs_[run].last <= row) ++run;
    return std::span(runs_).subspan(run);
  }
  /// True only if it equals its transpose, in its pattern too. It reads no array to tell.
  bool plainly_symmetric() const;

  /// Calls visit(values) for each of a set, by ascending offset.
  template <class Visit>
  void for_each_of(Set set, Visit visit) const {
    for (; set != 0; set &= set - 1) visit(values_[std::countr_zero(set)]);
  }

 private:
  static constexpr Index stretch_rows = 32;

  /// How a diagonal has been held so far.
  struct Holding {
    bool has_entries = false;
    bool mirrors = false;
    double* array = nullptr;  // of its own
  };

  std::size_t number_of(Offset offset) const;
  bool has(std::size_t number, Offset offset) const {
    return number < values_.size() && values_[number].offset == offset;
  }
  bool start_run(Index row, std::span<const Index> columns);
  void take(std::size_t number, RowRange rows, const double* given, std::ptrdiff_t stride);
  bool fits_mirror(std::size_t number, RowRange rows, const double* given, std::ptrdiff_t stride);
  void give_array(std::size_t number, Index rows_so_far);
  void show_to_mirror(std::size_t number);
  std::vector<RowRange> rows_on(std::size_t number, Offset shift) const;

  Index rows_;
  std::int64_t most_entries_;
  Index nonzeros_ = 0;
  std::vector<Values> values_;
  std::vector<Holding> holdings_;
  std::vector<LazyZeros> arrays_;
  std::vector<Run> runs_;
  std::vector<Index> run_of_stretch_;  // that holds its first row
};

}  // namespace diasolve

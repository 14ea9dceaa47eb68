#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "spmv/rows_view.hpp"

namespace diasolve {

/// One rank's rows as a solver holds them: the entries in its own columns apart from the rest, and
/// by diagonals if they suit that.
class HeldRows {
 public:
  HeldRows() = default;
  /// `columns` is this rank's part of x.
  HeldRows(const RowBlock& block, const Share& columns);
  /// Of a square matrix.
  explicit HeldRows(const RowBlock& block) : HeldRows(block, block.rows) {}

  const Share& rows() const { return rows_; }
  RowsView view() const;
  void use_threads(int threads) { threads_ = threads; }
  /// As RowsView's.
  std::uint64_t checksum() const { return checksum_ ? *checksum_ : view().checksum(); }

  struct Arrays {
    Csr& own;
    Csr& foreign;
  };
  /// For a change. The own entries are compressed rows from now on.
  Arrays open();
  /// Holds them afresh, with each value set to change(row, column, value), and never as compressed
  /// rows on the way. A column counts this rank's own, and then its ghosts.
  void change_in_pieces(const std::function<double(Index, Index, double)>& change);
  /// Stores a zero wherever the diagonal has no entry.
  void store_whole_diagonal();

 private:
  friend class RowGatherer;

  Share rows_;
  Share columns_;
  std::shared_ptr<const Diagonals> diagonals_;
  Csr own_;  // unless there are diagonals
  Csr foreign_;
  std::vector<GlobalIndex> ghosts_;
  std::optional<std::uint64_t> checksum_;
  int threads_ = 1;
};

/// Makes HeldRows from pieces, so that the rows are never held twice.
class RowGatherer {
 public:
  /// Pieces of about so many entries stay in the cache.
  static constexpr Index piece_entries = 1 << 14;

  /// There will be no more than `entries`.
  RowGatherer(const Share& rows, const Share& columns, std::int64_t entries, int threads = 1);

  /// Takes the rows that come next, however many.
  void add(const RowBlock& block);
  /// Once all have come.
  HeldRows finish();

 private:
  struct ForeignEntry {
    Index row;
    GlobalIndex column;
    double value;
  };

  /// Appends the own entries of some of the block's rows to `own`, and keeps the others.
  void split(const RowBlock& block, RowRange rows, Csr& own);
  void give_up_diagonals();
  void number_ghosts();

  HeldRows held_;
  std::int64_t entries_;
  Index rows_so_far_ = 0;
  std::shared_ptr<Diagonals> diagonals_;  // for as long as the rows suit them
  std::uint64_t checksum_ = 0;            // of the rows as they came, for just as long
  Csr piece_;
  std::vector<ForeignEntry> foreign_;
};

}  // namespace diasolve

#include "spmv/held_rows.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace diasolve {
namespace {

bool lacks_diagonal(const BlockView& block, Index row) {
  bool found = false;
  block.for_each_in_row(row, [&](Index column, double) { found |= column == row; });
  return !found;
}

}  // namespace

HeldRows::HeldRows(const RowBlock& block, const Share& columns) {
  RowGatherer gatherer(block.rows, columns, block.row_starts.back());
  gatherer.add(block);
  *this = gatherer.finish();
}

RowsView HeldRows::view() const {
  return {rows_,           columns_, diagonals_ ? BlockView(*diagonals_) : own_.view(),
          foreign_.view(), ghosts_,  threads_};
}

HeldRows::Arrays HeldRows::open() {
  view().own.compressed(own_);
  diagonals_.reset();
  checksum_.reset();
  return {own_, foreign_};
}

void HeldRows::change_in_pieces(const std::function<double(Index, Index, double)>& change) {
  const RowsView old = view();
  RowGatherer gatherer(rows_, columns_, old.nonzeros(), threads_);
  RowBlock piece;
  for (Index first = 0, last = 0; first < old.own.rows; first = last) {
    last = first + std::min(1024, old.own.rows - first);
    piece.restart({rows_.first + first, rows_.first + last, rows_.total}, columns_.total);
    for (Index row = first; row < last; ++row) {
      const auto add = [&](GlobalIndex column, Index local, double value) {
        piece.column_indices.push_back(column);
        piece.values.push_back(change(row, local, value));
      };
      const auto add_ghosts = [&](bool before) {
        if (old.foreign.rows == 0) return;
        old.foreign.for_each_in_row(row, [&](Index ghost, double value) {
          if ((ghosts_[ghost] < columns_.first) == before)
            add(ghosts_[ghost], old.own.columns + ghost, value);
        });
      };
      add_ghosts(true);
      old.own.for_each_in_row(
          row, [&](Index column, double value) { add(columns_.first + column, column, value); });
      add_ghosts(false);
      piece.row_starts.push_back(static_cast<Index>(piece.values.size()));
    }
    gatherer.add(piece);
  }
  *this = gatherer.finish();
}

void HeldRows::store_whole_diagonal() {
  const BlockView block = view().own;
  std::vector<Index> lacking;
  for (Index row = 0, next = 0; row < block.rows; row = next) {
    next = block.known_end_of_run(row);
    if (!lacks_diagonal(block, row)) continue;
    while (row < next) lacking.push_back(row++);
  }
  if (lacking.empty()) return;
  // The entries move up to make room, from the last row back.
  Csr& own = open().own;
  auto entry = static_cast<Index>(own.values.size());
  own.values.resize(own.values.size() + lacking.size());
  own.column_indices.resize(own.values.size());
  for (Index row = own.rows - 1, gap = static_cast<Index>(lacking.size()); gap > 0; --row) {
    own.row_starts[row + 1] += gap;
    for (bool owed = lacking[gap - 1] == row; owed || entry > own.row_starts[row];) {
      const bool now =
          owed && (entry == own.row_starts[row] || own.column_indices[entry - 1] < row);
      now ? --gap : --entry;
      own.column_indices[entry + gap] = now ? row : own.column_indices[entry];
      own.values[entry + gap] = now ? 0 : own.values[entry];
      owed = owed && !now;
    }
  }
}

RowGatherer::RowGatherer(const Share& rows, const Share& columns, std::int64_t entries, int threads)
    : entries_(entries) {
  held_.rows_ = rows;
  held_.columns_ = columns;
  held_.threads_ = threads;
  if (rows.size() > 0 && rows.first == columns.first && rows.last == columns.last) {
    diagonals_ = std::make_shared<Diagonals>(rows.size(), entries);
  } else {
    give_up_diagonals();
  }
}

void RowGatherer::add(const RowBlock& block) {
  const std::vector<Index>& starts = block.row_starts;
  for (Index first = 0, last = 0; first < block.rows.size(); first = last) {
    const auto enough = std::lower_bound(starts.begin() + first, starts.end() - 1,
                                         std::int64_t{starts[first]} + piece_entries);
    last = static_cast<Index>(enough - starts.begin());
    const std::size_t foreign_before = foreign_.size();
    if (diagonals_) {
      piece_.rows = last - first;
      piece_.row_starts.resize(1);
      split(block, {first, last}, piece_);
      if (!diagonals_->add(piece_.view())) give_up_diagonals();
    }
    if (!diagonals_) {
      foreign_.resize(foreign_before);
      split(block, {first, last}, held_.own_);
    }
    rows_so_far_ += last - first;
  }
  if (diagonals_) checksum_ += checksum_of(block);
}

void RowGatherer::split(const RowBlock& block, RowRange rows, Csr& own) {
  const GlobalIndex first_column = held_.columns_.first;
  const auto own_columns = static_cast<std::uint64_t>(held_.columns_.size());
  Index kept = own.row_starts.back();
  own.values.resize(kept + block.row_starts[rows.last] - block.row_starts[rows.first]);
  own.column_indices.resize(own.values.size());
  Index* const columns = own.column_indices.data();
  double* const values = own.values.data();
  const GlobalIndex* const given_columns = block.column_indices.data();
  const double* const given_values = block.values.data();
  for (Index row = rows.first, entry = block.row_starts[row]; row < rows.last; ++row) {
    for (const Index end = block.row_starts[row + 1]; entry < end; ++entry) {
      const GlobalIndex column = given_columns[entry];
      if (static_cast<std::uint64_t>(column - first_column) < own_columns) {
        columns[kept] = static_cast<Index>(column - first_column);
        values[kept++] = given_values[entry];
      } else {
        foreign_.push_back({rows_so_far_ + row - rows.first, column, given_values[entry]});
      }
    }
    own.row_starts.push_back(Index{kept});
  }
  own.values.resize(kept);
  own.column_indices.resize(kept);
}

void RowGatherer::give_up_diagonals() {
  Csr& own = held_.own_ = {held_.rows_.size(), held_.columns_.size()};
  reserve_large(own.row_starts, own.rows + std::size_t{1});
  reserve_large(own.column_indices, entries_);
  reserve_large(own.values, entries_);
  if (diagonals_) BlockView(*diagonals_).copy_rows(rows_so_far_, own);
  diagonals_.reset();
}

void RowGatherer::number_ghosts() {
  std::vector<GlobalIndex>& ghosts = held_.ghosts_;
  for (const ForeignEntry& entry : foreign_) ghosts.push_back(entry.column);
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  Csr& foreign = held_.foreign_ = {rows_so_far_, static_cast<Index>(ghosts.size()),
                                   large_zeros<Index>(rows_so_far_ + std::size_t{1})};
  for (const auto& [row, column, value] : foreign_) {
    ++foreign.row_starts[row + 1];
    foreign.column_indices.push_back(
        static_cast<Index>(std::ranges::lower_bound(ghosts, column) - ghosts.begin()));
    foreign.values.push_back(value);
  }
  std::partial_sum(foreign.row_starts.begin(), foreign.row_starts.end(),
                   foreign.row_starts.begin());
}

HeldRows RowGatherer::finish() {
  if (!foreign_.empty()) number_ghosts();
  if (!diagonals_) return std::move(held_);
  held_.diagonals_ = std::move(diagonals_);
  // Answers will be checked against these diagonals, so they are first checked against the source.
  held_.checksum_ = held_.view().checksum();
  if (held_.checksum_ != checksum_)
    throw std::logic_error("the matrix as it is held differs from the one that was read");
  return std::move(held_);
}

}  // namespace diasolve

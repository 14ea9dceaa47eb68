#include "solver/system/system.hpp"

#include <algorithm>

#include "support/checksum.hpp"
#include "support/collective.hpp"
#include "support/threads.hpp"

namespace diasolve {
namespace {

std::uint64_t fingerprint_from(MPI_Comm comm, GlobalIndex rows, GlobalIndex columns,
                               std::uint64_t own_sum) {
  return checksum_term(rows, checksum_term(columns, reduce(comm, MPI_SUM, own_sum)));
}

}  // namespace

HeldRows hold(MPI_Comm comm, const RowBlock& block) {
  HeldRows held;
  agree(comm, [&] { held = HeldRows(block); });
  return held;
}

System::System(MPI_Comm comm, const RowBlock& block, const Share& columns) : comm_(comm) {
  agree(comm, [&] { held_ = HeldRows(block, columns); });
  follow(held_.view(), false);
}

System::System(MPI_Comm comm, HeldRows rows) : comm_(comm), held_(std::move(rows)) {
  agree(comm, [&] { held_.store_whole_diagonal(); });
  follow(held_.view(), false);
}

System::System(MPI_Comm comm, const RowsView& rows) : comm_(comm) { follow(rows, false); }

void System::follow(const RowsView& rows, bool same_pattern) {
  view_ = rows;
  note_change(same_pattern);
  if (same_pattern) return;
  halo_.emplace(comm_, rows.columns, rows.ghosts);
  coupled_rows_.clear();
  for (Index row = 0; row < rows.foreign.rows; ++row) {
    if (rows.foreign.row_length(row) > 0) coupled_rows_.push_back(row);
  }
}

void System::note_change(bool same_pattern) {
  ++revision_.values;
  if (!same_pattern) ++revision_.pattern;
  traits_.reset();
}

const Traits& System::traits() const {
  if (!traits_) traits_ = examine(comm_, view_, *halo_);
  return *traits_;
}

void System::convert_values(const std::function<double(Index, Index, double)>& change) {
  agree(comm_, [&] {
    if (!view_.own.diagonals) return change_values(std::cref(change));
    held_.change_in_pieces(change);
    follow(held_.view(), true);
  });
}

void System::add(double weight, const System& other) {
  const auto add_block = [&](Csr& to, const BlockView& from, auto column_here) {
    for (Index row = 0; row < from.rows; ++row) {
      Index place = to.row_starts[row];
      from.for_each_in_row(row, [&](Index column, double value) {
        while (!column_here(to.column_indices[place], column)) ++place;
        to.values[place] += weight * value;
      });
    }
  };
  const HeldRows::Arrays arrays = held_.open();
  view_ = held_.view();
  add_block(arrays.own, other.view_.own, std::equal_to());
  add_block(arrays.foreign, other.view_.foreign, [&](Index mine, Index theirs) {
    return view_.ghosts[mine] == other.view_.ghosts[theirs];
  });
  note_change(true);
}

std::vector<double> System::with_ghosts(std::span<const double> x) const {
  const std::span<const double> ghosts = halo_->fetch(x);
  std::vector<double> both(x.size() + ghosts.size());
  std::ranges::copy(ghosts, std::ranges::copy(x, both.begin()).out);
  return both;
}

void System::multiply(std::span<const double> x, std::span<double> y) const {
  halo_->start(x);
  for_each_share(view_.threads, view_.own.rows,
                 [&](int, RowRange rows) { plain_product(view_.own, rows, x.data(), y.data()); });
  add_foreign_product(halo_->finish(), y);
}

void System::add_foreign_product(std::span<const double> ghost_values, std::span<double> y) const {
  for (const Index row : coupled_rows_) {
    view_.foreign.for_each_in_row(
        row, [&](Index ghost, double value) { y[row] += value * ghost_values[ghost]; });
  }
}

void System::multiply_transpose(std::span<const double> x, std::span<double> y) const {
  std::ranges::fill(y, 0);
  add_transposed_product(view_.own, x.data(), y.data());
  add_foreign_transpose(x, y);
}

void System::add_foreign_transpose(std::span<const double> x, std::span<double> y) const {
  std::vector<double> of_ghosts(view_.ghosts.size());
  add_transposed_product(view_.foreign, x.data(), of_ghosts.data());
  halo_->add_to_owners(of_ghosts, y);
}

Share even_share(MPI_Comm comm, GlobalIndex total) {
  const GlobalIndex ranks = size_of(comm);
  const auto start = [&](GlobalIndex rank) {
    return total / ranks * rank + std::min(rank, total % ranks);
  };
  return {start(rank_in(comm)), start(rank_in(comm) + 1), total};
}

std::uint64_t fingerprint_of(MPI_Comm comm, const RowBlock& matrix) {
  return fingerprint_from(comm, matrix.rows.total, matrix.columns, checksum_of(matrix));
}

std::uint64_t fingerprint_of(MPI_Comm comm, const HeldRows& square) {
  return fingerprint_from(comm, square.rows().total, square.rows().total, square.checksum());
}

std::uint64_t fingerprint_of(MPI_Comm comm, const Share& rows, std::span<const double> vector) {
  return reduce(comm, MPI_SUM, checksum(vector, rows.first));
}

}  // namespace diasolve

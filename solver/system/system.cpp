#include "solver/system/system.hpp"

#include <algorithm>
#include <cmath>

#include "support/checksum.hpp"
#include "support/collective.hpp"
#include "support/huge_pages.hpp"

namespace diasolve {
namespace {

double row_product(const CsrView& block, Index row, const double* x, double sum) {
  for (Index entry = block.row_starts[row]; entry < block.row_starts[row + 1]; ++entry) {
    sum += block.values[entry] * x[block.column_indices[entry]];
  }
  return sum;
}

void add_transposed_product(const CsrView& block, std::span<const double> x, std::span<double> y) {
  for (Index row = 0; row < block.rows; ++row) {
    for (Index entry = block.row_starts[row]; entry < block.row_starts[row + 1]; ++entry) {
      y[block.column_indices[entry]] += block.values[entry] * x[row];
    }
  }
}

/// Makes room for the diagonal entries that are missing, working back from the last row.
void store_whole_diagonal(Csr& block) {
  const auto lacks_diagonal = [&](Index row, Index last) {
    const auto columns = block.column_indices.begin();
    return std::find(columns + block.row_starts[row], columns + last, row) == columns + last;
  };
  Index missing = 0;
  for (Index row = 0; row < block.rows; ++row) {
    missing += lacks_diagonal(row, block.row_starts[row + 1]) ? 1 : 0;
  }
  block.column_indices.resize(block.column_indices.size() + missing);
  block.values.resize(block.column_indices.size());
  for (Index row = block.rows - 1; missing > 0; --row) {
    Index entry = block.row_starts[row + 1];
    bool owed = lacks_diagonal(row, entry);
    block.row_starts[row + 1] += missing;
    while (entry > block.row_starts[row] || owed) {
      const bool now =
          owed && (entry == block.row_starts[row] || block.column_indices[entry - 1] < row);
      now ? --missing : --entry;
      block.column_indices[entry + missing] = now ? row : block.column_indices[entry];
      block.values[entry + missing] = now ? 0 : block.values[entry];
      owed = owed && !now;
    }
  }
}

}  // namespace

System::System(MPI_Comm comm, RowBlock block, const Share& columns) : comm_(comm) {
  take(std::move(block), columns, false);
}

System::System(MPI_Comm comm, RowBlock block) : comm_(comm) {
  const Share rows = block.rows;
  take(std::move(block), rows, true);
}

System::System(MPI_Comm comm, const RowsView& rows) : comm_(comm) { follow(rows, false); }

void System::take(RowBlock block, const Share& columns, bool whole_diagonal) {
  const auto is_own = [&](GlobalIndex column) {
    return column >= columns.first && column < columns.last;
  };
  agree(comm_, [&] {
    if (columns.size() < columns.total)
      std::ranges::remove_copy_if(block.column_indices, std::back_inserter(ghosts_), is_own);
    const std::size_t own_entries = block.values.size() - ghosts_.size();
    std::ranges::sort(ghosts_);
    ghosts_.erase(std::unique(ghosts_.begin(), ghosts_.end()), ghosts_.end());

    // The own entries close up in the block's arrays, so that the values are never held twice.
    const Index rows = block.rows.size();
    own_ = {rows, columns.size(), std::move(block.row_starts), large_zeros<Index>(own_entries),
            std::move(block.values)};
    if (!ghosts_.empty()) foreign_ = {rows, static_cast<Index>(ghosts_.size())};
    const auto local = [first = columns.first](GlobalIndex column) {
      return static_cast<Index>(column - first);
    };
    if (ghosts_.empty())
      std::ranges::transform(block.column_indices, own_.column_indices.begin(), local);
    for (Index row = 0, entry = 0, kept = 0; row < foreign_.rows; ++row) {
      for (; entry < own_.row_starts[row + 1]; ++entry) {
        const GlobalIndex column = block.column_indices[entry];
        if (is_own(column)) {
          own_.column_indices[kept] = local(column);
          own_.values[kept++] = own_.values[entry];
        } else {
          foreign_.column_indices.push_back(
              static_cast<Index>(std::ranges::lower_bound(ghosts_, column) - ghosts_.begin()));
          foreign_.values.push_back(own_.values[entry]);
        }
      }
      own_.row_starts[row + 1] = kept;
      foreign_.row_starts.push_back(entry - kept);
    }
    own_.values.resize(own_entries);
    block.column_indices = std::vector<GlobalIndex>();
    if (whole_diagonal) store_whole_diagonal(own_);
  });
  follow({block.rows, columns, own_.view(), foreign_.view(), ghosts_}, false);
}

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

RowBlock System::as_block() const {
  RowBlock block{.rows = view_.rows, .columns = view_.columns.total};
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (Index row = 0; row < view_.own.rows; ++row) {
    entries.clear();
    view_.for_each_in_row(
        row, [&](GlobalIndex column, double value) { entries.emplace_back(column, value); });
    block.append_row(entries);
  }
  return block;
}

void System::add(double weight, const System& other) {
  const auto add_block = [&](Csr& to, const CsrView& from, auto column_here) {
    for (Index row = 0; row < from.rows; ++row) {
      Index place = to.row_starts[row];
      for (Index entry = from.row_starts[row]; entry < from.row_starts[row + 1]; ++entry) {
        while (!column_here(to.column_indices[place], from.column_indices[entry])) ++place;
        to.values[place] += weight * from.values[entry];
      }
    }
  };
  add_block(own_, other.view_.own, std::equal_to());
  add_block(foreign_, other.view_.foreign,
            [&](Index mine, Index theirs) { return ghosts_[mine] == other.view_.ghosts[theirs]; });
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
  const CsrView own = view_.own;
  for (Index row = 0; row < own.rows; ++row) y[row] = row_product(own, row, x.data(), 0);
  add_foreign_product(halo_->finish(), y);
}

void System::add_foreign_product(std::span<const double> ghost_values, std::span<double> y) const {
  for (const Index row : coupled_rows_) {
    y[row] = row_product(view_.foreign, row, ghost_values.data(), y[row]);
  }
}

void System::multiply_transpose(std::span<const double> x, std::span<double> y) const {
  std::ranges::fill(y, 0);
  add_transposed_product(view_.own, x, y);
  add_foreign_transpose(x, y);
}

void System::add_foreign_transpose(std::span<const double> x, std::span<double> y) const {
  std::vector<double> of_ghosts(view_.ghosts.size());
  add_transposed_product(view_.foreign, x, of_ghosts);
  halo_->add_to_owners(of_ghosts, y);
}

Share even_share(MPI_Comm comm, GlobalIndex total) {
  const GlobalIndex ranks = size_of(comm);
  const auto start = [&](GlobalIndex rank) {
    return total / ranks * rank + std::min(rank, total % ranks);
  };
  return {start(rank_in(comm)), start(rank_in(comm) + 1), total};
}

std::vector<double> largest_entries(const RowsView& rows) {
  auto largest = large_zeros<double>(rows.own.rows);
  rows.for_each_entry([&](Index row, GlobalIndex, double value) {
    largest[row] = std::max(largest[row], std::abs(value));
  });
  return largest;
}

std::vector<double> diagonal_of(const RowsView& rows) {
  auto diagonal = large_zeros<double>(rows.own.rows);
  rows.for_each_entry([&](Index row, GlobalIndex column, double value) {
    if (column == rows.rows.first + row) diagonal[row] = value;
  });
  return diagonal;
}

std::uint64_t fingerprint_of(MPI_Comm comm, const RowBlock& matrix) {
  const auto columns = static_cast<std::uint64_t>(matrix.columns);
  std::uint64_t sum = 0;
  matrix.for_each_entry([&](GlobalIndex row, GlobalIndex column, double value) {
    if (value != 0)
      sum += checksum_term(row * columns + column, std::bit_cast<std::uint64_t>(value));
  });
  return checksum_term(matrix.rows.total, checksum_term(columns, reduce(comm, MPI_SUM, sum)));
}

std::uint64_t fingerprint_of(MPI_Comm comm, const Share& rows, std::span<const double> vector) {
  return reduce(comm, MPI_SUM, checksum(vector, rows.first));
}

}  // namespace diasolve

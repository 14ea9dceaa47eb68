#include "solver/guest/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "solver/petsc/versions.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

[[noreturn]] void refuse_array(const std::string& name, const std::string& message) {
  throw InputError(name + ": " + message);
}

[[noreturn]] void refuse_value(const std::string& name, const std::string& place, double value) {
  refuse_array(name,
               fmt::format("the value in {} (counting from 1) is {}; every value must be finite",
                           place, std::isnan(value) ? "NaN" : "infinite"));
}

/// The place of the first value that is not finite, or else the size.
std::size_t first_not_finite(std::span<const double> values) {
  // This first pass has no branch, and runs at the speed of memory.
  std::uint64_t carries = 0;
  constexpr std::uint64_t exponent_unit = std::uint64_t{1} << 52;
  for (const double value : values) {
    carries |= (std::bit_cast<std::uint64_t>(value) & 0x7ff * exponent_unit) + exponent_unit;
  }
  if (carries >> 63 == 0) return values.size();
  return std::ranges::find_if_not(values, [](double value) { return std::isfinite(value); }) -
         values.begin();
}

template <class Integer>
void check_starts(const std::string& name, std::span<const Integer> starts,
                  const CsrArrays& arrays) {
  if (starts.front() != 0 && starts.front() != 1) {
    refuse_array(name,
                 fmt::format("the first row starts at {}; count from 0 or from 1", starts.front()));
  }
  if (const auto back = std::ranges::is_sorted_until(starts); back != starts.end()) {
    refuse_array(name,
                 fmt::format("the rows' starts go backwards, from {} to {}", back[-1], back[0]));
  }
  const GlobalIndex entries = starts.back() - starts.front();
  if (entries > arrays.room || (entries > 0 && (!arrays.column_indices || !arrays.values))) {
    refuse_array(
        name,
        fmt::format("the rows' starts call for {} entries, and the arrays hold fewer", entries));
  }
  // A solver adds the diagonal entries that are missing.
  if (entries + arrays.rows >= std::numeric_limits<Index>::max()) {
    refuse_array(
        name, fmt::format(
                  "one rank would hold {} rows and {} entries, but can index {}; run on more ranks",
                  arrays.rows, entries, std::numeric_limits<Index>::max() - 1));
  }
}

template <class Integer>
std::span<const Integer> starts_in(const CsrArrays& arrays) {
  return {static_cast<const Integer*>(arrays.row_starts),
          static_cast<std::size_t>(arrays.rows) + 1};
}

/// Fills the block's rows, of which the first is row `first` of the arrays.
template <class Integer>
void copy_entries(const CsrArrays& arrays, GlobalIndex first, RowBlock& block) {
  const Integer base = starts_in<Integer>(arrays).front();
  const auto starts = starts_in<Integer>(arrays).subspan(first, block.rows.size() + 1);
  const GlobalIndex from = starts.front() - base;
  const GlobalIndex to = starts.back() - base;
  const auto* const columns = static_cast<const Integer*>(arrays.column_indices);
  block.row_starts.resize(starts.size());
  std::ranges::transform(starts, block.row_starts.begin(),
                         [&](Integer start) { return static_cast<Index>(start - starts.front()); });
  block.column_indices.assign(columns + from, columns + to);
  block.values.assign(arrays.values + from, arrays.values + to);
  if (base == 0) return;
  for (GlobalIndex& column : block.column_indices) column = std::max<GlobalIndex>(column, -1) - 1;
}

/// Returns whether each row's columns ascend.
bool check_columns(const std::string& name, const RowBlock& block) {
  bool ascending = true;
  for (Index row = 0; row < block.rows.size(); ++row) {
    GlobalIndex previous = -1;
    for (Index entry = block.row_starts[row]; entry < block.row_starts[row + 1]; ++entry) {
      const GlobalIndex column = block.column_indices[entry];
      if (column < 0 || column >= block.columns) {
        refuse_array(name,
                     fmt::format("row {} (counting from 1) has an entry outside the {} columns",
                                 block.rows.first + row + 1, block.columns));
      }
      ascending &= std::exchange(previous, column) < column;
    }
  }
  return ascending;
}

/// Sorts each row in place, and adds its repeats.
void close_up(RowBlock& block) {
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (Index row = 0, entry = 0, kept = 0; row < block.rows.size(); ++row) {
    for (entries.clear(); entry < block.row_starts[row + 1]; ++entry) {
      entries.emplace_back(block.column_indices[entry], block.values[entry]);
    }
    std::ranges::sort(entries);
    for (const auto& [column, value] : entries) {
      if (kept > block.row_starts[row] && block.column_indices[kept - 1] == column) {
        block.values[kept - 1] += value;
      } else {
        block.column_indices[kept] = column;
        block.values[kept++] = value;
      }
    }
    block.row_starts[row + 1] = kept;
  }
  block.column_indices.resize(block.row_starts.back());
  block.values.resize(block.row_starts.back());
}

void check_values(const std::string& name, const RowBlock& block) {
  const std::size_t entry = first_not_finite(block.values);
  if (entry == block.values.size()) return;
  const auto row = std::ranges::upper_bound(block.row_starts, static_cast<Index>(entry)) -
                   block.row_starts.begin();
  refuse_value(
      name,
      fmt::format("row {}, column {}", block.rows.first + row, block.column_indices[entry] + 1),
      block.values[entry]);
}

void fill_checked(const std::string& name, const CsrArrays& arrays, GlobalIndex first,
                  RowBlock& block) {
  (arrays.wide ? copy_entries<std::int64_t> : copy_entries<std::int32_t>)(arrays, first, block);
  const bool ascending = check_columns(name, block);
  check_values(name, block);
  if (ascending) return;
  close_up(block);
  // A sum may have overflowed.
  check_values(name, block);
}

}  // namespace

RowBlock outline_of(MPI_Comm comm, const std::string& name, const CsrArrays& arrays) {
  agree(comm, [&] {
    if (arrays.rows < 0 || arrays.rows >= std::numeric_limits<Index>::max())
      refuse_array(name, fmt::format("a rank cannot hold {} rows", arrays.rows));
    if (!arrays.row_starts) refuse_array(name, "the rows' starts are a null pointer");
  });
  RowBlock block;
  MPI_Scan(&arrays.rows, &block.rows.last, 1, MPI_INT64_T, MPI_SUM, comm);
  block.rows.first = block.rows.last - arrays.rows;
  block.rows.total = reduce(comm, MPI_SUM, arrays.rows);
  block.columns = reduce(comm, MPI_MAX, arrays.columns.value_or(block.rows.total));
  agree(comm, [&] {
    const std::string size = fmt::format("{} x {}", block.rows.total, block.columns);
    if (block.rows.total == 0 || block.columns == 0) {
      refuse_array(name,
                   "the array is empty (" + size + "); give one with at least one row and column");
    }
    if (std::max(block.rows.total, block.columns) > std::numeric_limits<PetscInt>::max()) {
      refuse_array(name, "the size " + size +
                             " is beyond this PETSc's index type; build with a PETSc configured "
                             "--with-64-bit-indices");
    }
    if (arrays.columns && arrays.columns != block.columns) {
      refuse_array(name, fmt::format("it has {} columns on rank {} and {} on another; give each "
                                     "rank its own rows, with all the columns",
                                     *arrays.columns, rank_in(comm), block.columns));
    }
    arrays.wide ? check_starts(name, starts_in<std::int64_t>(arrays), arrays)
                : check_starts(name, starts_in<std::int32_t>(arrays), arrays);
  });
  return block;
}

RowBlock rows_from(MPI_Comm comm, const std::string& name, const CsrArrays& arrays) {
  RowBlock block = outline_of(comm, name, arrays);
  agree(comm, [&] { fill_checked(name, arrays, 0, block); });
  return block;
}

HeldRows held_rows_from(MPI_Comm comm, const std::string& name, const CsrArrays& arrays,
                        const Share& rows) {
  const auto count = [](auto starts) { return GlobalIndex{starts.back() - starts.front()}; };
  const GlobalIndex entries =
      arrays.wide ? count(starts_in<std::int64_t>(arrays)) : count(starts_in<std::int32_t>(arrays));
  const GlobalIndex piece_rows = 1 + RowGatherer::piece_entries * arrays.rows / (entries + 1);
  HeldRows held;
  agree(comm, [&] {
    RowGatherer gatherer(rows, rows, entries);
    RowBlock piece{.columns = rows.total};
    for (GlobalIndex first = rows.first; first < rows.last; first = piece.rows.last) {
      piece.rows = {first, std::min(first + piece_rows, rows.last), rows.total};
      fill_checked(name, arrays, first - rows.first, piece);
      gatherer.add(piece);
    }
    held = gatherer.finish();
  });
  return held;
}

void require_finite(MPI_Comm comm, const std::string& name, std::span<const double> values,
                    GlobalIndex first, GlobalIndex columns) {
  agree(comm, [&] {
    const std::size_t place = first_not_finite(values);
    if (place == values.size()) return;
    refuse_value(name, fmt::format("row {}", first + static_cast<GlobalIndex>(place) / columns + 1),
                 values[place]);
  });
}

}  // namespace diasolve

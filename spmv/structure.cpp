#include "spmv/structure.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace diasolve {
namespace {

/// For offsets among the `range` from `lowest`. A scattered matrix has about as many to sort as it
/// has entries, and a radix sort does that several times sooner than comparisons.
void sort_by_offset(std::vector<Diagonal>& diagonals, std::vector<Diagonal>& spare, Offset lowest,
                    std::uint64_t range) {
  if (diagonals.size() < 64) {
    // They were met row by row, and so are nearly in order already.
    for (auto next = diagonals.begin(); next != diagonals.end(); ++next) {
      const Diagonal moved = *next;
      auto place = next;
      for (; place != diagonals.begin() && place[-1].offset > moved.offset; --place)
        *place = place[-1];
      *place = moved;
    }
    return;
  }
  spare.resize(diagonals.size());
  for (int shift = 0; range >> shift != 0; shift += 8) {
    const auto digit = [&](Diagonal diagonal) {
      return (std::int64_t{diagonal.offset} - lowest) >> shift & 255;
    };
    std::array<Index, 257> places{};
    for (const Diagonal diagonal : diagonals) ++places[digit(diagonal) + 1];
    std::partial_sum(places.begin(), places.end(), places.begin());
    for (const Diagonal diagonal : diagonals) spare[places[digit(diagonal)]++] = diagonal;
    diagonals.swap(spare);
  }
}

}  // namespace

std::string_view numeral(StructureType type) {
  if (type == StructureType::clustered) return "I";
  return type == StructureType::spread ? "II" : "III";
}

StructureType classify(const CsrView& matrix, const Structure& structure) {
  const std::vector<Diagonal>& diagonals = structure.diagonals;
  if (diagonals.empty()) return StructureType::clustered;
  // For each offset, the row in which its next entry is due.
  std::vector<Index> all_due(std::size_t{1} + structure.lower_bandwidth +
                             structure.upper_bandwidth);
  Index* due = all_due.data() + structure.lower_bandwidth;
  for (const Diagonal& diagonal : diagonals) {
    due[diagonal.offset] = rows_of_diagonal(matrix, diagonal.offset).first;
  }
  for (Index row = 0; row < matrix.rows; ++row) {
    for (const Index column : matrix.columns_of(row)) {
      if (row > std::exchange(due[column - row], row + 1) + 1) return StructureType::broken;
    }
  }
  for (const Diagonal& diagonal : diagonals) {
    if (rows_of_diagonal(matrix, diagonal.offset).last > due[diagonal.offset] + 1) {
      return StructureType::broken;
    }
  }
  return diagonals.size() == all_due.size() ? StructureType::clustered : StructureType::spread;
}

RowRange rows_of_diagonal(const CsrView& matrix, Offset offset) {
  const auto last = std::min<std::int64_t>(matrix.rows, std::int64_t{matrix.columns} - offset);
  return {std::max(0, -offset), static_cast<Index>(last)};
}

Structure analyse(const CsrView& matrix) {
  Structure structure = analyse_runs(matrix);
  structure.diagonals = count_diagonals(matrix, structure);
  return structure;
}

Structure analyse_runs(const CsrView& matrix) {
  Structure structure;
  for (Index row = 0, next = 0; row < matrix.rows; row = next) {
    next = matrix.end_of_run({row, matrix.rows});
    structure.longest_row = std::max(structure.longest_row, matrix.row_length(row));
    if (matrix.row_length(row) == 0) structure.empty_rows += next - row;
    structure.run_starts.push_back(row);
    if (const auto columns = matrix.columns_of(row); !columns.empty()) {
      structure.lower_bandwidth = std::max(structure.lower_bandwidth, row - columns.front());
      structure.upper_bandwidth = std::max(structure.upper_bandwidth, columns.back() - row);
    }
  }
  structure.run_starts.push_back(matrix.rows);
  return structure;
}

std::vector<Diagonal> count_diagonals(const CsrView& matrix, const Structure& structure) {
  DiagonalTally tally(matrix, structure);
  tally.add({0, matrix.rows});
  const auto diagonals = tally.take();
  return {diagonals.begin(), diagonals.end()};
}

DiagonalTally::DiagonalTally(const CsrView& matrix, const Structure& structure)
    : matrix_(matrix),
      run_starts_(structure.run_starts),
      lower_bandwidth_(structure.lower_bandwidth),
      entries_(std::size_t{1} + structure.lower_bandwidth + structure.upper_bandwidth) {}

void DiagonalTally::add(RowRange rows) {
  Index* entries = entries_.data() + lower_bandwidth_;
  for (Index row = rows.first; row < rows.last;) {
    while (run_starts_[run_] > row) --run_;
    while (run_starts_[run_ + 1] <= row) ++run_;
    const Index repeats = std::min(rows.last, run_starts_[run_ + 1]) - row;
    const Index model = run_starts_[run_];  // likelier to be in cache than a later row of the run
    const std::span<const Index> columns = matrix_.columns_of(model);
    if (room_.size() < met_count_ + columns.size()) room_.resize(2 * (met_count_ + columns.size()));
    Offset* next = room_.data() + met_count_;
    for (const Index column : columns) {
      // Whether a diagonal is new cannot be predicted, so there is no branch on it.
      const Offset offset = column - model;
      const Index so_far = entries[offset];
      *next = offset;
      next += so_far == 0 ? 1 : 0;
      entries[offset] = so_far + repeats;
    }
    met_count_ = next - room_.data();
    row += repeats;
  }
}

bool DiagonalTally::has_lone_entry() const {
  return std::ranges::any_of(met(), [&](Offset offset) { return entries_on(offset) == 1; });
}

void DiagonalTally::clear() {
  for (const Offset offset : met()) entries_[offset + lower_bandwidth_] = 0;
  met_count_ = 0;
}

std::span<const Diagonal> DiagonalTally::take(double least) {
  taken_.resize(met_count_);
  const auto fewest = static_cast<Index>(std::ceil(least));
  Index* const entries = entries_.data() + lower_bandwidth_;
  Diagonal* next = taken_.data();
  for (const Offset offset : met()) {
    const Index count = std::exchange(entries[offset], 0);
    *next = {offset, count};
    next += count >= fewest ? 1 : 0;
  }
  taken_.resize(next - taken_.data());
  met_count_ = 0;
  sort_by_offset(taken_, spare_, -lower_bandwidth_, entries_.size());
  return taken_;
}

}  // namespace diasolve

#include "spmv/structure.hpp"

#include <algorithm>
#include <array>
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
    return std::sort(diagonals.begin(), diagonals.end(),
                     [](Diagonal a, Diagonal b) { return a.offset < b.offset; });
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

  DiagonalTally tally(matrix, structure);
  tally.add({0, matrix.rows});
  const auto diagonals = tally.take();
  structure.diagonals.assign(diagonals.begin(), diagonals.end());
  return structure;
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
    for (const Index column : matrix_.columns_of(model)) {
      const Offset offset = column - model;
      if (entries[offset] == 0) met_.push_back(offset);
      entries[offset] += repeats;
    }
    row += repeats;
  }
}

bool DiagonalTally::has_lone_entry() const {
  return std::any_of(met_.begin(), met_.end(),
                     [&](Offset offset) { return entries_on(offset) == 1; });
}

void DiagonalTally::clear() {
  for (const Offset offset : met_) entries_[offset + lower_bandwidth_] = 0;
  met_.clear();
}

std::span<const Diagonal> DiagonalTally::take(double least) {
  taken_.clear();
  for (const Offset offset : met_) {
    if (entries_on(offset) >= least) taken_.push_back({offset, entries_on(offset)});
  }
  clear();
  sort_by_offset(taken_, spare_, -lower_bandwidth_, entries_.size());
  return taken_;
}

}  // namespace diasolve

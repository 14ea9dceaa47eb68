#include "inputs/shares.hpp"

#include <fmt/core.h>

#include "inputs/entries.hpp"
#include "support/agreement.hpp"

namespace diasolve {

RowBlock rows_for(const RowBlock& whole, Partition partition, int rank, int ranks) {
  const Index rows = whole.rows.size();
  const auto work_before = [&](Index row) { return GlobalIndex{row} + whole.row_starts[row]; };
  const auto cut = [&](int part) {
    if (partition == Partition::rows) return static_cast<Index>(even_start(rows, part, ranks));
    // A row goes to the side on which most of its work lies.
    const GlobalIndex target = even_start(work_before(rows), part, ranks);
    const Index* const starts = whole.row_starts.data();
    const Index* const found = std::partition_point(starts, starts + rows, [&](const Index& start) {
      const auto row = static_cast<Index>(&start - starts);
      return work_before(row) + work_before(row + 1) <= 2 * target;
    });
    return static_cast<Index>(found - starts);
  };
  const Index first = cut(rank);
  const Index last = cut(rank + 1);
  const Index from = whole.row_starts[first];
  const Index to = whole.row_starts[last];
  RowBlock block{
      .rows = {first, last, rows},
      .columns = whole.columns,
      .column_indices = {whole.column_indices.begin() + from, whole.column_indices.begin() + to},
      .values = {whole.values.begin() + from, whole.values.begin() + to}};
  for (Index row = first; row < last; ++row)
    block.row_starts.push_back(whole.row_starts[row + 1] - from);
  return block;
}

void check_dimensions(const std::string& name, GlobalIndex rows, GlobalIndex columns,
                      const ReadOptions& options) {
  check_index_range(name, rows, columns, options.largest_index);
  if (options.rows && options.rows->total != rows) {
    throw InputError(fmt::format(
        "{}: has {} rows, but the system has {}; give a matrix that belongs to this system", name,
        rows, options.rows->total));
  }
}

void require_square(GlobalIndex rows, GlobalIndex columns, const std::string& source,
                    const std::string& purpose) {
  if (rows == columns && columns > 0) return;
  throw AgreedError(
      ExitCode::bad_input,
      fmt::format("{} is {} x {}, but {} needs a square matrix with at least one row; "
                  "`multiply` and `inspect` take any shape",
                  source, rows, columns, purpose));
}

void check_share(const std::string& name, const Share& rows, GlobalIndex entries,
                 const ReadOptions& options) {
  const GlobalIndex most =
      std::min<GlobalIndex>(options.largest_index, std::numeric_limits<Index>::max() - 1);
  if (std::max(rows.last - rows.first, entries) > most) {
    throw InputError(fmt::format(
        "{}: one rank would hold {} rows and {} entries, but can index {}; run on more ranks", name,
        rows.last - rows.first, entries, most));
  }
}

}  // namespace diasolve

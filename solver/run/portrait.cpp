#include "solver/run/portrait.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <limits>
#include <map>
#include <span>

namespace diasolve {
namespace {

constexpr GlobalIndex sampled_rows = 257;
constexpr Index sampled_entries = 128;  // of each sampled row
constexpr std::size_t listed_diagonals = 64;

/// The offsets most often met in evenly spaced rows, ascending. Counting every diagonal of an
/// unstructured matrix would take as much memory as the matrix.
std::vector<GlobalIndex> likely_diagonals(MPI_Comm comm, const RowsView& block) {
  constexpr GlobalIndex none = std::numeric_limits<GlobalIndex>::min();
  const GlobalIndex samples = std::min(sampled_rows, block.rows.total);
  std::vector<GlobalIndex> met(samples * sampled_entries, none);
  for (GlobalIndex sample = 0; sample < samples; ++sample) {
    const GlobalIndex row = (2 * sample + 1) * block.rows.total / (2 * samples);
    if (row < block.rows.first || row >= block.rows.last) continue;
    std::vector<GlobalIndex> offsets;
    block.for_each_in_row(static_cast<Index>(row - block.rows.first),
                          [&](GlobalIndex column, double) { offsets.push_back(column - row); });
    std::ranges::sort(offsets);
    offsets.resize(sampled_entries, none);
    std::ranges::copy(offsets, &met[sample * sampled_entries]);
  }
  MPI_Allreduce(MPI_IN_PLACE, met.data(), static_cast<int>(met.size()), MPI_INT64_T, MPI_MAX, comm);
  std::map<GlobalIndex, int> times;
  for (const GlobalIndex offset : met) {
    if (offset != none) ++times[offset];
  }
  std::vector<GlobalIndex> offsets;
  offsets.reserve(times.size());
  for (const auto& [offset, count] : times) offsets.push_back(offset);
  std::ranges::stable_sort(
      offsets, {}, [&](GlobalIndex offset) { return std::pair(-times[offset], std::abs(offset)); });
  offsets.resize(std::min(offsets.size(), listed_diagonals));
  std::ranges::sort(offsets);
  return offsets;
}

std::vector<double> summed(MPI_Comm comm, std::vector<std::int64_t> counts) {
  MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT64_T, MPI_SUM,
                comm);
  return {counts.begin(), counts.end()};
}

}  // namespace

MatrixPortrait portrait_of(MPI_Comm comm, const RowsView& block) {
  const std::vector<GlobalIndex> offsets = likely_diagonals(comm, block);
  const auto side = [](GlobalIndex size) {
    return std::clamp<GlobalIndex>(size, 1, MatrixPortrait::largest_picture);
  };
  const GlobalIndex height = side(block.rows.total);
  const GlobalIndex width = side(block.columns.total);
  const double cells_a_column =
      static_cast<double>(width) / std::max<GlobalIndex>(block.columns.total, 1);

  std::vector<std::int64_t> picture(height * width);
  std::vector<std::int64_t> on_diagonal(offsets.size());
  std::int64_t bandwidth = 0;
  std::int64_t longest_row = 0;
  const auto cell_of = [&](GlobalIndex column) {
    return static_cast<GlobalIndex>((column + 0.5) * cells_a_column);
  };
  // Of one diagonal, in `alike` rows within one line of the picture.
  const auto note = [&](std::int64_t* cells, GlobalIndex column, GlobalIndex offset, Index alike) {
    bandwidth = std::max(bandwidth, std::abs(offset));
    if (const GlobalIndex cell = cell_of(column); cell == cell_of(column + alike - 1)) {
      cells[cell] += alike;
    } else {
      for (Index k = 0; k < alike; ++k) ++cells[cell_of(column + k)];
    }
    const auto listed = std::ranges::lower_bound(offsets, offset);
    if (listed != offsets.end() && *listed == offset)
      on_diagonal[listed - offsets.begin()] += alike;
  };
  GlobalIndex line = -1;
  GlobalIndex line_end = 0;  // the first row of the picture's next line
  for (Index local = 0, next = 0; local < block.rows.size(); local = next) {
    const GlobalIndex row = block.rows.first + local;
    if (row >= line_end) {
      line = row * height / block.rows.total;
      line_end = divide_up((line + 1) * block.rows.total, height);
    }
    next = block.own.end_of_run(
        {local, static_cast<Index>(std::min(line_end, block.rows.last) - block.rows.first)});
    if (block.foreign.rows > 0 && block.foreign.row_starts[next] > block.foreign.row_starts[local])
      next = local + 1;
    longest_row = std::max<std::int64_t>(longest_row, block.row_length(local));
    block.for_each_in_row(local, [&](GlobalIndex column, double) {
      note(&picture[line * width], column, column - row, next - local);
    });
  }

  std::array largest{bandwidth, longest_row};
  MPI_Allreduce(MPI_IN_PLACE, largest.data(), 2, MPI_INT64_T, MPI_MAX, comm);
  return {.rows = block.rows.total,
          .columns = block.columns.total,
          .nonzeros = static_cast<std::int64_t>(summed(comm, {block.nonzeros()})[0]),
          .bandwidth = largest[0],
          .longest_row = largest[1],
          .picture_columns = width,
          .picture = summed(comm, std::move(picture)),
          .offsets = {offsets.begin(), offsets.end()},
          .offset_counts = summed(comm, std::move(on_diagonal))};
}

}  // namespace diasolve

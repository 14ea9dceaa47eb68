#include "devices/gpu/matrices.hpp"

#include "spmv/merge_path.hpp"

namespace diasolve::gpu {
namespace {

// Assumed, for a card that streams 3 TB/s and waits half a microsecond for a load.
constexpr double wait_cost = 1.5e6;
constexpr double slot_cost = 2;  // x comes from the cache
constexpr double merge_entry_cost = 16;
constexpr double merge_waits = 8;
constexpr double remainder_entry_cost = 24;  // a warp's loads lie apart

class DiagonalMatrix final : public Matrix {
 public:
  DiagonalMatrix(const Link& link, const PackedDiagonals& packed)
      : rows_(packed.rows),
        tiles_(link, packed.tiles),
        groups_(link, packed.groups),
        masks_(link, packed.masks),
        values_(link, packed.values),
        remainder_starts_(link, packed.remainder_starts),
        remainder_columns_(link, packed.remainder_columns),
        remainder_values_(link, packed.remainder_values) {}

  void multiply(Handle x, Handle y, const Finish& finish) const override {
    finish.launch(tiles_.link(), "multiply_diagonals", tiles_.count(), rows_, tiles_.handle(),
                  groups_.handle(), masks_.handle(), values_.handle(), remainder_starts_.handle(),
                  remainder_columns_.handle(), remainder_values_.handle(), x, y);
  }

 private:
  Index rows_;
  Buffer<DiagonalTile> tiles_;
  Buffer<TermGroup> groups_;
  Buffer<char16_t> masks_;
  Buffer<double> values_;
  Buffer<Index> remainder_starts_;
  Buffer<Index> remainder_columns_;
  Buffer<double> remainder_values_;
};

/// Each block's start, and then the path's end. A cut a little way into a row moves back to its
/// start, so that only long rows are split, and most matrices need no second launch.
std::vector<PathPoint> cut_path(const CsrView& matrix) {
  const std::int64_t length = std::int64_t{matrix.rows} + matrix.nonzeros();
  std::vector<PathPoint> points{{0, 0}};
  while (points.back().row < matrix.rows) {
    const std::int64_t steps = std::int64_t{points.back().row} + points.back().entry + block_steps;
    auto [row, entry] = merge_path_search(matrix, std::min(steps, length));
    if (entry - matrix.row_starts[row] <= block_steps / 4) entry = matrix.row_starts[row];
    points.push_back({row, entry});
  }
  return points;
}

std::vector<SplitRow> split_rows_of(const CsrView& matrix, std::span<const PathPoint> points) {
  std::vector<SplitRow> split;
  for (int block = 1, first = 0; block + 1 < std::ssize(points); ++block) {
    const auto [row, entry] = points[block];
    if (points[block - 1].row < row) first = block - 1;
    if (entry > matrix.row_starts[row] && points[block + 1].row > row) {
      split.push_back({row, first, block});
    }
  }
  return split;
}

class MergeMatrix final : public Matrix {
 public:
  MergeMatrix(const Link& link, const CsrView& matrix, std::span<const Index> row_names,
              std::span<const PathPoint> points)
      : points_(link, points),
        split_rows_(link, split_rows_of(matrix, points)),
        row_starts_(link, matrix.row_starts),
        columns_(link, matrix.column_indices),
        values_(link, matrix.values),
        row_names_(link, row_names),
        ends_(link, 2 * points.size()) {}

  void multiply(Handle x, Handle y, const Finish& finish) const override {
    finish.launch(points_.link(), "multiply_merge", points_.count() - 1, points_.handle(),
                  row_starts_.handle(), columns_.handle(), values_.handle(), row_names_.handle(), x,
                  y, ends_.handle());
    finish.launch(points_.link(), "join_rows", split_rows_.count(), split_rows_.handle(),
                  ends_.handle(), row_names_.handle(), y);
  }

 private:
  Buffer<PathPoint> points_;
  Buffer<SplitRow> split_rows_;
  Buffer<Index> row_starts_;
  Buffer<Index> columns_;
  Buffer<double> values_;
  Buffer<Index> row_names_;
  Buffer<double> ends_;
};

/// The loads that the slowest thread of a tile waits for, one after another.
Index waits_in(const PackedDiagonals& packed, const DiagonalTile& tile, Index rows) {
  Index longest = 0;
  for (Index i = 0; tile.remainder >= 0 && i < rows; ++i) {
    const Index* start = &packed.remainder_starts[tile.remainder + i];
    longest = std::max(longest, start[1] - start[0]);
  }
  return tile.first_streamed - tile.first_group + 2 * (tile.last_group - tile.first_streamed) +
         2 * longest;
}

}  // namespace

std::unique_ptr<Matrix> upload_diagonals(const Link& link, const PackedDiagonals& packed) {
  return std::make_unique<DiagonalMatrix>(link, packed);
}

std::unique_ptr<Matrix> upload_rows(const Link& link, const CsrView& matrix,
                                    std::span<const Index> row_names) {
  return std::make_unique<MergeMatrix>(link, matrix, row_names, cut_path(matrix));
}

std::int64_t bytes_of_rows(const CsrView& matrix) {
  return static_cast<std::int64_t>(matrix.row_starts.size_bytes() +
                                   matrix.column_indices.size_bytes() + matrix.values.size_bytes());
}

double cost_of_diagonals(const PackedDiagonals& packed) {
  Index waits = 0;
  Index rows_left = packed.rows;
  for (const DiagonalTile& tile : packed.tiles) {
    waits = std::max(waits, waits_in(packed, tile, std::min<Index>(rows_left, block_rows)));
    rows_left -= block_rows;
  }
  const auto size = [](const auto& array) { return static_cast<double>(array.size()); };
  return wait_cost * waits + sizeof(double) * size(packed.values) +
         slot_cost * size(packed.groups) * int{group_terms} * int{block_rows} +
         sizeof(Index) * size(packed.remainder_starts) +
         remainder_entry_cost * size(packed.remainder_values);
}

double cost_of_rows(const CsrView& matrix) {
  return wait_cost * merge_waits + merge_entry_cost * matrix.nonzeros() + 8.0 * matrix.rows;
}

double least_cost_of_diagonals(const Layout& layout) {
  return slot_cost * static_cast<double>(layout.slots) +
         remainder_entry_cost * layout.remainder_entries;
}

}  // namespace diasolve::gpu

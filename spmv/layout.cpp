#include "spmv/layout.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace diasolve {
namespace {

/// The first row of each piece, then the row count.
std::vector<Index> cuts_of(const CsrView& matrix, const Structure& structure,
                           const Cutting& cutting) {
  const std::int64_t height = cutting.block_height;
  std::vector<Index> cuts{0};
  const auto propose = [&](std::int64_t row) {
    if (row < matrix.rows) cuts.push_back(static_cast<Index>(row));
  };
  if (cutting.format == Format::brcsd) {
    for (const Diagonal& diagonal : structure.diagonals) {
      const RowRange rows = rows_of_diagonal(matrix, diagonal.offset);
      if (diagonal.entries < cutting.least_fill * std::max<double>(rows.size(), height)) continue;
      propose(rows.first / height * height);
      propose(round_up<std::int64_t>(rows.last, height));
    }
    std::sort(cuts.begin(), cuts.end());
  } else if (cutting.format != Format::dia) {
    for (std::int64_t row = height; row < matrix.rows; row += height) propose(row);
  }
  cuts.push_back(matrix.rows);
  cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());
  return cuts;
}

class Cutter {
 public:
  Cutter(const CsrView& matrix, const Structure& structure, const Cutting& cutting)
      : matrix_(matrix),
        tally_(matrix, structure),
        next_run_(structure.run_starts.begin()),
        layout_{.cutting = cutting,
                .rows = matrix.rows,
                .columns = matrix.columns,
                .remainder_entries = matrix.nonzeros()} {}

  void add_piece(RowRange rows) {
    if (layout_.cutting.format == Format::hybrid && extends_piece_above(rows)) return;
    tally_.add(rows);
    if (layout_.cutting.format == Format::crsd) drop_scattered_rows(rows);
    const std::int64_t first_value = layout_.slots;
    kept_.clear();
    for (const Diagonal& diagonal : tally_.take(layout_.cutting.least_fill * rows.size())) {
      kept_.push_back(diagonal.offset);
      layout_.slots += rows.size();
      layout_.padding += rows.size() - diagonal.entries;
      layout_.remainder_entries -= diagonal.entries;
    }
    if (layout_.cutting.format == Format::hybrid && keeps_as_above()) {
      layout_.pieces.back().rows.last = rows.last;
    } else {
      layout_.pieces.push_back({rows, list_for_kept(), first_value});
    }
  }

  Layout finish() { return std::move(layout_); }

 private:
  /// Rows that repeat the pattern of the whole block above them need no tally of their own.
  bool extends_piece_above(RowRange rows) {
    while (*next_run_ <= rows.first - layout_.cutting.block_height) ++next_run_;
    if (rows.first == 0 || *next_run_ < rows.last) return false;
    const Index entries = matrix_.row_starts[rows.last] - matrix_.row_starts[rows.first];
    layout_.slots += entries;
    layout_.remainder_entries -= entries;
    layout_.pieces.back().rows.last = rows.last;
    return true;
  }

  /// A row is scattered if one of its entries is alone on its diagonal within the piece.
  void drop_scattered_rows(RowRange rows) {
    if (!tally_.has_lone_entry()) return;
    regular_rows_.clear();
    for (Index row = rows.first; row < rows.last; ++row) {
      const auto columns = matrix_.columns_of(row);
      const bool scattered = std::any_of(columns.begin(), columns.end(), [&](Index column) {
        return tally_.entries_on(column - row) == 1;
      });
      (scattered ? layout_.scattered_rows : regular_rows_).push_back(row);
    }
    tally_.clear();
    for (const Index row : regular_rows_) tally_.add({row, row + 1});
  }

  bool keeps_as_above() const {
    if (layout_.pieces.empty()) return false;
    const auto above = layout_.offsets_of(layout_.pieces.back());
    return std::equal(above.begin(), above.end(), kept_.begin(), kept_.end());
  }

  Index list_for_kept() {
    const Format format = layout_.cutting.format;
    const auto fresh = static_cast<Index>(layout_.list_starts.size() - 1);
    if (format == Format::brcsd2 && keeps_as_above()) return fresh - 1;
    if (format == Format::crsd) {
      const auto [known, added] = lists_.try_emplace(kept_, fresh);
      if (!added) return known->second;
    }
    layout_.offsets.insert(layout_.offsets.end(), kept_.begin(), kept_.end());
    layout_.list_starts.push_back(static_cast<Index>(layout_.offsets.size()));
    return fresh;
  }

  CsrView matrix_;
  DiagonalTally tally_;
  std::vector<Index>::const_iterator next_run_;
  Layout layout_;
  std::vector<Offset> kept_;
  std::vector<Index> regular_rows_;
  std::map<std::vector<Offset>, Index> lists_;
};

}  // namespace

std::span<const Format> all_formats() {
  static constexpr std::array formats{Format::dia, Format::brcsd, Format::brcsd2, Format::hdi,
                                      Format::crsd};
  return formats;
}

std::string_view name_of(Format format) {
  constexpr std::array names{"dia", "brcsd", "brcsd2", "hdi", "crsd", "hybrid"};
  return names.at(static_cast<std::size_t>(format));
}

std::int64_t Layout::bytes(int value_bytes) const {
  constexpr std::int64_t index_bytes = sizeof(Index);
  // Each list has a start and a first row or piece count. CRSD's pieces each name their list.
  auto indices = static_cast<std::int64_t>(offsets.size() + 2 * (list_starts.size() - 1));
  if (cutting.format == Format::crsd) indices += static_cast<std::int64_t>(pieces.size());
  if (remainder_entries > 0) indices += std::int64_t{remainder_entries} + rows + 1;
  return (slots + remainder_entries) * value_bytes + indices * index_bytes;
}

Layout cut(const CsrView& matrix, const Structure& structure, const Cutting& cutting) {
  Cutter cutter(matrix, structure, cutting);
  const std::vector<Index> cuts = cuts_of(matrix, structure, cutting);
  for (std::size_t k = 1; k < cuts.size(); ++k) cutter.add_piece({cuts[k - 1], cuts[k]});
  return cutter.finish();
}

LayoutValues fill(const Layout& layout, const CsrView& matrix) {
  LayoutValues result{.diagonals = std::vector<double>(layout.slots),
                      .remainder = {.rows = matrix.rows, .columns = matrix.columns}};
  Csr& remainder = result.remainder;
  const auto& scattered = layout.scattered_rows;
  for (const Piece& piece : layout.pieces) {
    const auto offsets = layout.offsets_of(piece);
    for (Index row = piece.rows.first; row < piece.rows.last; ++row) {
      const bool is_scattered = std::binary_search(scattered.begin(), scattered.end(), row);
      auto next = is_scattered ? offsets.end() : offsets.begin();
      for (Index entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
        const Index column = matrix.column_indices[entry];
        while (next != offsets.end() && *next < column - row) ++next;
        if (next != offsets.end() && *next == column - row) {
          const std::int64_t start = (next - offsets.begin()) * piece.rows.size();
          result.diagonals[piece.first_value + start + row - piece.rows.first] =
              matrix.values[entry];
        } else {
          remainder.column_indices.push_back(column);
          remainder.values.push_back(matrix.values[entry]);
        }
      }
      remainder.row_starts.push_back(static_cast<Index>(remainder.values.size()));
    }
  }
  return result;
}

}  // namespace diasolve

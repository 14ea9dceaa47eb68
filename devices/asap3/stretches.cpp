#include "devices/asap3/stretches.hpp"

#include <algorithm>
#include <limits>

namespace diasolve::asap3 {
namespace {

// In a shorter tile, starting each stretch costs more than a smaller window saves.
constexpr Index shortest_tile = 40;

}  // namespace

Window choose_window(const CsrView& matrix, const Variants& variants, const Machine& machine,
                     bool keeps) {
  Offset lowest = std::numeric_limits<Offset>::max();
  Offset highest = std::numeric_limits<Offset>::min();
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto columns = matrix.columns_of(row);
    if (columns.empty()) continue;
    lowest = std::min(lowest, columns.front() - row);
    highest = std::max(highest, columns.back() - row);
  }
  const std::int64_t span = std::max<std::int64_t>(0, std::int64_t{highest} - lowest);

  std::vector<Window> windows{{.words = machine.vector_words()}};
  if (variants.storage != Storage::data && machine.memories > 0) {
    if (keeps && 2 * span + machine.vector_words() < machine.memory_words()) {
      const auto ring = static_cast<Index>(span + machine.vector_words());
      return {1, ring, machine.vector_words(), lowest, machine.memory_words() - ring};
    }
    windows.push_back({.lanes_per_memory = 2, .words = machine.memory_words() / 2});
    windows.push_back({.lanes_per_memory = 1, .words = machine.memory_words()});
  }
  const auto fitting = std::ranges::find_if(
      windows, [&](const Window& window) { return span + shortest_tile <= window.words; });
  Window window =
      fitting == windows.end() ? std::ranges::max(windows, {}, &Window::words) : *fitting;
  const auto room =
      fitting == windows.end() ? window.words / 2 : static_cast<Index>(window.words - span);
  window.tile_rows = std::min(machine.vector_words(), room);
  window.lowest_offset = lowest;
  return window;
}

std::vector<Band> cut_bands(const Layout& layout, const CsrView& remainder, const Window& window) {
  std::vector<Band> bands;
  const auto add = [&](const Stretch& stretch) {
    const std::int64_t above = std::int64_t{stretch.column} - stretch.row - window.lowest_offset;
    const auto band = static_cast<std::size_t>(above / window.band_width());
    if (band >= bands.size()) bands.resize(band + 1);
    bands[band].push_back(stretch);
  };
  for (const Piece& piece : layout.pieces) {
    for (Index top = piece.rows.first; top < piece.rows.last; top += window.tile_rows) {
      const Index bottom = std::min(piece.rows.last, top + window.tile_rows);
      std::int64_t diagonal_start = piece.first_value - piece.rows.first;
      for (const Offset offset : layout.offsets_of(piece)) {
        const RowRange inside = rows_of_diagonal(remainder, offset);
        const Index first = std::max(top, inside.first);
        const Index last = std::min(bottom, inside.last);
        if (first < last) add({first, first + offset, last - first, diagonal_start + first});
        diagonal_start += piece.rows.size();
      }
      for (Index row = top; row < bottom; ++row) {
        std::int64_t value = layout.slots + remainder.row_starts[row];
        for (const Index column : remainder.columns_of(row)) add({row, column, 1, value++});
      }
    }
  }
  std::erase_if(bands, [](const Band& band) { return band.empty(); });
  return bands;
}

}  // namespace diasolve::asap3

#include "devices/asap3/diagonal_mapping.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "devices/asap3/assembler.hpp"
#include "devices/asap3/listings.hpp"
#include "devices/asap3/stretches.hpp"

namespace diasolve::asap3 {
namespace {

// Counted in the listings `window` and `sum_tile`, both cores together.
constexpr int instructions_per_value = 2;
constexpr int instructions_per_stretch = 11;
constexpr Word end_of_list = 0;

double instructions_for(const Layout& layout) {
  const double stretches =
      static_cast<double>(layout.slots) / layout.cutting.block_height + layout.remainder_entries;
  return instructions_per_value * static_cast<double>(layout.slots + layout.remainder_entries) +
         instructions_per_stretch * stretches;
}

Layout choose_layout(const CsrView& matrix, const Window& window) {
  constexpr double least_fill =
      double{instructions_per_value} / (instructions_per_value + instructions_per_stretch);
  const Structure structure = analyse(matrix);
  std::vector<Layout> layouts;
  for (const Format format : {Format::dia, Format::brcsd, Format::brcsd2}) {
    layouts.push_back(cut(matrix, structure, {format, window.tile_rows, least_fill}));
  }
  return std::move(*std::ranges::min_element(layouts, {}, instructions_for));
}

/// The stretches of one band in one tile of rows.
struct TileWork {
  RowRange rows;
  std::span<const Stretch> stretches;
  Index first_column = 0;  // that this tile or any later one reads
  Index end_column = 0;    // of this tile
  std::int64_t work = 0;
  std::int64_t values = 0;
  bool kept = false;  // its values stay on the chip
};

std::vector<TileWork> tiles_of(const Band& band, Index height, Index rows) {
  std::vector<TileWork> tiles;
  for (const Stretch& stretch : band) {
    if (tiles.empty() || stretch.row >= tiles.back().rows.last) {
      const Index top = stretch.row / height * height;
      tiles.push_back({.rows = {top, top + std::min(height, rows - top)},
                       .stretches = {&stretch, 0},
                       .first_column = stretch.column,
                       .work = height});
    }
    TileWork& tile = tiles.back();
    tile.stretches = {tile.stretches.data(), tile.stretches.size() + 1};
    tile.first_column = std::min(tile.first_column, stretch.column);
    tile.end_column = std::max(tile.end_column, stretch.column + stretch.length);
    tile.work += instructions_per_value * stretch.length + instructions_per_stretch;
    tile.values += stretch.length;
  }
  for (std::size_t i = tiles.size() - 1; i > 0; --i) {
    tiles[i - 1].first_column = std::min(tiles[i - 1].first_column, tiles[i].first_column);
  }
  return tiles;
}

/// Keeps tiles evenly spread, so that the link has steady work.
void keep_what_fits(std::span<TileWork> tiles, std::int64_t room) {
  std::int64_t all = 0;
  for (const TileWork& tile : tiles) all += tile.values;
  std::int64_t seen = 0;
  std::int64_t kept = 0;
  for (TileWork& tile : tiles) {
    seen += tile.values;
    tile.kept = (kept + tile.values) * all <= room * seen;
    if (tile.kept) kept += tile.values;
  }
}

/// A lane takes a word from the link in most cycles, so a few use it up.
int lanes_that_fill_the_link(const Machine& machine) {
  constexpr double words_per_cycle = 0.8;
  return static_cast<int>(
      std::ceil(std::min(machine.link_words_per_cycle() / words_per_cycle, 32.0)));
}

/// Writes the two streams of one lane, in the form that its listings read.
class LaneStreams {
 public:
  LaneStreams(const Window& window, Index base, std::span<const Word> values,
              std::span<const Word> x)
      : window_(window), base_(base), values_(values), x_(x) {}

  /// `carried` is all of y, or empty in the first run.
  void add(const TileWork& tile, std::span<const Word> carried) {
    for (filled_ = std::max(filled_, tile.first_column); filled_ < tile.end_column;) {
      const Index length = std::min(tile.end_column - filled_, window_.tile_rows);
      filled_ += send(filled_, x_.subspan(filled_, length), to_window);
    }
    to_window.push_back(end_of_list);

    rows.push_back(tile.rows);
    to_sum.push_back(tile.rows.size());
    if (!carried.empty()) {
      to_sum.insert(to_sum.end(), carried.begin() + tile.rows.first,
                    carried.begin() + tile.rows.last);
    }
    if (window_.kept_words > 0 && !tile.kept) to_window.push_back(end_of_list);
    std::vector<Word>& place = tile.kept ? kept : to_window;
    for (const Stretch& stretch : tile.stretches) {
      const auto values = values_.subspan(stretch.first_value, stretch.length);
      const Index sent = send(stretch.column, values, place);
      if (sent < stretch.length) send(stretch.column + sent, values.subspan(sent), place);
      to_sum.push_back(stretch.length);
      to_sum.push_back(stretch.row - tile.rows.first);
    }
    to_window.insert(to_window.end(), tile.kept ? 2 : 1, end_of_list);
    to_sum.push_back(end_of_list);
  }

  std::vector<Word> to_window;
  std::vector<Word> to_sum;
  std::vector<Word> kept;
  std::vector<RowRange> rows;

 private:
  /// Adds `to` as many of the words as come before the ring wraps, and returns how many.
  Index send(Index column, std::span<const Word> words, std::vector<Word>& to) {
    const Index place = column % window_.words;
    const Index length = std::min(static_cast<Index>(words.size()), window_.words - place);
    to_window.push_back(length);
    to_window.push_back(base_ + place);
    to.insert(to.end(), words.begin(), words.begin() + length);
    return length;
  }

  const Window& window_;
  Index base_;
  std::span<const Word> values_;
  std::span<const Word> x_;
  Index filled_ = 0;
};

void replay_band(const Band& band, std::span<const Word> values, std::span<const float> x,
                 std::span<float> y) {
  for (auto next = band.begin(); next != band.end();) {
    const Stretch& stretch = *next++;
    const Word* factors = &values[stretch.first_value];
    const float* from = &x[stretch.column];
    float* to = &y[stretch.row];
    const Index length = stretch.length;
    if (length > 1) {
#pragma omp simd
      for (Index i = 0; i < length; ++i) to[i] += std::bit_cast<float>(factors[i]) * from[i];
      continue;
    }
    // A row's remainder entries follow one another, so its sum can stay in a register.
    float sum = *to + std::bit_cast<float>(*factors) * *from;
    for (; next != band.end() && next->row == stretch.row && next->length == 1; ++next) {
      sum += std::bit_cast<float>(values[next->first_value]) * x[next->column];
    }
    *to = sum;
  }
}

class DiagonalMapping final : public Mapping {
 public:
  DiagonalMapping(const CsrView& matrix, const Variants& variants, const Machine& machine,
                  bool keeps)
      : machine_(machine),
        name_(keeps ? kept_diagonal_kernel : diagonal_kernel),
        window_(choose_window(matrix, variants, machine, keeps)),
        layout_(choose_layout(matrix, window_)) {
    const int useful =
        window_.kept_words > 0 ? machine.memories : lanes_that_fill_the_link(machine);
    lanes_ = std::min(variants.diagonal_lanes > 0 ? variants.diagonal_lanes : useful,
                      divide_up(matrix.rows, window_.tile_rows));
    if (is_far()) lanes_ = std::min(lanes_, machine.memories * window_.lanes_per_memory);
  }

  Candidate count() const override {
    return {.kernel = std::string(name_),
            .bytes = layout_.bytes(machine_.word_bytes()),
            .padding = layout_.padding};
  }

  std::string storage() const override {
    return fmt::format(
        "streamed {} pieces; remainder entries: {}, bands: {}, lanes: {}, window: {} words of {} "
        "memory; values kept on the chip: {}",
        name_of(layout_.cutting.format), layout_.remainder_entries, bands_.size(), lanes_,
        window_.words, is_far() ? "shared" : "data", kept_words());
  }

  void load(const CsrView& matrix) override {
    LayoutValues filled = fill(layout_, matrix);
    if (bands_.empty()) bands_ = cut_bands(layout_, filled.remainder.view(), window_);
    const std::vector<double>& rest = filled.remainder.values;
    filled.diagonals.insert(filled.diagonals.end(), rest.begin(), rest.end());
    values_ = to_words(filled.diagonals, machine_.format);
  }

  int runs() const override { return static_cast<int>(bands_.size()); }

  std::int64_t kept_words() const override {
    std::int64_t words = 0;
    if (window_.kept_words == 0 || bands_.empty()) return words;
    for (const std::vector<TileWork>& lane : share_out(0)) {
      for (const TileWork& tile : lane) words += tile.kept ? tile.values : 0;
    }
    return words;
  }

  Network wire(int run, std::span<const Word> x, std::span<const Word> y) const override {
    Network network;
    int lane = 0;
    for (const std::vector<TileWork>& tiles : share_out(run)) {
      const Index base = is_far() ? lane % window_.lanes_per_memory * window_.words : 0;
      LaneStreams streams(window_, base, values_, x);
      for (const TileWork& tile : tiles) streams.add(tile, run > 0 ? y : y.first(0));
      add_lane(network, lane++, run > 0, std::move(streams));
    }
    return network;
  }

  void replay(std::span<const float> x, std::span<float> y) override {
    std::ranges::fill(y, 0);
    for (const Band& band : bands_) replay_band(band, values_, x, y);
  }

 private:
  bool is_far() const { return window_.lanes_per_memory > 0; }

  /// Each lane's tiles.
  std::vector<std::vector<TileWork>> share_out(int run) const {
    const std::vector<TileWork> tiles = tiles_of(bands_[run], window_.tile_rows, layout_.rows);
    std::int64_t total = 0;
    for (const TileWork& tile : tiles) total += tile.work;
    std::vector<std::vector<TileWork>> lanes;
    std::int64_t done = 0;
    for (auto tile = tiles.begin(); tile != tiles.end();) {
      std::vector<TileWork>& lane = lanes.emplace_back();
      do {
        done += lane.emplace_back(*tile++).work;
      } while (tile != tiles.end() && (done + tile->work / 2) * lanes_ < total * std::ssize(lanes));
      keep_what_fits(lane, window_.kept_words);
    }
    return lanes;
  }

  void add_lane(Network& network, int lane, bool carries, LaneStreams streams) const {
    const Symbols symbols{
        {"far", is_far()}, {"carries", carries}, {"keeps", window_.kept_words > 0}};
    const int memory = is_far() ? lane / window_.lanes_per_memory : no_memory;
    const int window = network.add({fmt::format("window{}", lane), Phase::processing,
                                    assemble(listings::window, symbols, machine_), memory});
    const int sum = network.add({fmt::format("sum{}", lane), Phase::collection,
                                 assemble(listings::sum_tile, symbols, machine_)});
    network.memories = is_far() ? memory + 1 : 0;
    network.feed({window, 0}, std::move(streams.to_window));
    network.connect({window, 0}, {sum, 0});
    network.feed({sum, 1}, std::move(streams.to_sum));
    network.drain({sum, 0}, std::move(streams.rows));
    if (window_.kept_words == 0) return;
    const auto words = static_cast<Index>(streams.kept.size());
    const Symbols kept{{"first", window_.words},
                       {"words", words},
                       {"blocks", words / 1024},
                       {"rest", words % 1024}};
    const int keeper = network.add({fmt::format("keeper{}", lane), Phase::distribution,
                                    assemble(listings::recite, kept, machine_), memory});
    network.connect({keeper, 0}, {window, 1});
    network.kept.push_back({memory, window_.words, std::move(streams.kept)});
  }

  Machine machine_;
  std::string_view name_;
  Window window_;
  Layout layout_;
  int lanes_ = 0;
  std::vector<Band> bands_;
  std::vector<Word> values_;
};

}  // namespace

std::unique_ptr<Mapping> map_by_diagonals(const CsrView& matrix, const Variants& variants,
                                          const Machine& machine, bool keeps) {
  return std::make_unique<DiagonalMapping>(matrix, variants, machine, keeps);
}

}  // namespace diasolve::asap3

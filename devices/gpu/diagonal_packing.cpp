#include "devices/gpu/diagonal_packing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>

namespace diasolve::gpu {
namespace {

// A term costs about a quarter of what streaming it would. Four take the diagonal of a box with
// insulated walls.
constexpr std::size_t most_constants = 4;
// Low enough to keep the outer diagonals of blocks of 3 by 3.
constexpr double least_fill = 0.3;

/// One diagonal's values in neighbouring tiles, which lie together so that a mirror can read across
/// the tiles' edges.
struct Stream {
  Index first_row = 0;
  std::vector<double> values;

  Index last_row() const { return first_row + static_cast<Index>(values.size()); }
};

/// One diagonal of the tile in hand.
struct Strip {
  Offset offset = 0;
  std::span<const double> values;  // 0 where there is no entry
  std::span<const char> present;
};

struct DiagonalTerm {
  Strip strip;
  double constant = 0;
  Index stream = -1;  // none for a constant
  Index start = 0;    // the place in that stream of the tile's first row
};

class Packer {
 public:
  explicit Packer(const CsrView& matrix) : matrix_(matrix), packed_{.rows = matrix.rows} {}

  void add_tile(RowRange rows, std::span<const Offset> offsets) {
    rows_ = rows;
    DiagonalTile tile{.first_group = group_count(), .remainder = read_tile(offsets)};
    constants_.clear();
    streamed_.clear();
    // Upper diagonals first, since the lower ones may mirror them.
    for (std::size_t k = offsets.size(); k-- > 0;) {
      const Strip strip{offsets[k], std::span(values_).subspan(k * rows.size(), rows.size()),
                        std::span(present_).subspan(k * rows.size(), rows.size())};
      if (!add_as_constants(strip) && !add_as_mirror(strip)) add_as_stream(strip);
    }
    add_groups(constants_);
    tile.first_streamed = group_count();
    add_groups(streamed_);
    tile.last_group = group_count();
    packed_.tiles.push_back(tile);
  }

  PackedDiagonals finish() {
    std::vector<long> starts{0};
    for (const Stream& stream : streams_)
      starts.push_back(starts.back() + std::ssize(stream.values));
    packed_.values.reserve(starts.back());
    for (Stream& stream : streams_) {
      const std::vector<double> values = std::move(stream.values);
      packed_.values.insert(packed_.values.end(), values.begin(), values.end());
    }
    for (const auto [group, term, stream] : readers_) {
      packed_.groups[group].sources[term] += starts[stream];
    }
    return std::move(packed_);
  }

 private:
  struct Reader {
    int group;
    int term;
    Index stream;
  };

  int group_count() const { return static_cast<int>(packed_.groups.size()); }

  /// Sorts the entries into strips and the remainder. Returns DiagonalTile::remainder.
  int read_tile(std::span<const Offset> offsets) {
    values_.assign(offsets.size() * rows_.size(), 0);
    present_.assign(values_.size(), 0);
    std::vector<Index>& starts = packed_.remainder_starts;
    const auto first_start = static_cast<int>(starts.size());
    starts.push_back(static_cast<Index>(packed_.remainder_values.size()));
    for (Index row = rows_.first; row < rows_.last; ++row) {
      std::size_t k = 0;
      for (Index entry = matrix_.row_starts[row]; entry < matrix_.row_starts[row + 1]; ++entry) {
        const Index column = matrix_.column_indices[entry];
        while (k < offsets.size() && offsets[k] < column - row) ++k;
        if (k < offsets.size() && offsets[k] == column - row) {
          const std::size_t slot = k * rows_.size() + (row - rows_.first);
          values_[slot] = matrix_.values[entry];
          present_[slot] = 1;
        } else {
          packed_.remainder_columns.push_back(column);
          packed_.remainder_values.push_back(matrix_.values[entry]);
        }
      }
      starts.push_back(static_cast<Index>(packed_.remainder_values.size()));
    }
    if (starts.back() > starts[first_start]) return first_start;
    starts.resize(first_start);
    return -1;
  }

  bool add_as_constants(const Strip& strip) {
    std::vector<double> distinct;
    for (Index i = 0; i < rows_.size(); ++i) {
      const double value = strip.values[i];
      if (!strip.present[i] || std::ranges::find(distinct, value) != distinct.end()) continue;
      // The kernel multiplies a constant by 0 in the rows that lack it.
      if (distinct.size() == most_constants || !std::isfinite(value)) return false;
      distinct.push_back(value);
    }
    for (const double value : distinct) constants_.push_back({.strip = strip, .constant = value});
    ++packed_.constant;
    return true;
  }

  bool add_as_mirror(const Strip& strip) {
    const auto upper = latest_streams_.find(-strip.offset);
    if (strip.offset >= 0 || upper == latest_streams_.end()) return false;
    const Stream& stream = streams_[upper->second];
    const std::int64_t start = std::int64_t{rows_.first} + strip.offset - stream.first_row;
    for (Index i = 0; i < rows_.size(); ++i) {
      if (!strip.present[i]) continue;
      if (start + i < 0 || start + i >= std::ssize(stream.values) ||
          stream.values[start + i] != strip.values[i]) {
        return false;
      }
    }
    streamed_.push_back(
        {.strip = strip, .stream = upper->second, .start = static_cast<Index>(start)});
    ++packed_.mirrored;
    return true;
  }

  void add_as_stream(const Strip& strip) {
    const auto [latest, is_new] = latest_streams_.try_emplace(strip.offset);
    if (is_new || streams_[latest->second].last_row() != rows_.first) {
      latest->second = static_cast<Index>(streams_.size());
      streams_.push_back({rows_.first});
    }
    Stream& stream = streams_[latest->second];
    streamed_.push_back(
        {.strip = strip, .stream = latest->second, .start = rows_.first - stream.first_row});
    stream.values.insert(stream.values.end(), strip.values.begin(), strip.values.end());
    packed_.padding += std::ranges::count(strip.present, 0);
    ++packed_.streamed;
  }

  void add_groups(std::span<const DiagonalTerm> terms) {
    for (std::size_t first = 0; first < terms.size(); first += group_terms) {
      TermGroup group{};
      std::u16string masks(block_threads, 0);
      for (int k = 0; k < group_terms && first + k < terms.size(); ++k) {
        const DiagonalTerm& term = terms[first + k];
        group.offsets[k] = term.strip.offset;
        group.constants[k] = term.constant;
        group.sources[k] = term.start;
        if (term.stream >= 0) readers_.push_back({group_count(), k, term.stream});
        for (Index i = 0; i < rows_.size(); ++i) {
          const bool has_entry =
              term.strip.present[i] && (term.stream >= 0 || term.strip.values[i] == term.constant);
          masks[i % block_threads] |= int{has_entry} << (k * rows_per_thread + i / block_threads);
        }
      }
      const auto [known, is_new] = mask_numbers_.try_emplace(masks, std::ssize(mask_numbers_));
      if (is_new) packed_.masks.insert(packed_.masks.end(), masks.begin(), masks.end());
      group.masks = known->second;
      packed_.groups.push_back(group);
    }
  }

  CsrView matrix_;
  PackedDiagonals packed_;
  std::vector<Stream> streams_;
  std::map<Offset, Index> latest_streams_;
  std::vector<Reader> readers_;
  std::unordered_map<std::u16string, long> mask_numbers_;
  // The tile in hand.
  RowRange rows_;
  std::vector<double> values_;
  std::vector<char> present_;
  std::vector<DiagonalTerm> constants_;
  std::vector<DiagonalTerm> streamed_;
};

}  // namespace

std::int64_t PackedDiagonals::bytes() const {
  const auto of = [](const auto&... arrays) { return (std::span(arrays).size_bytes() + ...); };
  return static_cast<std::int64_t>(
      of(tiles, groups, masks, values, remainder_starts, remainder_columns, remainder_values));
}

Layout cut_into_tiles(const CsrView& matrix) {
  return cut(matrix, analyse(matrix), {Format::hybrid, block_rows, least_fill});
}

PackedDiagonals pack_diagonals(const CsrView& matrix, const Layout& layout) {
  Packer packer(matrix);
  for (const Piece& piece : layout.pieces) {
    for (Index first = piece.rows.first; first < piece.rows.last;) {
      const Index last = first + std::min<Index>(block_rows, piece.rows.last - first);
      packer.add_tile({std::exchange(first, last), last}, layout.offsets_of(piece));
    }
  }
  return packer.finish();
}

}  // namespace diasolve::gpu

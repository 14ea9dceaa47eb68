#include "devices/host/value_survey.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>
#include <unordered_map>

#include "devices/host/slice_reader.hpp"
#include "support/checksum.hpp"

namespace diasolve::host {
namespace {

constexpr std::size_t few_pairs = 4;

/// What the sample showed of one diagonal.
struct Sighting {
  Index terms = 0;
  Index mirrored = 0;  // terms whose first entry equals its mirror image
  Index distinct = 0;  // among the terms' values

  bool repeats() const { return 4 * distinct <= terms; }
};

bool equals_mirror(const CsrView& matrix, Index first_row, Offset offset,
                   const SliceValues& values) {
  const auto* value = std::find_if(values.begin(), values.end(), [](double v) { return v != 0; });
  if (value == values.end()) return true;
  const auto row = static_cast<Index>(first_row + (value - values.begin()));
  const RowRange mirror = matrix.entries_in(row + offset, {row, row + 1});
  return mirror.size() == 1 && matrix.values[mirror.first] == *value;
}

std::map<Offset, Sighting> sample(const CsrView& matrix, const Layout& layout, Index first_row,
                                  Index samples, Index spacing, bool with_mirrors) {
  std::unordered_map<Offset, Sighting> sightings;
  // A bit for each hash of an offset with its values. Few are shared, and that only misleads
  // advice.
  std::vector<bool> seen(
      std::bit_ceil(16 * static_cast<std::uint64_t>(layout.slots / layout.rows + 1) * samples));
  SliceReader reader(matrix, layout);
  std::vector<Leftover> leftovers;
  // Even spacing could fall into step with a grid's lines. The standard fixes this sequence.
  std::minstd_rand jitter;
  for (Index k = 0; k < samples; ++k) {
    const Index number = k * spacing + static_cast<Index>(jitter() % spacing);
    leftovers.clear();
    const Slice slice = reader.read(first_row + number * slice_rows, leftovers);
    for (std::size_t term = 0; term < slice.offsets.size(); ++term) {
      const Offset offset = slice.offsets[term];
      Sighting& sighting = sightings[offset];
      ++sighting.terms;
      auto bit =
          seen[checksum_term(offset, SliceValuesHash{}(slice.values[term])) & (seen.size() - 1)];
      sighting.distinct += bit ? 0 : 1;
      bit = true;
      if (with_mirrors && offset < 0 &&
          equals_mirror(matrix, slice.first_row, offset, slice.values[term])) {
        ++sighting.mirrored;
      }
    }
  }
  return {sightings.begin(), sightings.end()};
}

/// Pairs halve the bytes but read them as many unaligned streams. From a nearby cache, one stream
/// of all the values is quicker.
bool pairs_pay(std::size_t pairs, std::size_t terms, std::int64_t cache_bytes) {
  const auto bytes = static_cast<std::int64_t>(terms * sizeof(SliceValues));
  return bytes > (pairs <= few_pairs ? 1 : 8) * cache_bytes;
}

}  // namespace

ValueSurvey survey_values(const CsrView& matrix, const Layout& layout, RowRange rows,
                          std::int64_t cache_bytes) {
  constexpr Index most_samples = 1024;
  const Index slices = rows.size() / slice_rows;
  if (slices == 0) return {};
  const Index spacing = std::max(
      divide_up(slices, most_samples),
      std::min(thinning(slices, matrix.row_starts[rows.last] - matrix.row_starts[rows.first]), 5));
  const Index samples = slices / spacing;
  const auto sightings = sample(matrix, layout, rows.first, samples, spacing,
                                pairs_pay(1, layout.slots / slice_rows, cache_bytes));

  ValueSurvey survey;
  std::size_t saved_terms = 0;
  for (const auto& [offset, sighting] : sightings) {
    if (sighting.repeats()) {
      survey.tabled.push_back(offset);
      continue;
    }
    survey.streamed_terms += static_cast<std::size_t>(sighting.terms) * spacing;
    // A pair takes an array as long as the rows, so it must replace two half-full diagonals.
    const auto lower = sightings.find(-offset);
    if (offset <= 0 || lower == sightings.end() || lower->second.repeats() ||
        2 * lower->second.mirrored <= samples) {
      continue;
    }
    survey.paired.push_back(offset);
    survey.paired_terms += static_cast<std::size_t>(sighting.terms) * spacing;
    // The first slices mirror rows above these, which the array does not hold.
    const Index mirrored = std::max(0, lower->second.mirrored - offset / slice_rows / spacing);
    saved_terms += static_cast<std::size_t>(sighting.terms + mirrored) * spacing;
  }
  if (pairs_pay(survey.paired.size(), survey.streamed_terms, cache_bytes)) {
    survey.streamed_terms -= saved_terms;
    survey.folded = survey.paired.size() > few_pairs;
  } else {
    survey.paired.clear();
  }
  return survey;
}

bool fits_float(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) {
    const double size = std::abs(value);
    return size == 0 ||
           (size >= std::numeric_limits<float>::min() &&
            size <= std::numeric_limits<float>::max() && static_cast<float>(size) == size);
  });
}

}  // namespace diasolve::host

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "spmv/layout.hpp"

namespace diasolve::host {

/// How some rows' values are best stored. It comes from a sample of the slices, so it is advice:
/// the packer checks each term, and streams those that do not bear it out.
struct ValueSurvey {
  std::vector<Offset> tabled;  // diagonals whose slices repeat their values; ascending
  std::vector<Offset> paired;  // long upper diagonals that equal their mirrors; ascending
  /// The pairs are too many to read each as an array of its own, and are better folded.
  bool folded = false;
  // Estimates.
  std::size_t streamed_terms = 0;
  std::size_t paired_terms = 0;  // on upper diagonals
};

/// One slice in so many still gives a fair sample: 64 slices, or 8 that have 16,000 entries.
inline Index thinning(Index slices, Index entries) {
  return std::max({1, slices / 64, std::min(slices / 8, entries >> 14)});
}

ValueSurvey survey_values(const CsrView& matrix, const Layout& layout, RowRange rows,
                          std::int64_t cache_bytes);

/// Whether float holds every value exactly, and none as a subnormal.
bool fits_float(std::span<const double> values);

}  // namespace diasolve::host

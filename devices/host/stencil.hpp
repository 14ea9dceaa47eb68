#pragma once

#include <span>
#include <vector>

#include "devices/host/schedule.hpp"
#include "spmv/diagonals.hpp"

// How the host multiplies Diagonals where they lie. Each stripe is first multiplied as if all its
// rows had the usual terms. The rows that do not, as at the ends of a grid's lines, are then
// patched.

namespace diasolve::host {

/// Stripes are cut at multiples of this, which is a whole number of any kernel's blocks.
constexpr Index block_rows = 64;

/// One diagonal. In row r its value is `constant`, or else array[r + shift].
struct StencilTerm {
  Offset offset = 0;
  Index shift = 0;
  const void* array = nullptr;  // of floats in a narrow part
  double constant = 0;
};

struct StencilTerms {
  std::span<const StencilTerm> constant;
  std::span<const StencilTerm> varying;
};

/// Rows, and where their terms are in the part's: the constant ones first.
struct StencilRows {
  RowRange rows;
  Index first_term = 0;
  std::uint16_t constant_terms = 0;
  std::uint16_t varying_terms = 0;
};

struct StencilStripe {
  Footprint footprint;
  StencilRows usual;  // none of its rows, if most would need a patch
  Extent patches;
  /// A later stripe's far mirror images read the values that this one has just brought in, so
  /// their products are taken now, and start that stripe's sums.
  Extent starts;
  bool was_started = false;
};

/// One thread's rows.
struct StencilPart {
  Footprint footprint;
  bool narrow = false;
  bool distant = false;         // too large for the cache, so values are asked for ahead
  std::int64_t array_rows = 0;  // that a multiply reads; a mirror image counts with its original
  std::vector<StencilStripe> stripes;
  std::vector<StencilRows> patches;
  std::vector<StencilRows> starts;
  std::vector<StencilTerm> terms;

  StencilTerms terms_of(const StencilRows& rows) const {
    const StencilTerm* const first = terms.data() + rows.first_term;
    return {{first, rows.constant_terms}, {first + rows.constant_terms, rows.varying_terms}};
  }
};

/// `arrays` has what to read for each of the matrix's diagonals: its own array, or a copy.
StencilPart plan_stencil(const Diagonals& matrix, std::span<const void* const> arrays,
                         RowRange rows);

}  // namespace diasolve::host

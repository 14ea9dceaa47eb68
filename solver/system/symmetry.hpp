#pragma once

#include "solver/system/halo.hpp"
#include "spmv/rows_view.hpp"

// How a square matrix's rows compare with its columns. `scales` has each row's largest |entry|,
// negated in a fixed row. Both are collective, and give what this rank's rows show.
namespace diasolve {

struct Asymmetry {
  bool anywhere = false;
  bool among_free_rows = false;
};
Asymmetry compare_with_columns(const RowsView& rows, Halo& halo, std::span<const double> scales);

/// See Traits::lopsidedness.
double lopsidedness_of(const RowsView& rows, Halo& halo, std::span<const double> scales);

}  // namespace diasolve

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace diasolve {

/// A symmetric tridiagonal matrix, as the Lanczos process builds one.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> beside;  // one fewer, and none of them negative

  /// The one with `index` below it, by bisection on the number of negative pivots.
  double eigenvalue(std::size_t index) const {
    const double reach = beside.empty() ? 0 : 2 * std::ranges::max(beside);
    double low = std::ranges::min(diagonal) - reach;
    double high = std::ranges::max(diagonal) + reach;
    for (int halving = 0; halving < 80; ++halving) {
      const double middle = (low + high) / 2;
      std::size_t below = 0;
      double pivot = 1;
      for (std::size_t i = 0; i < diagonal.size(); ++i) {
        pivot = diagonal[i] - middle - (i == 0 ? 0 : beside[i - 1] * beside[i - 1] / pivot);
        if (pivot == 0) pivot = std::numeric_limits<double>::min();
        below += pivot < 0 ? 1 : 0;
      }
      (below > index ? high : low) = middle;
    }
    return low;
  }
};

}  // namespace diasolve

#pragma once

#include <array>

#include "solver/multigrid/grid_operator.hpp"
#include "solver/multigrid/placement.hpp"

// For the cycles on devices, which see a level as a vector of points, numbered with x fastest, and
// smooth all of its points at once.
namespace diasolve::multigrid {

inline Index plane_points(const Slab& slab) { return slab.sides[0] * slab.sides[1]; }
inline Index own_points(const Slab& slab) { return slab.planes().size() * plane_points(slab); }
Share share_of_points(const Slab& slab);

/// Calls visit(y, z, the number of its first point on this rank) for each of the rank's lines.
template <class Visit>
void for_each_line(const Slab& slab, Visit visit) {
  Index point = 0;
  for (Index z = slab.planes().first; z < slab.planes().last; ++z) {
    for (Index y = 0; y < slab.sides[1]; ++y, point += slab.sides[0]) visit(y, z, point);
  }
}

/// Collective. Whether each rank's rows are its points, in order.
bool rows_are_points(const Placement& placement, Index rows);

/// For this rank's points and rows, the number of each one's partner on any rank.
struct Partners {
  /// Collective.
  Partners(Placement& placement, const Share& rows);

  std::vector<GlobalIndex> row_of_point;
  std::vector<GlobalIndex> point_of_row;
};

/// 1 / the sum of the sizes of each row's entries, or 0 for an empty row. That keeps the scaled
/// matrix's eigenvalues within 1. `diagonal` is left holding the line's diagonal entries.
void find_jacobi_factors(const GridOperator& matrix, Index line, std::span<float> diagonal,
                         float* factors);

/// Of two sweeps: the inverse roots of Chebyshev's polynomial on [1/6, 1]. With a flow the
/// eigenvalues leave the real line, and milder ones are needed.
constexpr std::array<double, 2> jacobi_weights(bool symmetric) {
  return symmetric ? std::array{1.139, 3.464} : std::array{1.5, 2.0};
}

}  // namespace diasolve::multigrid

#include "solver/multigrid/points.hpp"

#include <cmath>
#include <numeric>

#include "support/agreement.hpp"

namespace diasolve::multigrid {

Share share_of_points(const Slab& slab) {
  const GlobalIndex plane = plane_points(slab);
  return {slab.planes().first * plane, slab.planes().last * plane, slab.points()};
}

bool rows_are_points(const Placement& placement, Index rows) {
  bool same = rows == own_points(placement.slab());
  for_each_line(placement.slab(), [&](Index y, Index z, Index point) {
    same = same && placement.origin(y, z).direct && placement.origin(y, z).start == point;
  });
  return !on_any_rank(placement.slab().team.comm, !same);
}

// Learns the way by sending the rows' and the points' numbers along it.
Partners::Partners(Placement& placement, const Share& rows) {
  const Slab& slab = placement.slab();
  const Share points = share_of_points(slab);
  std::vector<double> by_row(rows.size());
  std::vector<double> staged;
  std::iota(by_row.begin(), by_row.end(), static_cast<double>(rows.first));
  placement.stage(by_row, staged);
  for_each_line(slab, [&](Index y, Index z, Index point) {
    const auto [direct, start] = placement.origin(y, z);
    double* line = direct ? &by_row[start] : &staged[start];
    row_of_point.insert(row_of_point.end(), line, line + slab.sides[0]);
    std::iota(line, line + slab.sides[0], static_cast<double>(points.first + point));
  });
  placement.unstage(staged, by_row);
  point_of_row.assign(by_row.begin(), by_row.end());
}

void find_jacobi_factors(const GridOperator& matrix, Index line, std::span<float> diagonal,
                         float* factors) {
  std::copy_n(matrix.row_sums().on(line), diagonal.size(), diagonal.begin());
  std::fill_n(factors, diagonal.size(), 0.0F);
  for (const int slot : matrix.slots()) {
    const float* entries = matrix.entries(slot).on(line);
    for (std::size_t x = 0; x < diagonal.size(); ++x) {
      diagonal[x] -= entries[x];
      factors[x] += std::abs(entries[x]);
    }
  }
  for (std::size_t x = 0; x < diagonal.size(); ++x) {
    const float size = factors[x] + std::abs(diagonal[x]);
    factors[x] = std::isnormal(size) ? 1 / size : 0;
  }
}

}  // namespace diasolve::multigrid

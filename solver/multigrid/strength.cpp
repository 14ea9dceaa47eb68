#include "solver/multigrid/strength.hpp"

#include <numeric>

namespace diasolve::multigrid {
namespace {

/// Each axis's share of a point's couplings, added up over some points.
struct Shares {
  std::array<double, 3> sums{};

  double mean(int axis) const {
    const double total = sums[0] + sums[1] + sums[2];
    return total > 0 ? sums[axis] / total : 0;
  }
};

void add_line(const GridOperator& matrix, Index y, Index z, Shares& shares) {
  const Index width = matrix.slab().sides[0];
  const Index line = matrix.lines().number(y, z);
  std::array<std::vector<float>, 3> pulls;
  pulls.fill(std::vector<float>(width));
  for (const int slot : matrix.slots()) {
    const float* entries = matrix.entries(slot).on(line);
    for (int axis = 0; axis < 3; ++axis) {
      if (step_of(slot)[axis] == 0) continue;
      for (Index x = 0; x < width; ++x) pulls[axis][x] -= entries[x];
    }
  }
  for (Index x = 0; x < width; ++x) {
    float total = 0;
    for (auto& pull : pulls) total += pull[x] = std::max(pull[x], 0.0F);
    for (int axis = 0; total > 0 && axis < 3; ++axis) shares.sums[axis] += pulls[axis][x] / total;
  }
}

/// A step that takes about `wanted` of so many lines, at every y.
GlobalIndex sampling_step(GlobalIndex lines, GlobalIndex wanted, Index side) {
  GlobalIndex step = divide_up(lines, wanted);
  while (std::gcd<GlobalIndex>(step, side) != 1) ++step;
  return step;
}

/// Collective. From the same lines on any number of ranks.
Shares overall_shares(const GridOperator& matrix) {
  const Slab& slab = matrix.slab();
  const GlobalIndex side = slab.sides[1];
  const GlobalIndex step = sampling_step(side * slab.sides[2], 128, slab.sides[1]);
  Shares shares;
  for (GlobalIndex line = round_up(slab.planes().first * side, step);
       line < slab.planes().last * side; line += step) {
    add_line(matrix, static_cast<Index>(line % side), static_cast<Index>(line / side), shares);
  }
  MPI_Allreduce(MPI_IN_PLACE, shares.sums.data(), 3, MPI_DOUBLE, MPI_SUM, slab.team.comm);
  return shares;
}

/// Collective. The largest share that z has in a plane where the smoother's blocks meet.
double share_at_cuts(const GridOperator& matrix) {
  const Slab& slab = matrix.slab();
  double largest = 0;
  for (const RowRange block : slab.blocks()) {
    if (!slab.has(2, block.first - 1)) continue;
    Shares shares;
    for (Index y = 0; y < slab.sides[1]; y += divide_up(slab.sides[1], 16)) {
      add_line(matrix, y, block.first, shares);
    }
    largest = std::max(largest, shares.mean(2));
  }
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, slab.team.comm);
  return largest;
}

}  // namespace

std::vector<int> axes_to_coarsen(const GridOperator& matrix) {
  const Slab& slab = matrix.slab();
  const Shares shares = overall_shares(matrix);
  // ILU all but solves the lines along one strong axis, unless they are cut.
  if (share_at_cuts(matrix) > 0.75) return {2};
  // It cannot do that for two, so a third that is weaker than both has to wait. Nor can the matrix
  // tell how to interpolate along an axis that is far weaker than another.
  std::array<double, 3> sorted{shares.mean(0), shares.mean(1), shares.mean(2)};
  std::sort(sorted.begin(), sorted.end());
  const double least = std::max(0.4 * sorted[1], 0.15 * sorted[2]);
  std::vector<int> axes;
  for (const int axis : {1, 0, 2}) {
    if (slab.sides[axis] > 1 && shares.mean(axis) >= least) axes.push_back(axis);
  }
  return axes;
}

std::vector<int> strongest_axes(const GridOperator& matrix) {
  const Shares shares = overall_shares(matrix);
  std::vector<int> axes{1, 0, 2};
  std::erase_if(axes, [&](int axis) { return matrix.slab().sides[axis] == 1; });
  double strongest = 0;
  for (const int axis : axes) strongest = std::max(strongest, shares.mean(axis));
  std::erase_if(axes, [&](int axis) { return shares.mean(axis) < 0.5 * strongest; });
  return axes;
}

}  // namespace diasolve::multigrid

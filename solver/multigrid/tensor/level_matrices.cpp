#include "solver/multigrid/tensor/level_matrices.hpp"

#include "solver/multigrid/points.hpp"

namespace diasolve::multigrid {
namespace {

using Place = std::array<Index, 3>;

/// Calls fill(place, add) for each of the rank's points in `rows`, where add(place, value) takes a
/// point of `columns`. It may lie one step outside: the coefficient is 0 unless the side wraps.
template <class Fill>
RowBlock assemble_points(const Slab& rows, const Slab& columns, Fill fill) {
  RowBlock block{.rows = share_of_points(rows), .columns = columns.points()};
  std::vector<std::pair<GlobalIndex, double>> entries;
  const auto add = [&](const Place& place, double value) {
    if (value == 0) return;
    GlobalIndex column = 0;
    for (const int axis : {2, 1, 0}) {
      column = column * columns.sides[axis] + columns.wrapped(axis, place[axis]);
    }
    const auto known = std::ranges::find(entries, column, &std::pair<GlobalIndex, double>::first);
    (known == entries.end() ? entries.emplace_back(column, 0) : *known).second += value;
  };
  for_each_line(rows, [&](Index y, Index z, Index) {
    for (Index x = 0; x < rows.sides[0]; ++x) {
      entries.clear();
      fill(Place{x, y, z}, add);
      block.append_row(entries);
    }
  });
  return block;
}

Place moved(Place place, int axis, Index coordinate) {
  place[axis] = coordinate;
  return place;
}

/// Of an odd point, for the coarse points before and after it. Only z may lie outside the box.
std::array<double, 2> weights_at(const Coarsening& coarsening, const Place& place,
                                 Orientation orientation) {
  const auto [before, after] = coarsening.weights(place[1], place[2], orientation);
  const Index x = coarsening.axis() == 0 ? place[0] / 2 : place[0];
  return {before[x], after[x]};
}

}  // namespace

RowBlock level_matrix(const GridOperator& matrix, Orientation orientation) {
  if (matrix.symmetric()) orientation = Orientation::plain;
  std::vector<Diagonal> couplings;
  for (const int slot : matrix.slots()) couplings.push_back(matrix.entries(slot, orientation));
  const Lines column_sums = orientation == Orientation::plain ? Lines() : matrix.column_sums();
  const Diagonal sums =
      orientation == Orientation::plain ? matrix.row_sums() : column_sums.array(0);
  return assemble_points(matrix.slab(), matrix.slab(), [&](const Place& place, const auto& add) {
    const auto [x, y, z] = place;
    const Index line = matrix.lines().number(y, z);
    double diagonal = sums.on(line)[x];
    for (std::size_t k = 0; k < couplings.size(); ++k) {
      const Step step = step_of(matrix.slots()[k]);
      add({x + step[0], y + step[1], z + step[2]}, couplings[k].on(line)[x]);
      diagonal -= couplings[k].on(line)[x];
    }
    add(place, diagonal);
  });
}

RowBlock restriction_matrix(const Coarsening& coarsening, Orientation orientation) {
  const Slab& fine = coarsening.fine();
  const int axis = coarsening.axis();
  const Orientation opposite =
      orientation == Orientation::plain ? Orientation::transposed : Orientation::plain;
  return assemble_points(coarsening.coarse(), fine, [&](const Place& place, const auto& add) {
    add(moved(place, axis, 2 * place[axis]), 1);
    for (const Index step : {-1, 1}) {
      const Index beside = 2 * place[axis] + step;
      if (!coarsening.is_fine(beside)) continue;
      const Place odd = moved(place, axis, axis == 2 ? beside : fine.wrapped(axis, beside));
      add(odd, weights_at(coarsening, odd, opposite)[step < 0 ? 1 : 0]);
    }
  });
}

RowBlock interpolation_matrix(const Coarsening& coarsening, Orientation orientation) {
  const int axis = coarsening.axis();
  return assemble_points(coarsening.fine(), coarsening.coarse(),
                         [&](const Place& place, const auto& add) {
                           const Place before = moved(place, axis, place[axis] / 2);
                           if (place[axis] % 2 == 0) return add(before, 1);
                           const auto weights = weights_at(coarsening, place, orientation);
                           add(before, weights[0]);
                           add(moved(before, axis, before[axis] + 1), weights[1]);
                         });
}

RowBlock picking_matrix(const Share& rows, GlobalIndex columns,
                        std::span<const GlobalIndex> sources, std::span<const double> weights) {
  RowBlock block{.rows = rows, .columns = columns};
  for (Index row = 0; row < rows.size(); ++row) {
    if (weights[row] != 0) {
      block.column_indices.push_back(sources[row]);
      block.values.push_back(weights[row]);
    }
    block.row_starts.push_back(static_cast<Index>(block.values.size()));
  }
  return block;
}

}  // namespace diasolve::multigrid

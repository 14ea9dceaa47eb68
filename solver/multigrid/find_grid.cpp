#include "solver/multigrid/find_grid.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "solver/multigrid/grid_rows.hpp"
#include "support/agreement.hpp"
#include "support/threads.hpp"

namespace diasolve {
namespace {

using multigrid::Coordinates;
using multigrid::GridRows;

constexpr GlobalIndex sampled_rows = 4096;

/// Collective. The distances of these rows' nonzeros from the diagonal; nullopt if they are too
/// many for any lattice.
std::optional<std::vector<GlobalIndex>> distances_in(MPI_Comm comm, const RowsView& rows,
                                                     std::span<const RowRange> stretches) {
  std::vector<GlobalIndex> own;
  for (const RowRange stretch : stretches) {
    for (Index row = stretch.first; row < stretch.last; ++row) {
      if (own.size() > most_lattice_distances) break;
      rows.for_each_in_row(row, [&](GlobalIndex column, double value) {
        const GlobalIndex distance = std::abs(column - rows.rows.first - row);
        if (value == 0 || distance == 0 || own.size() > most_lattice_distances) return;
        if (std::ranges::find(own, distance) == own.end()) own.push_back(distance);
      });
    }
  }
  const int count = most_lattice_distances + 1;
  own.resize(count);
  std::vector<GlobalIndex> all(own.size() * size_of(comm));
  MPI_Allgather(own.data(), count, MPI_INT64_T, all.data(), count, MPI_INT64_T, comm);
  std::set<GlobalIndex> found(all.begin(), all.end());
  found.erase(0);
  if (found.size() > most_lattice_distances) return std::nullopt;
  return std::vector(found.begin(), found.end());
}

LatticeFit fit_of(const GridRows& rows, const Coordinates& sides,
                  std::span<const RowRange> stretches) {
  const SlotFinder finder(sides);
  LatticeFit fit;
  const auto note = [&](const multigrid::RowGroup& group) {
    Stencil& known = fit.slots[group.place];
    const auto is_known = [&](int slot) { return slot != no_slot && holds(known, slot); };
    // Values are read only where they could tell something new.
    if (std::all_of(group.own_slots.begin(), group.own_slots.end(), is_known) &&
        std::all_of(group.foreign_slots.begin(), group.foreign_slots.end(), is_known)) {
      return;
    }
    const std::optional<Stencil> used = rows.slots_in_use(group);
    known |= used.value_or(0);
    fit.failed |= used ? 0 : 1;
  };
  // Wrong sides mostly show in the first few rows.
  Index rows_to_check = 4;
  for (RowRange rest : stretches) {
    while (rest.size() > 0 && fit.failed == 0) {
      const Index last = rest.first + std::min(rest.size(), rows_to_check);
      rows_to_check = std::min(2 * rows_to_check, 1 << 14);
      rows.for_each_group(finder, {std::exchange(rest.first, last), last}, note);
    }
  }
  return fit;
}

/// Collective.
LatticeFit over_ranks(MPI_Comm comm, LatticeFit fit) {
  MPI_Allreduce(MPI_IN_PLACE, &fit, sizeof fit, MPI_BYTE, MPI_BOR, comm);
  return fit;
}

/// Collective. On all the rows.
LatticeFit try_sides(MPI_Comm comm, const GridRows& rows, const Coordinates& sides) {
  std::vector<LatticeFit> fits(rows.view().threads);
  for_each_share(rows.view().threads, rows.size(), [&](int thread, RowRange share) {
    fits[thread] = fit_of(rows, sides, {&share, 1});
  });
  for (std::size_t thread = 1; thread < fits.size(); ++thread)
    MPI_Reduce_local(&fits[thread], fits.data(), sizeof(LatticeFit), MPI_BYTE, MPI_BOR);
  return over_ranks(comm, fits.front());
}

/// Collective. Of the candidates that fit these rows, that with the simplest stencil.
std::optional<Lattice> best_fit(MPI_Comm comm, const GridRows& rows,
                                std::span<const Coordinates> candidates,
                                std::span<const RowRange> stretches) {
  std::optional<Lattice> best;
  int least_cost = 0;
  for (const Coordinates& sides : candidates) {
    const LatticeFit fit = over_ranks(comm, fit_of(rows, sides, stretches));
    if (fit.failed != 0 || (best && fit.cost() >= least_cost)) continue;
    best = fit.lattice(sides);
    least_cost = fit.cost();
  }
  return best;
}

}  // namespace

std::optional<Lattice> find_grid(MPI_Comm comm, const RowsView& rows) {
  const GlobalIndex size = rows.rows.total;
  if (size == 0 || size != rows.columns.total) return std::nullopt;
  const GridRows grid_rows(comm, rows, {});
  // A sample nearly always shows the sides. It can miss an axis where most cells are inactive.
  for (const GlobalIndex step : {divide_up(size, sampled_rows), GlobalIndex{1}}) {
    const std::vector<RowRange> sample = multigrid::sample_rows(rows.rows, step);
    const auto distances = distances_in(comm, rows, sample);
    if (!distances) break;
    const auto best = best_fit(comm, grid_rows, candidate_sides(size, *distances), sample);
    if (step == 1 || !best) return best;
    const auto whole = try_sides(comm, grid_rows, best->sides).lattice(best->sides);
    if (whole) return whole;
  }
  return std::nullopt;
}

std::optional<Lattice> fit_grid(MPI_Comm comm, const RowsView& rows,
                                std::array<GlobalIndex, 3> sides,
                                std::span<const GlobalIndex> points) {
  GlobalIndex rest = rows.rows.total;
  for (const GlobalIndex side : sides) {
    if (side < 1 || rest % side != 0) return std::nullopt;
    rest /= side;
  }
  if (rest != 1 || rows.rows.total != rows.columns.total) return std::nullopt;
  return try_sides(comm, GridRows(comm, rows, points), sides).lattice(sides);
}

}  // namespace diasolve

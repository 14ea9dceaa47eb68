#include "solver/multigrid/placement.hpp"

#include <fmt/core.h>

#include <bit>
#include "support/agreement.hpp"
#include "support/names.hpp"

namespace diasolve::multigrid {
namespace {

template <class Pieces, class Value>
void pack(const Pieces& pieces, const Value* from, std::vector<Value>& packed) {
  packed.clear();
  for (const auto [start, length] : pieces) {
    packed.insert(packed.end(), from + start, from + start + length);
  }
}

template <class Pieces, class Value>
void unpack(const Pieces& pieces, const std::vector<Value>& packed, Value* to) {
  const Value* next = packed.data();
  for (const auto [start, length] : pieces) {
    std::copy_n(next, length, to + start);
    next += length;
  }
}

}  // namespace

/// Stray rows that are neighbours along a line of the slab.
struct Placement::Run {
  int owner;
  Index row;
  Index stray;
  Index length;
  std::array<Index, 3> point;
};

Placement::Placement(const Team& team, const GridRows& rows, const Lattice& lattice) {
  choose_axes(team, lattice);
  origins_.resize(line_of(0, slab_.planes().last));
  route(sort_rows(rows));
}

void Placement::choose_axes(const Team& team, const Lattice& lattice) {
  std::stable_partition(squeezed_axes_.begin(), squeezed_axes_.end(),
                        [&](int axis) { return lattice.sides[axis] > 1; });
  for (int axis = 0; axis < 3; ++axis) sides_[axis] = lattice.sides[squeezed_axes_[axis]];
  const auto side = [&](int axis) { return sides_[axes_[axis]]; };
  // Short lines would be mostly padding.
  const int longer = side(2) > side(1) ? 2 : 1;
  if (side(0) < 8 && side(longer) >= 4 * side(0)) std::swap(axes_[0], axes_[longer]);
  // Few planes could not be shared out.
  const GlobalIndex workers = GlobalIndex{team.ranks} * team.threads;
  if (side(2) == 1 || (workers > 1 && side(2) < 6 * workers && side(1) >= 2 * side(2))) {
    std::swap(axes_[1], axes_[2]);
  }
  slab_.team = team;
  for (int axis = 0; axis < 3; ++axis) {
    slab_.sides[axis] = static_cast<Index>(side(axis));
    slab_.periodic[axis] = lattice.periodic[given_axes()[axis]] && side(axis) > 2;
  }
  slab_ = slab_.balanced();
}

std::array<int, 3> Placement::given_axes() const {
  return {squeezed_axes_[axes_[0]], squeezed_axes_[axes_[1]], squeezed_axes_[axes_[2]]};
}

int Placement::turned(int slot) const {
  const Step step = step_of(slot);
  return slot_of({step[axes_[0]], step[axes_[1]], step[axes_[2]]});
}

std::vector<Placement::Run> Placement::sort_rows(const GridRows& rows) {
  std::vector<Run> runs;
  Index strays = 0;
  const auto place = [&](RowRange run, const Coordinates& given) {
    std::array<Index, 3> point{};
    for (int axis = 0; axis < 3; ++axis) point[axis] = static_cast<Index>(given[axes_[axis]]);
    const int owner = slab_.owner_of(point[2]);
    if (owner == slab_.team.rank && run.size() == slab_.sides[0]) {
      origins_[line_of(point[1], point[2])] = {true, run.first};
      return;
    }
    runs.push_back({owner, run.first, strays, run.size(), point});
    strays += run.size();
    if (!strays_.empty() && strays_.back().last == run.first) {
      strays_.back().last = run.last;
    } else {
      strays_.push_back(run);
    }
  };
  rows.for_each_run(sides_, {0, rows.size()}, [&](RowRange run, Coordinates point) {
    if (axes_[0] == 0) return place(run, point);
    for (Index row = run.first; row < run.last; ++row, ++point[0]) place({row, row + 1}, point);
  });
  return runs;
}

void Placement::route(std::vector<Run> runs) {
  const Team& team = slab_.team;
  any_strays_ = on_any_rank(team.comm, !runs.empty());
  if (!any_strays_) return;
  std::stable_sort(runs.begin(), runs.end(),
                   [](const Run& a, const Run& b) { return a.owner < b.owner; });
  std::vector<int> run_counts(team.ranks);
  std::vector<int> row_counts(team.ranks);
  for (const Run& run : runs) {
    ++run_counts[run.owner];
    row_counts[run.owner] += run.length;
    row_pieces_.push_back({run.row, run.length});
    stray_pieces_.push_back({run.stray, run.length});
  }
  exchange_ = Exchange(team.comm, row_counts);

  Index staged = 0;
  for (Origin& line : origins_) {
    if (!line.direct) line.start = std::exchange(staged, staged + slab_.sides[0]);
  }
  std::vector<Run> arrived;
  Exchange(team.comm, run_counts).run(runs, arrived);
  for (const Run& run : arrived) {
    staged_pieces_.push_back({origin(run.point[1], run.point[2]).start + run.point[0], run.length});
  }
}

void Placement::stage(std::span<const double> by_row, std::vector<double>& staged) {
  if (!any_strays_) return;
  pack(row_pieces_, by_row.data(), outgoing_);
  exchange_.run(outgoing_, incoming_);
  staged.resize(staged_count());
  unpack(staged_pieces_, incoming_, staged.data());
}

void Placement::stage(const float* by_stray, std::vector<float>& staged) const {
  if (!any_strays_) return;
  std::vector<float> outgoing;
  std::vector<float> incoming;
  pack(stray_pieces_, by_stray, outgoing);
  exchange_.run(outgoing, incoming);
  staged.resize(staged_count());
  unpack(staged_pieces_, incoming, staged.data());
}

void Placement::unstage(const std::vector<double>& staged, std::span<double> by_row) {
  if (!any_strays_) return;
  pack(staged_pieces_, staged.data(), incoming_);
  exchange_.reversed().run(incoming_, outgoing_);
  unpack(row_pieces_, outgoing_, by_row.data());
}

std::string describe_level(int number, const Slab& slab, Stencil stencil,
                           const std::array<int, 3>& given_axes) {
  std::array<Index, 3> sides{};
  for (int axis = 0; axis < 3; ++axis) sides[given_axes[axis]] = slab.sides[axis];
  return fmt::format("level {}: {}x{}x{}, {}-point stencil, on {}\n", number, sides[0], sides[1],
                     sides[2], std::popcount(stencil) + 1, counted(slab.busy_ranks(), "rank"));
}

}  // namespace diasolve::multigrid

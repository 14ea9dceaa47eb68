#pragma once

#include <functional>

#include "solver/multigrid/exchange.hpp"
#include "spmv/grid.hpp"
#include "spmv/rows_view.hpp"

namespace diasolve::multigrid {

using Coordinates = std::array<GlobalIndex, 3>;

/// Neighbouring rows whose entries fill the same slots. Each of their own columns is one more than
/// in the row before.
struct RowGroup {
  RowRange rows;
  int place = 0;
  std::vector<Strand> own;
  std::vector<int> own_slots;  // of each entry in a row; may be no_slot
  std::vector<int> foreign_slots;

  /// Among the own entries; their count if there is none.
  std::size_t position_of_diagonal() const {
    return std::find(own_slots.begin(), own_slots.end(), centre_slot) - own_slots.begin();
  }
};

/// One rank's rows, seen as points of a lattice.
class GridRows {
 public:
  /// Collective. `points` has each row's index on the lattice; if empty, that is the row's number.
  GridRows(MPI_Comm comm, const RowsView& rows, std::span<const GlobalIndex> points);

  const RowsView& view() const { return rows_; }
  Index size() const { return rows_.rows.size(); }

  /// Collective. From one value for each row, gives one for each ghost column.
  template <class Value>
  std::vector<Value> at_ghosts(std::span<const Value> own) const {
    const auto [answers, asked] = ask_owners();
    std::vector<Value> outgoing;
    outgoing.reserve(asked.size());
    for (const GlobalIndex row : asked) outgoing.push_back(own[row - rows_.rows.first]);
    std::vector<Value> incoming;
    answers.run(outgoing, incoming);
    return incoming;
  }

  /// Cuts rows into runs of neighbours along x, and gives each with its first point.
  void for_each_run(const Coordinates& sides, RowRange rows,
                    const std::function<void(RowRange, const Coordinates&)>& visit) const;

  void for_each_group(const SlotFinder& finder, RowRange rows,
                      const std::function<void(const RowGroup&)>& visit) const;

  /// The slots in which the group has a value other than zero; nullopt if one lies in no slot.
  std::optional<Stencil> slots_in_use(const RowGroup& group) const;

 private:
  GlobalIndex point_of(Index row) const {
    return points_.empty() ? rows_.rows.first + row : points_[row];
  }
  GlobalIndex ghost_point(Index ghost) const {
    return ghost_points_.empty() ? rows_.ghosts[ghost] : ghost_points_[ghost];
  }
  /// The exchange that answers, and the rows of this rank that others have as ghosts.
  std::pair<Exchange, std::vector<GlobalIndex>> ask_owners() const;
  /// Whether each of these rows, which have the own pattern of the row before them, has its entries
  /// one point further on.
  bool repeat_points(RowRange rows, std::span<const Strand> own) const;
  Index end_of_group(RowRange rows, std::span<const Strand> own) const;
  void find_slots(const SlotFinder& finder, RowGroup& group) const;

  MPI_Comm comm_;
  RowsView rows_;
  std::span<const GlobalIndex> points_;
  std::vector<GlobalIndex> ghost_points_;
};

/// Every `step`th stretch of a few hundred rows. It takes the same rows on any number of ranks.
std::vector<RowRange> sample_rows(const Share& rows, GlobalIndex step);

}  // namespace diasolve::multigrid

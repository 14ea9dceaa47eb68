#pragma once

#include <string>

#include "solver/multigrid/grid_rows.hpp"
#include "solver/multigrid/slab.hpp"

namespace diasolve::multigrid {

/// Where each of the caller's rows lies on the finest level. A line of that level whose rows are
/// here, and in order, is direct: it is read and written where it is. The other rows are strays,
/// and travel to and from a buffer of staged lines.
class Placement {
 public:
  struct Origin {
    bool direct = false;
    Index start = 0;  // a row, or a position among the staged lines
  };

  /// Collective.
  Placement(const Team& team, const GridRows& rows, const Lattice& lattice);

  const Slab& slab() const { return slab_; }
  /// The lattice's sides, with those of one point moved to the end.
  const Coordinates& sides() const { return sides_; }
  /// The slab's slot for one of the lattice's. Axes change places to make lines long and planes
  /// many.
  int turned(int slot) const;
  /// The lattice's own axis for each of the slab's.
  std::array<int, 3> given_axes() const;

  Origin origin(Index y, Index z) const { return origins_[line_of(y, z)]; }
  const std::vector<RowRange>& strays() const { return strays_; }
  const Exchange& exchange() const { return exchange_; }
  std::size_t stray_count() const { return exchange_.sent(); }
  std::size_t staged_count() const { return exchange_.received(); }

  /// Collective. From a value for each row.
  void stage(std::span<const double> by_row, std::vector<double>& staged);
  /// Collective. From a value for each stray.
  void stage(const float* by_stray, std::vector<float>& staged) const;
  /// Collective.
  void unstage(const std::vector<double>& staged, std::span<double> by_row);

 private:
  struct Piece {
    Index start;
    Index length;
  };
  struct Run;

  std::size_t line_of(Index y, Index z) const {
    return std::size_t(z - slab_.planes().first) * slab_.sides[1] + y;
  }
  void choose_axes(const Team& team, const Lattice& lattice);
  std::vector<Run> sort_rows(const GridRows& rows);
  void route(std::vector<Run> runs);

  std::array<int, 3> squeezed_axes_{0, 1, 2};  // the lattice's own, for each of sides_
  Coordinates sides_{};
  std::array<int, 3> axes_{0, 1, 2};  // of sides_, for each of the slab's
  Slab slab_;
  std::vector<Origin> origins_;
  std::vector<RowRange> strays_;
  bool any_strays_ = false;
  // In the order in which they travel.
  std::vector<Piece> row_pieces_;
  std::vector<Piece> stray_pieces_;
  std::vector<Piece> staged_pieces_;
  Exchange exchange_;
  std::vector<double> outgoing_;
  std::vector<double> incoming_;
};

/// One line, with the sides in the order of the lattice's own axes.
std::string describe_level(int number, const Slab& slab, Stencil stencil,
                           const std::array<int, 3>& given_axes);

}  // namespace diasolve::multigrid

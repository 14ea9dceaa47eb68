#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "support/indices.hpp"

namespace diasolve {
class Account;
}

namespace diasolve::multigrid {

struct Kernels;

/// Who does the work, and with which instructions.
struct Team {
  MPI_Comm comm = MPI_COMM_NULL;
  int rank = 0;
  int ranks = 1;
  int threads = 1;
  const Kernels* kernels = nullptr;
  Account* account = nullptr;
};

/// The floats in the widest vector.
constexpr Index most_lanes = 16;

/// One level's box, and how its planes are shared among the ranks. Lines run along x, and planes
/// are stacked along z. A two-dimensional box has one line in each plane.
struct Slab {
  Team team;
  std::array<Index, 3> sides{1, 1, 1};
  std::array<bool, 3> periodic{};
  std::vector<Index> cuts;  // each rank's first plane, and then the number of planes

  RowRange planes_of(int rank) const { return {cuts[rank], cuts[rank + 1]}; }
  RowRange planes() const { return planes_of(team.rank); }
  int owner_of(Index plane) const;
  int busy_ranks() const;
  GlobalIndex points() const { return GlobalIndex{sides[0]} * sides[1] * sides[2]; }

  /// The floats from one line to the next: whole vectors, with room for a ghost at either end.
  std::ptrdiff_t pitch() const { return round_up(sides[0] + 2, most_lanes); }
  /// Whether there are points at a coordinate, which may lie beyond a periodic side.
  bool has(int axis, Index coordinate) const {
    return periodic[axis] || (coordinate >= 0 && coordinate < sides[axis]);
  }
  Index wrapped(int axis, Index coordinate) const {
    return (coordinate % sides[axis] + sides[axis]) % sides[axis];
  }
  /// A rank's planes and up to `ghosts` more on either side; none if it has no planes.
  RowRange window_of(int rank, Index ghosts) const;

  /// This rank's planes, cut into a block for each thread that is worth using.
  std::vector<RowRange> blocks() const;
  /// The points with even coordinates along an axis. Each stays on its rank.
  Slab coarsened(int axis) const;
  /// The same box, shared evenly among as many ranks as it can keep busy.
  Slab balanced() const;
};

/// Calls work(number, block) for each block, on a thread of its own.
void for_each_block(const std::vector<RowRange>& blocks,
                    const std::function<void(int, RowRange)>& work);

/// Cuts a range into up to `count` even parts, none of them empty.
std::vector<RowRange> split(RowRange range, Index count);

/// Brings each rank the planes that it wants from the ranks that own them.
class PlaneRoutes {
 public:
  struct Route {
    int peer;
    Index source;  // the plane's number on its owner
    Index target;  // the same, but not wrapped round a periodic side
  };

  PlaneRoutes() = default;
  PlaneRoutes(const Slab& owners, const std::function<RowRange(int rank)>& wanted);

  /// Leaves out the planes that would be copied onto themselves.
  PlaneRoutes& in_place();
  const std::vector<Route>& receives() const { return receives_; }

  /// Every rank with a route must call this. `source` is called once for each send.
  void run(std::size_t plane_floats, const std::function<const float*(Index)>& source,
           const std::function<float*(Index)>& target) const;

 private:
  Team team_;
  std::vector<Route> sends_;
  std::vector<Route> receives_;  // those from this rank too
};

}  // namespace diasolve::multigrid

#include "solver/multigrid/slab.hpp"

#include "devices/account/account.hpp"
#include "devices/host/schedule.hpp"

#if defined(__SSE__)
#include <xmmintrin.h>
#endif

namespace diasolve::multigrid {
namespace {

// The smoother ignores couplings between blocks, so thin ones would weaken it.
constexpr Index fewest_planes = 6;
constexpr GlobalIndex fewest_points = 1024;

Index most_blocks(Index planes, GlobalIndex plane_points, int workers) {
  const GlobalIndex most =
      std::min<GlobalIndex>(planes / fewest_planes, planes * plane_points / fewest_points);
  return static_cast<Index>(std::clamp<GlobalIndex>(most, 1, workers));
}

/// A sweep spreads a point source into ever smaller numbers, and x86 is slow on denormal ones.
class FlushToZero {
#if defined(__SSE__)
 public:
  FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(before_); }

 private:
  unsigned before_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace

int Slab::owner_of(Index plane) const {
  return static_cast<int>(std::upper_bound(cuts.begin(), cuts.end(), plane) - cuts.begin()) - 1;
}

int Slab::busy_ranks() const {
  int busy = 0;
  for (int rank = 0; rank < team.ranks; ++rank) busy += planes_of(rank).size() > 0 ? 1 : 0;
  return busy;
}

RowRange Slab::window_of(int rank, Index ghosts) const {
  const auto [first, last] = planes_of(rank);
  if (first == last) return {first, last};
  if (periodic[2]) return {first - ghosts, last + ghosts};
  return {std::max(first - ghosts, 0), std::min(last + ghosts, sides[2])};
}

std::vector<RowRange> Slab::blocks() const {
  return split(planes(), most_blocks(planes().size(), points() / sides[2], team.threads));
}

Slab Slab::coarsened(int axis) const {
  Slab coarse = *this;
  coarse.sides[axis] = divide_up(sides[axis], 2);
  if (coarse.sides[axis] == 1) coarse.periodic[axis] = false;
  if (axis == 2) {
    for (Index& cut : coarse.cuts) cut = divide_up(cut, 2);
  }
  return coarse;
}

Slab Slab::balanced() const {
  const GlobalIndex busy = most_blocks(sides[2], points() / sides[2], team.ranks);
  if (!cuts.empty() && busy_ranks() <= busy) return *this;
  Slab even = *this;
  even.cuts.resize(team.ranks + 1);
  for (GlobalIndex rank = 0; rank <= team.ranks; ++rank) {
    const GlobalIndex busy_before = divide_up<GlobalIndex>(rank * busy, team.ranks);
    even.cuts[rank] = static_cast<Index>((busy_before * sides[2] + busy / 2) / busy);
  }
  return even;
}

void for_each_block(const std::vector<RowRange>& blocks,
                    const std::function<void(int, RowRange)>& work) {
  if (blocks.empty()) return;
  for_each_thread(static_cast<int>(blocks.size()), [&](int block) {
    [[maybe_unused]] const FlushToZero flush;
    work(block, blocks[block]);
  });
}

std::vector<RowRange> split(RowRange range, Index count) {
  count = std::min(count, range.size());
  const auto start = [&](GlobalIndex part) {
    return range.first + static_cast<Index>(part * range.size() / count);
  };
  std::vector<RowRange> parts(count);
  for (Index part = 0; part < count; ++part) parts[part] = {start(part), start(part + 1)};
  return parts;
}

PlaneRoutes::PlaneRoutes(const Slab& owners, const std::function<RowRange(int)>& wanted)
    : team_(owners.team) {
  for (int rank = 0; rank < team_.ranks; ++rank) {
    const RowRange planes = wanted(rank);
    for (Index target = planes.first; target < planes.last; ++target) {
      if (!owners.has(2, target)) continue;
      const Index source = owners.wrapped(2, target);
      const int owner = owners.owner_of(source);
      if (rank == team_.rank) {
        receives_.push_back({owner, source, target});
      } else if (owner == team_.rank) {
        sends_.push_back({rank, source, target});
      }
    }
  }
}

PlaneRoutes& PlaneRoutes::in_place() {
  std::erase_if(receives_, [&](const Route& route) {
    return route.peer == team_.rank && route.source == route.target;
  });
  return *this;
}

void PlaneRoutes::run(std::size_t plane_floats, const std::function<const float*(Index)>& source,
                      const std::function<float*(Index)>& target) const {
  const auto count = static_cast<int>(plane_floats);
  std::vector<MPI_Request> requests;
  for (const Route& route : receives_) {
    if (route.peer == team_.rank) {
      std::copy_n(source(route.source), plane_floats, target(route.target));
    } else {
      MPI_Irecv(target(route.target), count, MPI_FLOAT, route.peer, 0, team_.comm,
                &requests.emplace_back());
    }
  }
  for (const Route& route : sends_) {
    MPI_Isend(source(route.source), count, MPI_FLOAT, route.peer, 0, team_.comm,
              &requests.emplace_back());
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);

  // The set-up is not modelled.
  if (!team_.account || team_.account->phase() != SolvePhase::preconditioner) return;
  Messages messages = team_.account->messages();
  for (const Route& route : sends_) messages.send(route.peer, 4.0 * count);
  for (const Route& route : receives_) messages.receive(route.peer, 4.0 * count);
  team_.account->exchange(messages.delay());
}

}  // namespace diasolve::multigrid

#include "solver/multigrid/gpu/storage.hpp"

#include <unordered_map>

namespace diasolve::multigrid {

CardField::CardField(const gpu::Link& link, const Slab& slab)
    : start_(round_up(plane_points(slab), 32)),  // so that a warp's points start a cache line
      values_(link, start_ + own_points(slab) + plane_points(slab)) {
  gpu::combine(link, values_.count(), values_.handle());
}

Shuffle plane_shuffle(const gpu::Link& link, const Slab& from, const Slab& to, RowRange wanted,
                      bool stays) {
  const Index plane = plane_points(to);
  const auto [first, last] = to.planes();
  std::vector<Shuffle::Wish> wishes;
  for (Index z = wanted.first; z < wanted.last; ++z) {
    if (!from.has(2, z) || (stays && z >= first && z < last)) continue;
    const GlobalIndex source = GlobalIndex{from.wrapped(2, z)} * plane;
    for (Index i = 0; i < plane; ++i) wishes.push_back({(z - first) * plane + i, source + i});
  }
  return {link, from.team.comm, share_of_points(from), wishes};
}

GridLines::GridLines(const gpu::Link& link, const Slab& slab, Index width, int arrays,
                     const Source& source)
    : arrays_(arrays) {
  if (slab.planes().size() == 0) return;
  std::vector<Index> table;
  std::vector<std::pair<Index, Index>> distinct;
  std::unordered_map<const float*, Index> numbers;
  for (Index z = slab.planes().first - 1; z <= slab.planes().last; ++z) {
    for (Index y = -1; y <= slab.sides[1]; ++y) {
      const auto [known, is_new] =
          numbers.try_emplace(arrays > 0 ? source(y, z, 0) : nullptr, std::ssize(distinct));
      if (is_new) distinct.emplace_back(y, z);
      table.push_back(known->second);
    }
  }
  std::vector<float> pool;
  pool.reserve(distinct.size() * arrays * (width + 2));
  for (const auto& [y, z] : distinct) {
    for (int array = 0; array < arrays; ++array) {
      const float* values = source(y, z, array);
      pool.insert(pool.end(), values - 1, values + width + 1);
    }
  }
  table_ = {link, table};
  pool_ = {link, pool};
}

}  // namespace diasolve::multigrid

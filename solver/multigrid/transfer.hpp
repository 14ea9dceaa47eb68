#pragma once

#include <optional>

#include "solver/multigrid/coarsening.hpp"
#include "solver/multigrid/field.hpp"

namespace diasolve::multigrid {

/// Moves residuals down to the next level and corrections up from it. It works a fine plane at a
/// time, while that is in the cache. `block` numbers the calling thread.
class Transfer {
 public:
  /// `next` is the last coarsening's box, perhaps gathered onto fewer ranks.
  Transfer(std::vector<Coarsening> coarsenings, const Slab& next, std::size_t blocks);

  /// Has `write` put the residual of plane `z` somewhere, and restricts it along y and x.
  void restrict_plane(int block, Index z, Orientation orientation,
                      const std::function<void(float*)>& write, Field& next_b);
  /// Collective. Follows restrict_plane for all planes.
  void finish_restriction(Orientation orientation, Field& next_b);

  /// Collective. Comes before add_interpolated.
  void fetch_correction(Field& next_x);
  void add_interpolated(int block, Index z, Orientation orientation, const Field& next_x, Field& x);

 private:
  const Slab& fine() const { return within_.empty() ? across_->fine() : within_.front().fine(); }
  void restrict_across(Index z, Orientation orientation, Field& coarse) const;
  void interpolate_across(Index z, Orientation orientation, const Field& coarse, bool adds,
                          float* fine) const;

  std::vector<Coarsening> within_;    // along y and x
  std::optional<Coarsening> across_;  // along z
  Slab coarse_;
  bool gathers_;
  /// For each block, a plane on the fine side of each of `within_`, and one on the coarse side.
  std::vector<std::vector<Field>> scratch_;
  Field before_across_;
  PlaneRoutes ghosts_before_across_;
  Field ungathered_;  // the next level's b or x, beside this level's planes
  PlaneRoutes down_;
  PlaneRoutes up_;
};

}  // namespace diasolve::multigrid

#pragma once

#include <optional>

#include "solver/system/parts.hpp"
#include "solver/system/space.hpp"

namespace diasolve {

/// Where a method searches for x. Fixed rows are left out where CG needs that. On a floating part,
/// which is a connected part whose rows all sum to zero, x is known only up to a constant, and is
/// given a mean of zero. Collective.
class Subspace {
 public:
  Subspace(const System& system, bool with_floating_parts);

  GlobalIndex floating_parts() const { return floating_parts_; }
  /// Whether the row is the first of a floating part.
  bool anchors_a_part(Index row) const;

  /// Sets x in the fixed rows, and returns whether that changed it.
  bool solve_fixed_rows(const Vector& b, Vector& x) const;
  void remove_means(Vector& vector) const;
  /// Leaves what may be added to x.
  void project_step(Space& space, Vector& step) const;
  /// Leaves what a step can remove, as far as that is known.
  void project_residual(Vector& residual) const;

  /// For a symmetric matrix, the part of b that no x can give.
  struct Unreachable {
    double norm = 0;
    bool from_rounding = true;  // no more than rounding b to six digits would leave
  };
  Unreachable unreachable_part(const Vector& b) const;

 private:
  /// The projection as a few of a Space's operations, so that a device's step can stay there.
  struct Masks {
    std::optional<Vector> free_rows;
    std::vector<std::pair<Vector, double>> floating_parts;  // each with 1 / its size
  };
  /// None where all vectors are on the host, or the parts are too many for a vector each.
  std::optional<Masks> masks_for(Space& space) const;
  void clear_fixed_rows(Vector& vector) const;

  const System& system_;
  bool leaves_out_fixed_rows_;
  std::optional<Parts> parts_;
  GlobalIndex floating_parts_ = 0;
  std::vector<double> inverse_sizes_;  // of each part; 0 unless it floats
  mutable bool asked_for_masks_ = false;
  mutable std::optional<Masks> masks_;
};

}  // namespace diasolve

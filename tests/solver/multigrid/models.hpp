#pragma once

#include <functional>

#include "spmv/csr.hpp"
#include "spmv/grid.hpp"

namespace diasolve::checks {

using Point = std::array<GlobalIndex, 3>;

enum class Role {
  free,
  fixed,     // its row is the identity's, and its column is kept
  cleared,   // likewise, but its column is cleared
  penalty,   // 1e20 is added to its diagonal
  inactive,  // nothing flows to or from it
};

/// Diffusion and upwind convection on a lattice.
struct Model {
  Lattice lattice;
  /// The coupling along a step, before conductivity. By default, 1 along each axis.
  std::function<double(const Point&, const Step&)> weight = faces;
  std::function<double(const Point&)> conductivity = [](const Point&) { return 1.0; };
  std::function<double(const Point&, int axis)> wind = [](const Point&, int) { return 0.0; };
  std::function<Role(const Point&)> role = [](const Point&) { return Role::free; };
  bool closed_walls = false;  // otherwise the value beyond them is 0
  double factor = 1;          // of all but the identity's rows
  bool stores_zeros = false;  // for the rest of the 27 points

  static double faces(const Point& point, const Step& step);
  static double all_neighbours(const Point& point, const Step& step);
  /// Trilinear elements on cubes, which have zeros at the faces.
  static double hexahedra(const Point& point, const Step& step);
  static double triangles(const Point& point, const Step& step);

  Point point_of(GlobalIndex index) const;
  /// `points`, if not empty, has each row's index on the lattice.
  Csr matrix(const std::vector<GlobalIndex>& points = {}) const;
};

/// A seeded conductivity that jumps from point to point, between 1 and `largest`.
std::function<double(const Point&)> rough(double largest);

/// The lattice's indices, box after box, as a DMDA numbers them.
std::vector<GlobalIndex> box_numbering(const Lattice& lattice, const Point& box);

}  // namespace diasolve::checks

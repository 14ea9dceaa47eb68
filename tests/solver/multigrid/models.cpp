#include "tests/solver/multigrid/models.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "support/checksum.hpp"

namespace diasolve::checks {
namespace {

int length_of(const Step& step) {
  return std::abs(step[0]) + std::abs(step[1]) + std::abs(step[2]);
}

GlobalIndex index_of(const Lattice& lattice, const Point& point) {
  return point[0] + lattice.sides[0] * (point[1] + lattice.sides[1] * point[2]);
}

std::optional<Point> neighbour_of(const Lattice& lattice, Point point, const Step& step) {
  for (int axis = 0; axis < 3; ++axis) {
    const GlobalIndex side = lattice.sides[axis];
    point[axis] += step[axis];
    if (lattice.periodic[axis]) point[axis] = (point[axis] + side) % side;
    if (point[axis] < 0 || point[axis] >= side) return std::nullopt;
  }
  return point;
}

/// By the columns' indices on the lattice.
std::map<GlobalIndex, double> row_at(const Model& model, const Point& point) {
  const Lattice& lattice = model.lattice;
  const Role role = model.role(point);
  if (role != Role::free && role != Role::penalty) return {{index_of(lattice, point), 1.0}};
  std::map<GlobalIndex, double> row;
  double& diagonal = row[index_of(lattice, point)] = role == Role::penalty ? 1e20 : 0;
  for (int slot = 0; slot < slot_count; ++slot) {
    const Step step = step_of(slot);
    bool exists = slot != centre_slot;
    double inflow = 0;
    for (int axis = 0; axis < 3; ++axis) {
      exists &= step[axis] == 0 || lattice.sides[axis] > 1;
      if (length_of(step) == 1) inflow += std::max(-step[axis] * model.wind(point, axis), 0.0);
    }
    const auto other = neighbour_of(lattice, point, step);
    if (!exists || (other ? model.role(*other) == Role::inactive : model.closed_walls)) continue;
    const double near = model.conductivity(point);
    const double far = model.conductivity(other.value_or(point));
    const double coupling =
        model.factor * (model.weight(point, step) * (2 * (near * far) / (near + far)) + inflow);
    diagonal += coupling;
    if (other && model.role(*other) != Role::cleared && (coupling != 0 || model.stores_zeros)) {
      row[index_of(lattice, *other)] -= coupling;
    }
  }
  return row;
}

}  // namespace

double Model::faces(const Point& /*point*/, const Step& step) { return length_of(step) == 1; }

double Model::all_neighbours(const Point& /*point*/, const Step& step) {
  return 1.0 / length_of(step);
}

double Model::hexahedra(const Point& /*point*/, const Step& step) {
  return std::array{0.0, 0.0, 1.0 / 6, 1.0 / 12}[length_of(step)];
}

double Model::triangles(const Point& /*point*/, const Step& step) { return step[0] * step[1] >= 0; }

Point Model::point_of(GlobalIndex index) const {
  const auto [x, y, z] = lattice.sides;
  return {index % x, index / x % y, index / x / y};
}

Csr Model::matrix(const std::vector<GlobalIndex>& points) const {
  const auto size = static_cast<Index>(lattice.size());
  const auto index_at = [&](Index row) { return points.empty() ? row : points[row]; };
  std::vector<Index> rows(size);
  for (Index row = 0; row < size; ++row) rows[index_at(row)] = row;
  Csr csr{size, size};
  for (Index row = 0; row < size; ++row) {
    std::map<Index, double> entries;
    for (const auto& [index, value] : row_at(*this, point_of(index_at(row)))) {
      entries[rows[index]] = value;
    }
    for (const auto& [column, value] : entries) {
      csr.column_indices.push_back(column);
      csr.values.push_back(value);
    }
    csr.row_starts.push_back(static_cast<Index>(csr.values.size()));
  }
  return csr;
}

std::function<double(const Point&)> rough(double largest) {
  return [largest](const Point& point) {
    return std::pow(largest, std::abs(noise_at(point[0] + 1000 * (point[1] + 1000 * point[2]))));
  };
}

std::vector<GlobalIndex> box_numbering(const Lattice& lattice, const Point& box) {
  std::vector<GlobalIndex> points(lattice.size());
  std::iota(points.begin(), points.end(), 0);
  const Model model{lattice};
  const auto box_of = [&](GlobalIndex index) {
    const auto [x, y, z] = model.point_of(index);
    return Point{z / box[2], y / box[1], x / box[0]};
  };
  std::stable_sort(points.begin(), points.end(),
                   [&](GlobalIndex a, GlobalIndex b) { return box_of(a) < box_of(b); });
  return points;
}

}  // namespace diasolve::checks

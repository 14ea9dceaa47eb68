#include "tests/studies/paper_matrices.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>

#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

using Node = std::array<Index, 3>;

double small_whole(Index row, Index column) { return (row + column) % 2 == 0 ? 1 : -1; }

/// Nodes are numbered with x fastest. Each unknown of a node is joined to every unknown of the
/// nodes, at most two steps away, that `joins` it to.
Csr mesh_pattern(const Node& sides, const std::function<Index(const Node&)>& unknowns,
                 const std::function<bool(const Node& node, const Node& step)>& joins) {
  std::vector<Node> node_of_row;
  std::vector<Index> first_row;
  for (Index number = 0; number < sides[0] * sides[1] * sides[2]; ++number) {
    const Node node{number % sides[0], number / sides[0] % sides[1], number / sides[0] / sides[1]};
    first_row.push_back(static_cast<Index>(node_of_row.size()));
    node_of_row.insert(node_of_row.end(), unknowns(node), node);
  }
  const auto rows = static_cast<Index>(node_of_row.size());
  const auto columns_of = [&](Index row) {
    std::vector<Index> columns;
    const Node& node = node_of_row[row];
    for (Index k = 0; k < 125; ++k) {
      const Node step{k % 5 - 2, k / 5 % 5 - 2, k / 25 - 2};
      const Node other{node[0] + step[0], node[1] + step[1], node[2] + step[2]};
      const auto inside = [&](int axis) { return other[axis] >= 0 && other[axis] < sides[axis]; };
      if (!inside(0) || !inside(1) || !inside(2) || !joins(node, step)) continue;
      const Index first = first_row[other[0] + sides[0] * (other[1] + sides[1] * other[2])];
      for (Index i = 0; i < unknowns(other); ++i) columns.push_back(first + i);
    }
    return columns;
  };
  return matrix_of(rows, rows, columns_of, small_whole);
}

bool is_nearest(const Node&, const Node& step) {
  return std::ranges::all_of(step, [](Index along) { return std::abs(along) <= 1; });
}

/// A quarter of a cylinder in 100 x 150 cells. Three of its edges each fix three of a node's six
/// unknowns, and two together fix five, as in s1rmq4m1 of the same family.
Csr cylindrical_shell(bool triangles) {
  const auto unknowns = [](const Node& node) {
    return std::array{6, 3, 1}.at((node[0] == 100) + (node[1] % 150 == 0));
  };
  return mesh_pattern({101, 151, 1}, unknowns, [triangles](const Node& node, const Node& step) {
    return is_nearest(node, step) && !(triangles && step[0] * step[1] == -1);
  });
}

/// A 25-point stencil, with a 9-point one on the two outer rings, as in kim1.
Csr wide_stencil(Index side) {
  const auto inner = [side](Index place) { return place >= 2 && place < side - 2; };
  return mesh_pattern(
      {side, side, 1}, [](const Node&) { return 1; },
      [&](const Node& node, const Node& step) {
        return (inner(node[0]) && inner(node[1])) || is_nearest(node, step);
      });
}

/// Bricks with three displacements a node. The sides of the larger are those of crystm03.
Csr crystal(const Node& sides) {
  return mesh_pattern(
      sides, [](const Node&) { return 3; }, is_nearest);
}

/// The ways to place `rooks` more rooks from `rank` on, in lexicographic order of their squares.
void place_rooks(Index side, Index rooks, Index rank, std::vector<Index>& placed,
                 std::vector<std::vector<Index>>& ways) {
  if (rooks == 0) return ways.push_back(placed);
  for (Index square = rank * side; square < side * side; ++square) {
    const auto attacks = [&](Index other) { return other % side == square % side; };
    if (std::ranges::any_of(placed, attacks)) continue;
    placed.push_back(square);
    place_rooks(side, rooks - 1, square / side + 1, placed, ways);
    placed.pop_back();
  }
}

/// The chessboard complex's boundary map: from each placement of rooks to those with one fewer.
Csr chessboard_boundary(Index side, Index rooks) {
  std::vector<Index> placed;
  std::vector<std::vector<Index>> rows;
  std::vector<std::vector<Index>> faces;
  place_rooks(side, rooks, 0, placed, rows);
  place_rooks(side, rooks - 1, 0, placed, faces);
  const auto faces_of = [&](Index row) {
    std::vector<Index> columns(rooks);
    for (Index lifted = 0; lifted < rooks; ++lifted) {
      std::vector<Index> face = rows[row];
      face.erase(face.begin() + lifted);
      columns[lifted] = static_cast<Index>(std::ranges::lower_bound(faces, face) - faces.begin());
    }
    return columns;
  };
  return matrix_of(std::ssize(rows), std::ssize(faces), faces_of, small_whole);
}

}  // namespace

std::optional<Csr> rebuilt_matrix(const std::string& name) {
  if (name == "pde225") return stencil(15, 15, 1, small_whole);
  if (name == "s3dkq4m2" || name == "s3dkt3m2") return cylindrical_shell(name == "s3dkt3m2");
  if (name == "kim2") return wide_stencil(676);
  if (name == "crystk02") return crystal({19, 7, 35});
  if (name == "crystk03") return crystal({21, 8, 49});
  if (name == "ch7-7-b5") return chessboard_boundary(7, 6);
  return {};
}

}  // namespace diasolve

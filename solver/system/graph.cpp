#include "solver/system/graph.hpp"

#include <algorithm>
#include <array>

#include "support/collective.hpp"

namespace diasolve {
namespace {

enum class Mark : std::uint8_t { none, once, twice };

/// Searches from `queue[0]` through rows that are not yet marked `mark`, and leaves the farthest
/// there. `queue` has room for every row.
GraphSize search(const BlockView graph, Mark mark, Mark* marks, Index* queue) {
  std::vector<Index> level_ends{0};
  marks[queue[0]] = mark;
  Index end = 1;
  for (Index first = 0; first < end;) {
    const Index last = level_ends.emplace_back(end);
    for (; first < last; ++first) {
      graph.for_each_in_row(queue[first], [&](Index next, double) {
        if (marks[next] < mark) marks[next] = mark, queue[end++] = next;
      });
    }
  }
  queue[0] = queue[end - 1];
  // A cut may go through any level that leaves a third of the rows on each side. But the parts
  // beside a narrow waist have to be cut too.
  Index widest = 0;
  Index waist = end;
  for (std::size_t level = 1; level < level_ends.size(); ++level) {
    const Index rows = level_ends[level] - level_ends[level - 1];
    widest = std::max(widest, rows);
    if (level_ends[level] > end / 3 && level_ends[level - 1] <= end - end / 3)
      waist = std::min(waist, rows);
  }
  return {std::max<double>(waist, widest / 2.0), static_cast<double>(level_ends.size() - 1)};
}

std::vector<GlobalIndex> column_blocks(const RowsView& matrix, GlobalIndex row, int size) {
  std::vector<GlobalIndex> blocks;
  matrix.for_each_in_row(static_cast<Index>(row - matrix.rows.first),
                         [&](GlobalIndex column, double) {
                           if (blocks.empty() || blocks.back() != column / size)
                             blocks.push_back(column / size);
                         });
  if (matrix.foreign.rows > 0) {
    std::ranges::sort(blocks);
    blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
  }
  return blocks;
}

}  // namespace

GraphSize graph_size(const System& system) {
  const BlockView& graph = system.view().own;
  std::vector<Mark> marks(graph.rows);
  std::vector<Index> queue(graph.rows);
  // A rank's neighbours lie across two cuts.
  GraphSize largest{.width = static_cast<double>(system.view().ghosts.size()) / 2};
  for (Index row = 0; row < graph.rows; ++row) {
    if (marks[row] != Mark::none) continue;
    queue[0] = row;
    const GraphSize first = search(graph, Mark::once, marks.data(), queue.data());
    const GraphSize from_the_edge = search(graph, Mark::twice, marks.data(), queue.data());
    // Where links go one way, the way back may lead nowhere.
    const GraphSize size = from_the_edge.depth >= first.depth ? from_the_edge : first;
    largest = {std::max(largest.width, size.width), std::max(largest.depth, size.depth)};
  }
  return reduce(system.comm(), MPI_MAX, largest);
}

int block_size_of(MPI_Comm comm, const RowsView& matrix) {
  constexpr GlobalIndex samples = 97;
  for (int size = 8; size > 1; --size) {
    if (matrix.rows.total % size != 0) continue;
    const GlobalIndex nodes = matrix.rows.total / size;
    std::array<double, 2> votes{};  // of the coupled nodes: those whose rows agree, and all
    for (GlobalIndex sample = 0; sample < std::min(samples, nodes); ++sample) {
      const GlobalIndex first = sample * nodes / std::min(samples, nodes) * size;
      if (first < matrix.rows.first || first + size > matrix.rows.last) continue;
      const std::vector<GlobalIndex> blocks = column_blocks(matrix, first, size);
      if (blocks.size() < 2) continue;
      bool alike = true;
      for (int i = 1; i < size && alike; ++i)
        alike = column_blocks(matrix, first + i, size) == blocks;
      votes = {votes[0] + alike, votes[1] + 1};
      if (votes[1] - votes[0] > 0.2 * samples) break;
    }
    votes = reduce(comm, MPI_SUM, votes);
    if (votes[0] > 0.8 * votes[1]) return size;
  }
  return 1;
}

VectorBlock rigid_body_modes(const Share& rows, std::span<const double> coordinates,
                             int dimensions) {
  const GlobalIndex nodes = std::ssize(coordinates) / dimensions;
  const GlobalIndex unknowns = rows.total / nodes;
  const int rotations = dimensions == 2 ? 1 : 3;
  VectorBlock modes(dimensions + rotations, std::vector<double>(rows.size()));
  for (Index row = 0; row < rows.size(); ++row) {
    const double* place = &coordinates[(rows.first + row) / unknowns * dimensions];
    const auto unknown = static_cast<int>((rows.first + row) % unknowns);
    if (unknown < dimensions + rotations) modes[unknown][row] = 1;
    for (int rotation = 0; rotation < rotations; ++rotation) {
      // About an axis, from the next axis towards the one after.
      const int axis = dimensions == 2 ? 2 : rotation;
      const int from = (axis + 1) % 3;
      const int to = (axis + 2) % 3;
      if (unknown == from) modes[dimensions + rotation][row] = coordinates[to] - place[to];
      if (unknown == to) modes[dimensions + rotation][row] = place[from] - coordinates[from];
    }
  }
  return modes;
}

}  // namespace diasolve

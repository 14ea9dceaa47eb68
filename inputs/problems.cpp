#include "inputs/problems.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>

#include "inputs/shares.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"
#include "support/huge_pages.hpp"
#include "support/threads.hpp"

namespace diasolve {
namespace {

/// The steps from a point to itself and its neighbours, in the order of their columns.
using Stencil = std::vector<Point>;

Stencil stencil_of(const GridProblem& problem) {
  const int most_axes = problem.name.ends_with("27") ? 3 : 1;
  const int depth = problem.grid.dimensions == 3 ? 1 : 0;
  Stencil stencil;
  for (int z = -depth; z <= depth; ++z) {
    for (int y = -1; y <= 1; ++y) {
      for (int x = -1; x <= 1; ++x) {
        if (std::abs(x) + std::abs(y) + std::abs(z) <= most_axes) stencil.push_back({x, y, z});
      }
    }
  }
  return stencil;
}

/// The entries in the rows before `row`. The points that have a given neighbour form a box, so
/// they can be counted an axis at a time.
GlobalIndex entries_before(const Grid& grid, const Stencil& stencil, GlobalIndex row) {
  const Point point = grid.point_of(row);
  GlobalIndex entries = 0;
  for (const Point& step : stencil) {
    GlobalIndex before = 0;
    GlobalIndex layer = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const GlobalIndex width = grid.sides[axis] - std::abs(step[axis]);
      const GlobalIndex place = point[axis] - (step[axis] < 0 ? 1 : 0);
      if (place < 0 || place >= width) before = 0;
      before += std::clamp<GlobalIndex>(place, 0, width) * layer;
      layer *= width;
    }
    entries += before;
  }
  return entries;
}

GlobalIndex first_row(const Grid& grid, const Stencil& stencil, Partition partition, int rank,
                      int ranks) {
  if (partition == Partition::rows) return even_start(grid.size(), rank, ranks);
  const auto work_before = [&](GlobalIndex row) {
    return row + entries_before(grid, stencil, row);
  };
  const GlobalIndex target = even_start(work_before(grid.size()), rank, ranks);
  GlobalIndex low = 0;
  for (GlobalIndex high = grid.size(); low < high;) {
    const GlobalIndex middle = low + (high - low) / 2;
    if (work_before(middle) < target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// A conductivity in [1, 2): a smooth bump plus noise. It uses no library function, so it has the
/// same bits on every machine.
class Conductivity {
 public:
  explicit Conductivity(const Grid& grid) : grid_(grid) {
    for (int axis = 0; axis < 3; ++axis) {
      spacing_[axis] = 1.0 / static_cast<double>(grid.sides[axis] + 1);
    }
  }

  double operator()(const Point& point) const {
    double bump = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const double position = static_cast<double>(point[axis] + 1) * spacing_[axis];
      bump *= 4 * position * (1 - position);
    }
    return 1 + 0.75 * bump + 0.25 * noise_at(grid_.row_of(point));
  }

 private:
  Grid grid_;
  std::array<double, 3> spacing_{};
};

/// Neighbours p and q are coupled by the mean of their conductivities plus the `wind` along the
/// step. The diagonal adds up all couplings, those to the boundary too.
template <class Field, class Wind>
void fill_rows(const Grid& grid, const Stencil& stencil, Field conductivity, Wind wind,
               RowBlock& block) {
  const Point& centre = stencil[stencil.size() / 2];
  for (GlobalIndex row = block.rows.first; row < block.rows.last; ++row) {
    const Point point = grid.point_of(row);
    const double own = conductivity(point);
    double diagonal = 0;
    std::size_t diagonal_place = 0;
    for (const Point& step : stencil) {
      const Point neighbour{point[0] + step[0], point[1] + step[1], point[2] + step[2]};
      const bool inside = grid.holds(neighbour);
      const double coupling = (inside ? 0.5 * (own + conductivity(neighbour)) : own) + wind(step);
      if (&step == &centre) {
        diagonal_place = block.values.size();
      } else {
        diagonal += coupling;
      }
      if (!inside) continue;
      block.column_indices.push_back(grid.row_of(neighbour));
      block.values.push_back(-coupling);
    }
    block.values[diagonal_place] = diagonal;
    block.row_starts.push_back(static_cast<Index>(block.values.size()));
  }
}

void fill_rows(const GridProblem& problem, const Stencil& stencil, RowBlock& block) {
  const auto uniform = [](const Point&) { return 1.0; };
  const auto calm = [](const Point&) { return 0.0; };
  // Upwind differences, at cell Peclet numbers of 1/2 and 1/4.
  const auto upwind = [](const Point& step) { return 0.5 * (step[0] < 0) + 0.25 * (step[1] < 0); };
  if (problem.name.starts_with("diffusion")) {
    fill_rows(problem.grid, stencil, Conductivity(problem.grid), calm, block);
  } else if (problem.name.starts_with("convection")) {
    fill_rows(problem.grid, stencil, uniform, upwind, block);
  } else {
    fill_rows(problem.grid, stencil, uniform, calm, block);
  }
}

struct Portion {
  Share rows;
  GlobalIndex entries;
};

Portion portion_of(const GridProblem& problem, const ReadOptions& options, int rank, int ranks) {
  const Grid& grid = problem.grid;
  check_dimensions(problem.name, grid.size(), grid.size(), options);
  const Stencil stencil = stencil_of(problem);
  const Share rows = options.rows.value_or(
      Share{first_row(grid, stencil, options.partition, rank, ranks),
            first_row(grid, stencil, options.partition, rank + 1, ranks), grid.size()});
  const GlobalIndex entries =
      entries_before(grid, stencil, rows.last) - entries_before(grid, stencil, rows.first);
  check_share(problem.name, rows, entries, options);
  return {rows, entries};
}

HeldRows generate_in_pieces(const GridProblem& problem, const Portion& portion, int threads) {
  const Stencil stencil = stencil_of(problem);
  const Share& rows = portion.rows;
  const GlobalIndex piece_rows = RowGatherer::piece_entries / std::ssize(stencil);
  RowGatherer gatherer(rows, rows, portion.entries, threads);
  // One thread gathers a batch of pieces while the others make the next.
  const int batch = threads == 1 ? 1 : 8 * threads;
  std::vector<RowBlock> made(batch);
  std::vector<RowBlock> waiting(batch);
  for (GlobalIndex first = rows.first; first < rows.last; first += batch * piece_rows) {
    const auto start = [&](int piece) { return std::min(first + piece * piece_rows, rows.last); };
    std::atomic<int> next = 0;
    for_each_thread(threads, [&](int thread) {
      for (int k = 0; thread == 0 && k < batch; ++k) gatherer.add(waiting[k]);
      for (int k = next++; k < batch; k = next++) {
        RowBlock piece = std::move(made[k]);  // its neighbours there share a cache line
        piece.restart({start(k), start(k + 1), rows.total}, rows.total);
        fill_rows(problem, stencil, piece);
        made[k] = std::move(piece);
      }
    });
    made.swap(waiting);
  }
  for (const RowBlock& piece : waiting) gatherer.add(piece);
  return gatherer.finish();
}

}  // namespace

RowBlock generate_rows(const GridProblem& problem, const ReadOptions& options, int rank,
                       int ranks) {
  const auto [rows, entries] = portion_of(problem, options, rank, ranks);
  RowBlock block{.rows = rows, .columns = rows.total};
  reserve_large(block.row_starts, block.rows.size() + 1);
  reserve_large(block.column_indices, entries);
  reserve_large(block.values, entries);
  fill_rows(problem, stencil_of(problem), block);
  return block;
}

HeldRows generate_system(MPI_Comm comm, const std::string& problem, const ReadOptions& options) {
  HeldRows held;
  agree(comm, [&] {
    const GridProblem parsed = parse_problem(problem, problem_names());
    held = generate_in_pieces(parsed, portion_of(parsed, options, rank_in(comm), size_of(comm)),
                              options.threads);
  });
  return held;
}

std::vector<std::string> problem_names() {
  return {"poisson2d",   "poisson3d",   "poisson27",   "diffusion2d",
          "diffusion3d", "diffusion27", "convection2d"};
}

RowBlock generate_problem(MPI_Comm comm, const std::string& problem, const ReadOptions& options) {
  GridProblem parsed;
  agree(comm, [&] { parsed = parse_problem(problem, problem_names()); });
  return generate_problem(comm, parsed, options);
}

RowBlock generate_problem(MPI_Comm comm, const GridProblem& problem, const ReadOptions& options) {
  RowBlock block;
  agree(comm, [&] { block = generate_rows(problem, options, rank_in(comm), size_of(comm)); });
  return block;
}

}  // namespace diasolve

#include "solver/petsc/aij.hpp"

#include <algorithm>

#include "support/collective.hpp"

namespace diasolve {
namespace {

/// The arrays that PETSc needs in a form of its own. It never frees those that it is given.
struct Copies {
  Csr own;  // of a system that is held by diagonals
  std::vector<PetscInt> own_starts, own_columns, foreign_starts, foreign_columns;
  std::vector<double> foreign_values;
};

template <class Narrow>
PetscInt* as_petsc_indices(std::span<const Narrow> indices, std::vector<PetscInt>& widened) {
  if constexpr (std::is_same_v<Narrow, PetscInt>) {
    return const_cast<PetscInt*>(indices.data());
  } else {
    widened.assign(indices.begin(), indices.end());
    return widened.data();
  }
}

/// PETSc's orderings read the lower triangle alone, so the upper one is folded onto it.
RowBlock gather_folded_pattern(MPI_Comm comm, std::span<const RowsView> matrices) {
  std::vector<Index> ends;
  for (const RowsView& matrix : matrices) {
    matrix.for_each_entry([&](Index own_row, GlobalIndex column, double) {
      const GlobalIndex row = matrix.rows.first + own_row;
      if (row != column)
        ends.insert(ends.end(), {static_cast<Index>(std::max(row, column)),
                                 static_cast<Index>(std::min(row, column))});
    });
  }
  std::vector<int> counts(size_of(comm));
  counts[0] = static_cast<int>(ends.size());
  ends = deal<Index>(comm, ends, counts);

  const GlobalIndex rows = rank_in(comm) == 0 ? matrices.front().rows.total : 0;
  std::vector<int> lengths(rows);
  for (std::size_t i = 0; i < ends.size(); i += 2) ++lengths[ends[i]];
  std::vector<int> next = starts_of(lengths);
  std::vector<Index> columns(next.back());
  for (std::size_t i = 0; i < ends.size(); i += 2) columns[next[ends[i]]++] = ends[i + 1];
  RowBlock pattern{.rows = {0, rows, rows}, .columns = rows};
  for (Index row = 0; row < rows; ++row) {
    const auto last = columns.begin() + next[row];
    std::sort(last - lengths[row], last);
    std::unique_copy(last - lengths[row], last, std::back_inserter(pattern.column_indices));
    pattern.row_starts.push_back(static_cast<Index>(pattern.column_indices.size()));
  }
  pattern.values.resize(pattern.column_indices.size(), 1);
  return pattern;
}

}  // namespace

Owned<Mat> aij(const System& system, int block_size) {
  const RowsView& view = system.view();
  auto copies = std::make_unique<Copies>();
  CsrView own;
  agree(system.comm(), [&] { own = view.own.compressed(copies->own); });
  PetscInt* starts = as_petsc_indices(own.row_starts, copies->own_starts);
  PetscInt* columns = as_petsc_indices(own.column_indices, copies->own_columns);
  auto* values = const_cast<double*>(own.values.data());
  Owned<Mat> matrix;
  if (size_of(system.comm()) == 1) {
    check(MatCreateSeqAIJWithArrays(system.comm(), view.own.rows, view.own.columns, starts, columns,
                                    values, matrix.out()));
  } else {
    // PETSc renumbers these columns in place.
    for (const Index ghost : view.foreign.column_indices) {
      copies->foreign_columns.push_back(static_cast<PetscInt>(view.ghosts[ghost]));
    }
    copies->foreign_starts.assign(view.foreign.row_starts.begin(), view.foreign.row_starts.end());
    copies->foreign_starts.resize(view.own.rows + 1);
    copies->foreign_values.assign(view.foreign.values.begin(), view.foreign.values.end());
    check(MatCreateMPIAIJWithSplitArrays(
        system.comm(), view.own.rows, view.own.columns, static_cast<PetscInt>(view.rows.total),
        static_cast<PetscInt>(view.columns.total), starts, columns, values,
        copies->foreign_starts.data(), copies->foreign_columns.data(),
        copies->foreign_values.data(), matrix.out()));
  }
  attach(as_object(matrix.get()), "diasolve_arrays", std::move(copies));
  if (block_size > 1) check(MatSetBlockSize(matrix, block_size));
  return matrix;
}

Owned<Mat> aij(std::unique_ptr<System> system, int block_size) {
  Owned<Mat> matrix = aij(*system, block_size);
  attach(as_object(matrix.get()), "diasolve_system", std::move(system));
  return matrix;
}

std::vector<Index> rcm_positions(MPI_Comm comm, std::span<const RowsView> matrices) {
  const RowBlock pattern = gather_folded_pattern(comm, matrices);
  std::vector<Index> positions(matrices.front().rows.total);
  agree(comm, [&] {
    if (rank_in(comm) != 0) return;
    const Owned<Mat> graph = aij(std::make_unique<System>(PETSC_COMM_SELF, pattern));
    Owned<IS> rows;
    Owned<IS> columns;
    check(MatGetOrdering(graph, MATORDERINGRCM, rows.out(), columns.out()));
    const PetscInt* origins = nullptr;
    check(ISGetIndices(rows, &origins));
    for (Index i = 0; i < std::ssize(positions); ++i) positions[origins[i]] = i;
    check(ISRestoreIndices(rows, &origins));
  });
  MPI_Bcast(positions.data(), static_cast<int>(positions.size()), MPI_INT32_T, 0, comm);
  return positions;
}

}  // namespace diasolve

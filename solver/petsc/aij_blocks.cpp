#include "solver/petsc/aij_blocks.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>
#include <type_traits>

#include "support/checksum.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

bool is_parallel_aij(Mat matrix) { return type_of(matrix).starts_with(MATMPIAIJ); }

template <class Wide>
std::span<const Index> as_indices(std::span<const Wide> indices, std::vector<Index>& narrowed) {
  if constexpr (std::is_same_v<Wide, Index>) {
    return indices;
  } else {
    narrowed.assign(indices.begin(), indices.end());
    return narrowed;
  }
}

std::uint64_t hash_of(std::span<const Index> indices) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(indices.data()), indices.size_bytes()});
}

// PETSc's own nonzero state starts again when an operation swaps a matrix's insides.
std::uint64_t hash_of_pattern(const CsrView& matrix) {
  return checksum_term(0, hash_of(matrix.row_starts)) +
         checksum_term(1, hash_of(matrix.column_indices)) + checksum_term(2, matrix.columns);
}

bool columns_ascend(const CsrView& matrix) {
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto columns = matrix.columns_of(row);
    if (std::ranges::adjacent_find(columns, std::greater_equal()) != columns.end()) return false;
  }
  return true;
}

/// MatRetrieveValues is the one PETSc call that changes values and leaves the state as it was.
void notice_retrieved_values(Mat block) {
  static constexpr const char* name = "MatRetrieveValues_C";
  static constexpr const char* kept_name = "DiasolveRetrieveValues_C";
  using Retrieve = PetscErrorCode (*)(Mat);
  const Retrieve noticing = [](Mat matrix) {
    return guard([&] {
      Retrieve retrieve = nullptr;
      check(PetscObjectQueryFunction(as_object(matrix), kept_name, &retrieve));
      check(retrieve(matrix));
      mark_changed(matrix);
    });
  };
  Retrieve present = nullptr;
  check(PetscObjectQueryFunction(as_object(block), name, &present));
  if (!present || present == noticing) return;
  check(PetscObjectComposeFunction(as_object(block), kept_name, present));
  check(PetscObjectComposeFunction(as_object(block), name, noticing));
}

}  // namespace

bool is_aij(Mat matrix) {
  return is_parallel_aij(matrix) || type_of(matrix).starts_with(MATSEQAIJ);
}

std::int64_t nonzeros_of(Mat matrix) {
  MatInfo info;
  check(MatGetInfo(matrix, MAT_LOCAL, &info));
  return static_cast<std::int64_t>(info.nz_used);
}

AijBlocks blocks_of(Mat matrix) {
  if (!is_parallel_aij(matrix)) return {.diagonal = matrix};
  AijBlocks blocks;
  const PetscInt* columns = nullptr;
  check(MatMPIAIJGetSeqAIJ(matrix, &blocks.diagonal, &blocks.off_process, &columns));
  PetscInt ghosts = 0;
  check(MatGetSize(blocks.off_process, nullptr, &ghosts));
  blocks.ghost_columns = {columns, static_cast<std::size_t>(ghosts)};
  return blocks;
}

bool AijBlock::follow(Mat block, Version whole) {
  const Version now = version_of(block);
  if (now == version_ && whole == whole_) return false;
  notice_retrieved_values(block);
  borrow_arrays(block);
  if (const std::uint64_t hash = hash_of_pattern(view_); hash != pattern_hash_) {
    // PETSc multiplies a program's own arrays in whatever order they are.
    ascending_ = columns_ascend(view_);
    pattern_hash_ = hash;
    ++revision_.pattern;
  }
  if (!ascending_) {
    copy_ = transpose(transpose(view_).view());
    view_ = copy_.view();
    if (!columns_ascend(view_)) {
      throw InputError("a row of the matrix holds one column twice; add such entries together");
    }
  }
  ++revision_.values;
  version_ = now;
  whole_ = whole;
  return true;
}

void AijBlock::borrow_arrays(Mat sequential) {
  PetscInt rows = 0;
  PetscInt columns = 0;
  check(MatGetSize(sequential, &rows, &columns));
  const PetscInt* starts = nullptr;
  const PetscInt* indices = nullptr;
  PetscBool done = PETSC_FALSE;
  check(MatGetRowIJ(sequential, 0, PETSC_FALSE, PETSC_FALSE, &rows, &starts, &indices, &done));
  if (!done) throw InputError("this matrix type does not give its rows; use an AIJ matrix");
  const auto entries = static_cast<std::size_t>(starts[rows]);
  if (std::max<std::size_t>(entries, std::max(rows, columns)) > std::numeric_limits<Index>::max()) {
    throw InputError("a rank holds 2^31 or more entries; use more ranks");
  }
  const double* values = nullptr;
  check(MatSeqAIJGetArrayRead(sequential, &values));
  view_ = {.rows = static_cast<Index>(rows),
           .columns = static_cast<Index>(columns),
           .row_starts = as_indices(std::span(starts, rows + std::size_t{1}), copy_.row_starts),
           .column_indices = as_indices(std::span(indices, entries), copy_.column_indices),
           .values = {values, entries}};
  // With these arguments PETSc lends the matrix's own arrays, so they outlive the loan.
  check(MatSeqAIJRestoreArrayRead(sequential, &values));
  check(MatRestoreRowIJ(sequential, 0, PETSC_FALSE, PETSC_FALSE, &rows, &starts, &indices, &done));
}

}  // namespace diasolve

#pragma once

#include <petscksp.h>

#include <string>
#include <vector>

#include "support/row_block.hpp"

// What the programs that time whole solvers share. They use PETSc as any program would, and print
// one line of JSON for figures.py.

namespace diasolve {

inline void check(PetscErrorCode code) { PetscCallAbort(PETSC_COMM_WORLD, code); }

inline std::string text_option(const char* name) {
  char text[PETSC_MAX_PATH_LEN] = "";
  check(PetscOptionsGetString(nullptr, nullptr, name, text, sizeof text, nullptr));
  return text;
}

/// Of the slowest rank.
template <class Work>
double seconds_on_all_ranks(const Work& work) {
  MPI_Barrier(PETSC_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(PETSC_COMM_WORLD);
  return MPI_Wtime() - start;
}

inline Mat aij_of(const RowBlock& block) {
  const std::vector<PetscInt> starts(block.row_starts.begin(), block.row_starts.end());
  const std::vector<PetscInt> columns(block.column_indices.begin(), block.column_indices.end());
  const PetscInt rows = block.rows.size();
  Mat matrix = nullptr;
  check(MatCreate(PETSC_COMM_WORLD, &matrix));
  check(MatSetSizes(matrix, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(matrix, MATAIJ));
  check(MatSeqAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), block.values.data()));
  check(MatMPIAIJSetPreallocationCSR(matrix, starts.data(), columns.data(), block.values.data()));
  return matrix;
}

inline Vec vector_for(Mat matrix, double value = 0) {
  Vec vector = nullptr;
  check(MatCreateVecs(matrix, &vector, nullptr));
  check(VecSet(vector, value));
  return vector;
}

inline double norm_of(Vec vector) {
  double norm = 0;
  check(VecNorm(vector, NORM_2, &norm));
  return norm;
}

/// |a - b|. Spoils a.
inline double distance(Vec a, Vec b) {
  check(VecAXPY(a, -1, b));
  return norm_of(a);
}

}  // namespace diasolve

#include "solver/petsc/handles.hpp"

#include "support/agreement.hpp"

namespace diasolve {
namespace {

std::size_t local_size(Vec vector) {
  PetscInt size = 0;
  check(VecGetLocalSize(vector, &size));
  return size;
}

std::span<const double> borrow_to_read(Vec vector) {
  const double* values = nullptr;
  check(VecGetArrayRead(vector, &values));
  return {values, local_size(vector)};
}

std::span<double> borrow_to_write(Vec vector) {
  double* values = nullptr;
  check(VecGetArray(vector, &values));
  return {values, local_size(vector)};
}

}  // namespace

void* attached_pointer(PetscObject owner, const char* key) {
  PetscObject container = nullptr;
  check(PetscObjectQuery(owner, key, &container));
  void* pointer = nullptr;
  if (container) {
    check(PetscContainerGetPointer(reinterpret_cast<PetscContainer>(container), &pointer));
  }
  return pointer;
}

ReadRows::ReadRows(Vec vector) : span(borrow_to_read(vector)), vector_(vector) {}

ReadRows::~ReadRows() {
  const double* values = data();
  static_cast<void>(VecRestoreArrayRead(vector_, &values));
}

WriteRows::WriteRows(Vec vector) : span(borrow_to_write(vector)), vector_(vector) {}

WriteRows::~WriteRows() {
  double* values = data();
  static_cast<void>(VecRestoreArray(vector_, &values));
}

Owned<Vec> new_vector_like(Vec model) {
  Owned<Vec> vector;
  check(VecDuplicate(model, vector.out()));
  return vector;
}

Owned<Vec> as_vec(MPI_Comm comm, const Share& rows, std::span<const double> values) {
  Owned<Vec> vector;
  check(size_of(comm) == 1
            ? VecCreateSeqWithArray(comm, 1, rows.size(), values.data(), vector.out())
            : VecCreateMPIWithArray(comm, 1, rows.size(), static_cast<PetscInt>(rows.total),
                                    values.data(), vector.out()));
  return vector;
}

Share share_of(Vec vector) {
  PetscInt first = 0;
  PetscInt last = 0;
  PetscInt total = 0;
  check(VecGetOwnershipRange(vector, &first, &last));
  check(VecGetSize(vector, &total));
  return {first, last, total};
}

}  // namespace diasolve

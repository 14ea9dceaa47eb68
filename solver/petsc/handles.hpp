#pragma once

#include <exception>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "solver/petsc/failure.hpp"
#include "support/agreement.hpp"
#include "support/indices.hpp"

namespace diasolve {

template <class Handle>
PetscObject as_object(Handle handle) {
  return reinterpret_cast<PetscObject>(handle);
}

/// Holds one reference to a PETSc object.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (!handle_) return;
    // A factorisation on several ranks talks as it goes, and the others may not be unwinding.
    const bool later = std::is_same_v<Handle, KSP> && std::uncaught_exceptions() > 0 &&
                       size_of(PetscObjectComm(as_object(handle_))) > 1;
    static_cast<void>(
        (later ? PetscObjectRegisterDestroy : PetscObjectDereference)(as_object(handle_)));
  }

  static Owned share(Handle handle) {
    check(PetscObjectReference(as_object(handle)));
    Owned shared;
    shared.handle_ = handle;
    return shared;
  }

  operator Handle() const { return handle_; }
  Handle get() const { return handle_; }
  Handle release() { return std::exchange(handle_, nullptr); }

  /// For a PETSc function to create the object in.
  Handle* out() {
    *this = Owned();
    return &handle_;
  }

 private:
  Handle handle_ = nullptr;
};

template <class Handle>
MPI_Comm comm_of(Handle handle) {
  return PetscObjectComm(as_object(handle));
}

/// Empty if the type has not been set.
template <class Handle>
std::string type_of(Handle handle) {
  const char* type = nullptr;
  check(PetscObjectGetType(as_object(handle), &type));
  return type ? type : "";
}

template <class Handle>
std::string prefix_of(Handle handle) {
  const char* prefix = nullptr;
  check(PetscObjectGetOptionsPrefix(as_object(handle), &prefix));
  return prefix ? prefix : "";
}

/// Gives `value` to a PETSc object, which deletes it when it goes.
template <class T>
T& attach(PetscObject owner, const char* key, std::unique_ptr<T> value) {
  Owned<PetscContainer> container;
  check(PetscContainerCreate(PETSC_COMM_SELF, container.out()));
  check(delete_with<T>(container));
  T* pointer = value.release();
  check(PetscContainerSetPointer(container, pointer));
  check(PetscObjectCompose(owner, key, as_object(container.get())));
  return *pointer;
}

void* attached_pointer(PetscObject owner, const char* key);

template <class T>
T* attached(PetscObject owner, const char* key) {
  return static_cast<T*>(attached_pointer(owner, key));
}

/// This rank's entries of a vector, for as long as the object lives.
class ReadRows : public std::span<const double> {
 public:
  explicit ReadRows(Vec vector);
  ReadRows(const ReadRows&) = delete;
  ~ReadRows();

 private:
  Vec vector_;
};

class WriteRows : public std::span<double> {
 public:
  explicit WriteRows(Vec vector);
  WriteRows(const WriteRows&) = delete;
  ~WriteRows();

 private:
  Vec vector_;
};

Owned<Vec> new_vector_like(Vec model);
/// A Vec over rows that must outlive it.
Owned<Vec> as_vec(MPI_Comm comm, const Share& rows, std::span<const double> values);
Share share_of(Vec vector);

}  // namespace diasolve

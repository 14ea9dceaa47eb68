#pragma once

#include <exception>
#include <stdexcept>

#include "solver/petsc/versions.hpp"
#include "support/errors.hpp"

namespace diasolve {

/// An error that PETSc raised, perhaps on this rank alone.
class PetscFailure : public std::runtime_error {
 public:
  PetscFailure(PetscErrorCode code, const std::string& message)
      : std::runtime_error(message), code_(code) {}
  PetscErrorCode code() const { return code_; }

 private:
  PetscErrorCode code_;
};

/// Stops PETSc from printing stack traces; its message goes into the PetscFailure instead.
/// For our own programs only: a library leaves its host's handler alone.
void capture_petsc_errors();

/// The same for as long as it lives, after which the host's handler is back.
class ErrorCapture {
 public:
  ErrorCapture();
  ErrorCapture(const ErrorCapture&) = delete;
  ~ErrorCapture();

 private:
  bool was_capturing_;
};

/// The exception being handled, as a user should hear of it.
Error current_error();

[[noreturn]] void throw_failure(PetscErrorCode code);

/// Throws if a PETSc call failed. An exception that `guard` stopped on the way is thrown again.
inline void check(PetscErrorCode code) {
  if (code != petsc_success) throw_failure(code);
}

/// Raises the exception being handled as a PETSc error.
PetscErrorCode raise_current_exception() noexcept;

/// Wraps the body of a function that C calls, since exceptions may not cross PETSc.
template <class Body>
PetscErrorCode guard(Body&& body) noexcept {
  try {
    body();
    return petsc_success;
  } catch (...) {
    return raise_current_exception();
  }
}

}  // namespace diasolve

#include "solver/petsc/failure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

namespace diasolve {
namespace {

bool capturing = false;
std::string captured_message;
std::exception_ptr stopped_exception;

PetscErrorCode keep_message(MPI_Comm, int, const char*, const char*, PetscErrorCode code,
                            PetscErrorType type, const char* message, void*) {
  if (type == PETSC_ERROR_INITIAL) {
    captured_message = message ? message : "";
    std::ranges::replace(captured_message, '\n', ' ');
  }
  return code;
}

PetscErrorCode raise(PetscErrorCode code, PetscErrorType type, const char* message) {
  return PetscError(PETSC_COMM_SELF, __LINE__, "diasolve", __FILE__, code, type, "%s", message);
}

Error fault(const std::string& what) {
  return {ExitCode::fault, what + ". This is a fault in diasolve; please report it"};
}

}  // namespace

void capture_petsc_errors() {
  capturing = true;
  check(PetscPushErrorHandler(keep_message, nullptr));
}

ErrorCapture::ErrorCapture() : was_capturing_(capturing) { capture_petsc_errors(); }

ErrorCapture::~ErrorCapture() {
  static_cast<void>(PetscPopErrorHandler());
  capturing = was_capturing_;
  stopped_exception = nullptr;
}

Error current_error() {
  Error out_of_memory{ExitCode::bad_input,
                      "out of memory: the problem is too large; give the job more memory or nodes"};
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const PetscFailure& failure) {
    if (failure.code() == PETSC_ERR_MEM) return out_of_memory;
    constexpr std::array internal{PETSC_ERR_COR, PETSC_ERR_MEMC, PETSC_ERR_ARG_NULL,
                                  PETSC_ERR_ARG_CORRUPT, PETSC_ERR_ARG_BADPTR};
    if (std::ranges::count(internal, failure.code()) > 0)
      return fault(fmt::format("PETSc: {}", failure.what()));
    // The rest are what PETSc makes of options and matrices that it cannot take.
    return {ExitCode::bad_input,
            fmt::format("PETSc refused the options or the matrix: {}", failure.what())};
  } catch (const std::bad_alloc&) {
    return out_of_memory;
  } catch (const std::exception& other) {
    return fault(other.what());
  }
}

void throw_failure(PetscErrorCode code) {
  if (stopped_exception) std::rethrow_exception(std::exchange(stopped_exception, nullptr));
  std::string message = std::exchange(captured_message, {});
  if (message.find_first_not_of(' ') == std::string::npos) {
    const char* general = nullptr;
    static_cast<void>(PetscErrorMessage(code, &general, nullptr));
    message = general ? general : "unknown PETSc error";
  }
  throw PetscFailure(code, message);
}

PetscErrorCode raise_current_exception() noexcept {
  // A host program may handle the error and go on, and would then meet a stale exception.
  if (capturing) stopped_exception = std::current_exception();
  try {
    throw;
  } catch (const PetscFailure& failure) {
    return raise(failure.code(), PETSC_ERROR_REPEAT, " ");
  } catch (const Error& error) {
    return raise(PETSC_ERR_USER_INPUT, PETSC_ERROR_INITIAL, error.what());
  } catch (const std::bad_alloc&) {
    return raise(PETSC_ERR_MEM, PETSC_ERROR_INITIAL, "out of memory");
  } catch (const std::exception& fault) {
    return raise(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, fault.what());
  } catch (...) {
    return raise(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, "unknown exception");
  }
}

}  // namespace diasolve

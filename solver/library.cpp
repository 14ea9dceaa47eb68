// The C face of libdiasolve.

#include <diasolve/diasolve.h>
#include <fmt/core.h>

#include "solver/petsc/aijdia.hpp"
#include "solver/petsc/closing.hpp"
#include "solver/petsc/ksp_adapter.hpp"
#include "solver/petsc/options.hpp"
#include "support/errors.hpp"

using namespace diasolve;

namespace {

/// A plugin's calls go to the PETSc of the program that loads it. With other integers, scalars or
/// structures there, they would give wrong answers or crash.
void require_our_petsc() {
  std::size_t index_bytes = 0;
  check(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
  PetscDataType scalar = PETSC_DATATYPE_UNKNOWN;
  PetscBool known = PETSC_FALSE;
  check(PetscDataTypeFromString("scalar", &scalar, &known));
  PetscInt major = 0;
  PetscInt minor = 0;
  if (index_bytes == sizeof(PetscInt))
    check(PetscGetVersionNumber(&major, &minor, nullptr, nullptr));
  if (scalar == PETSC_DOUBLE && major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR)
    return;
  throw InputError(
      fmt::format("libdiasolve was built for PETSc {}.{} with real doubles and {}-bit indices, and "
                  "this program "
                  "runs on another; build diasolve against the program's PETSc",
                  PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, 8 * sizeof(PetscInt)));
}

}  // namespace

PetscErrorCode DiasolveRegisterAll(void) {
  return guard([] {
    require_our_petsc();
    register_solver_types();
    register_matrix_types();
    watch_for_unused_devices();
  });
}

PetscErrorCode DiasolveMatCreateShell(Mat assembled, Mat* shell) {
  return guard([&] {
    if (!assembled || !shell) throw InputError("DiasolveMatCreateShell was given a null pointer");
    *shell = nullptr;
    const auto matrix = std::make_shared<DeviceMatrix>(
        assembled, device_from_options(comm_of(assembled), prefix_of(assembled)));
    matrix->operators().fast().plan();
    *shell = create_shell(matrix, ShellUse::open).release();
  });
}

/// What `-dll_append libdiasolve.so` calls.
extern "C" DIASOLVE_API PetscErrorCode PetscDLLibraryRegister_diasolve(void) {
  return DiasolveRegisterAll();
}

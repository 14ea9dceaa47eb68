#pragma once

#include "solver/petsc/device_matrix.hpp"

namespace diasolve {

enum class ShellUse {
  checked,  // by a solver of ours
  open,     // by any program, which is warned once if nothing checks a float32 multiply
  exact,    // in double, whatever the device
};

/// Collective. A MatShell that multiplies by the matrix, and by its transpose, and gives its
/// diagonal.
Owned<Mat> create_shell(std::shared_ptr<DeviceMatrix> matrix, ShellUse use);

/// What one of our shells wraps; null for any other matrix.
std::shared_ptr<DeviceMatrix> wrapped_by(Mat matrix);

/// Whether the caller has shifted, scaled or otherwise changed the shell itself. PETSc applies such
/// changes around our multiply, which alone is then no longer the matrix.
bool was_changed(Mat shell);

/// Collective. A shell like this one, changes included, that multiplies in double.
Owned<Mat> exact_twin(Mat shell);

void copy_null_spaces(Mat from, Mat to);

/// While one lives, a solver of ours answers for the rounding of the multiplies.
class CheckedScope {
 public:
  CheckedScope();
  CheckedScope(const CheckedScope&) = delete;
  ~CheckedScope();
};

}  // namespace diasolve

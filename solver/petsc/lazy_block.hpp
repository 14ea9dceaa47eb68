#pragma once

#include <optional>

#include "solver/petsc/aij_blocks.hpp"
#include "solver/petsc/closing.hpp"
#include "solver/system/planned_block.hpp"
#include "support/records.hpp"

namespace diasolve {

using Multiply = PetscErrorCode (*)(Mat, Vec, Vec);

/// The multiplies of one sequential AIJ matrix in a program that we know nothing about. They go to
/// the host's kernels only once packing the matrix is likely to pay. Nothing here is collective.
class LazyBlock {
 public:
  /// For the diagonal block of a parallel matrix, before each of that matrix's multiplies.
  void belongs_to(Mat whole);

  /// y = A x. `aij_multiply` is PETSc's own.
  void multiply(Mat block, Vec x, Vec y, Multiply aij_multiply);
  /// z = y + A x; false if that is left to the caller.
  bool multiply_add(Mat block, Vec x, Vec y, Vec z, Multiply aij_multiply);

 private:
  /// Counts one multiply, and gives the kernel for it; null if it is PETSc's.
  Kernel* kernel_for(Mat block);
  void follow(Mat block);
  void start(Mat block);
  void run(Kernel& kernel, std::span<const double> x, std::span<double> y);
  void verify(Mat block, Vec x, std::span<const double> y, Multiply aij_multiply) const;
  void print() const;

  Version version_;
  Version whole_;
  std::optional<std::string> whole_prefix_;
  bool whole_changed_ = false;

  std::int64_t uses_ = 0;      // of the present values
  std::int64_t patience_ = 0;  // how many of those are left to PETSc
  bool refused_ = false;
  bool verify_ = false;
  const Device* device_ = nullptr;
  std::shared_ptr<std::int64_t> link_bytes_ = std::make_shared<std::int64_t>();
  DeviceReport report_;
  std::vector<double> product_;
  AijBlock arrays_;
  std::optional<PlannedBlock> planned_;
  std::optional<ClosingView> view_;
};

}  // namespace diasolve

#pragma once

#include <memory>

#include "devices/device_choice.hpp"
#include "solver/system/system.hpp"

namespace diasolve {

/// A kernel for a block of a matrix, or for its transpose, that follows the matrix's changes.
class PlannedBlock {
 public:
  enum class Orientation { plain, transposed };

  explicit PlannedBlock(DeviceChoice choice, Orientation orientation = Orientation::plain)
      : choice_(std::move(choice)), orientation_(orientation) {}

  /// The kernel for `block` as it is at `revision`. Its arrays must stay until the next.
  Kernel& kernel_for(const BlockView& block, const Revision& revision);

  /// While this is set, the rows are multiplied as they are held, and not packed. For the host.
  void put_off_packing(bool put_off);
  bool packing_is_put_off() const { return put_off_; }
  /// Whether that has made a difference to the kernel. Large diagonals are never packed.
  bool awaits_packing() const { return awaits_packing_; }

  /// Null until the first `kernel_for`.
  const Kernel* kernel() const { return kernel_.get(); }
  /// Of one multiply, as PETSc counts them for AIJ.
  double flops() const { return flops_; }
  int plans() const { return plans_; }
  int refreshes() const { return refreshes_; }

 private:
  void plan(const BlockView& block);
  CsrView compressed(const BlockView& block);

  DeviceChoice choice_;
  Orientation orientation_;
  Revision revision_;
  Csr copy_;  // transposed, or of diagonals that the device cannot take as they are
  std::unique_ptr<Kernel> kernel_;
  bool put_off_ = false;
  bool awaits_packing_ = false;
  double flops_ = 0;
  int plans_ = 0;
  int refreshes_ = 0;
};

/// -dia_verify: throws an InputError unless y is `expected`, to the device's precision.
/// `magnitude` is the size of the terms that were summed.
void verify_product(std::span<const double> y, std::span<const double> expected, double magnitude,
                    bool single_precision);

/// The largest |entry| of the block times the largest of x.
double product_magnitude(const BlockView& block, std::span<const double> x);

}  // namespace diasolve

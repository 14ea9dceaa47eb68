#pragma once

#include <span>
#include <vector>

#include "devices/device.hpp"
#include "solver/petsc/aij.hpp"
#include "support/race.hpp"

namespace diasolve {

/// One product y = A x on one rank, on which kernels are timed and checked.
class Trial {
 public:
  /// x has irregular entries, which are small whole numbers if `whole`.
  explicit Trial(const RowBlock& matrix, bool whole = false);
  Trial(const Trial&) = delete;

  const System& system() const { return system_; }
  const CsrView& csr() const { return csr_; }

  // For a race. Each run leaves its product for `error`.
  Entrant by_aij();
  Entrant by(Kernel& kernel);

  /// Of the latest product: the largest |y - A x| / (|A| |x|) of any row, with A x summed in long
  /// double. Spoils y, so that no kernel is credited with another's work.
  double take_error();

 private:
  System system_;
  Csr copy_;  // of a system that is held by diagonals
  CsrView csr_;
  Owned<Mat> aij_;
  std::vector<double> x_;
  std::vector<double> y_;
  Owned<Vec> x_vec_;
  Owned<Vec> y_vec_;
};

}  // namespace diasolve

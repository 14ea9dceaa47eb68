#pragma once

#include <optional>

#include "solver/petsc/aij_blocks.hpp"

namespace diasolve {

/// Another program's assembled AIJ matrix, seen as a System. Collective.
class AijFollower {
 public:
  explicit AijFollower(Mat matrix);

  Mat matrix() const { return matrix_; }
  /// Up to date, and with no collective call unless PETSc knows of a change on all ranks.
  System& system();
  /// The same, but the ranks also agree on whether it has changed, as its traits need.
  System& agreed_system();

 private:
  Owned<Mat> matrix_;
  Version version_;
  PetscObjectId block_ = -1;
  AijBlock own_;
  AijBlock foreign_;
  std::vector<GlobalIndex> ghosts_;
  std::optional<System> system_;
  Revision agreed_;
};

}  // namespace diasolve

#pragma once

#include <vector>

#include "solver/petsc/internals.hpp"
#include "solver/system/system.hpp"

namespace diasolve {

/// Whether this is a sequential or parallel AIJ matrix, or a subtype of one.
bool is_aij(Mat matrix);

/// The entries that this rank stores.
std::int64_t nonzeros_of(Mat matrix);

/// The two sequential matrices that hold a rank's rows of an AIJ matrix.
struct AijBlocks {
  Mat diagonal = nullptr;
  Mat off_process = nullptr;                // null in a sequential matrix
  std::span<const PetscInt> ghost_columns;  // the global column of each of off_process's
};
AijBlocks blocks_of(Mat matrix);

/// The rows of another program's sequential AIJ matrix, which may change at any time. They are its
/// own arrays, unless its indices have 64 bits or its columns are out of order.
class AijBlock {
 public:
  /// Returns whether anything has changed. `whole` is the version of the parallel matrix that the
  /// block is part of: a change may show in either alone.
  bool follow(Mat block, Version whole);

  const CsrView& view() const { return view_; }
  const Revision& revision() const { return revision_; }

 private:
  void borrow_arrays(Mat block);

  Version version_;
  Version whole_;
  std::uint64_t pattern_hash_ = 0;
  bool ascending_ = true;
  Csr copy_;
  CsrView view_;
  Revision revision_;
};

}  // namespace diasolve

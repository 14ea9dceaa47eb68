#include "solver/petsc/aij_follower.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/agreement.hpp"

namespace diasolve {
namespace {

Share share_in(PetscLayout layout) { return {layout->rstart, layout->rend, layout->N}; }

}  // namespace

AijFollower::AijFollower(Mat matrix) : matrix_(Owned<Mat>::share(matrix)) {
  PetscBool ready = PETSC_FALSE;
  check(MatAssembled(matrix, &ready));
  if (is_aij(matrix) && ready) return;
  throw InputError(fmt::format("diasolve needs an assembled AIJ matrix, not {} matrix of type {}",
                               ready ? "a" : "an unassembled", type_of(matrix)));
}

System& AijFollower::system() {
  const MPI_Comm comm = comm_of(matrix_.get());
  const AijBlocks blocks = blocks_of(matrix_);
  const Version now = version_of(matrix_);
  const PetscObjectId block = version_of(blocks.diagonal).object;
  const bool on_all_ranks = now != version_ || block != block_;
  const std::int64_t patterns = own_.revision().pattern + foreign_.revision().pattern;
  bool changed = false;
  const auto follow_blocks = [&] {
    changed = own_.follow(blocks.diagonal, now);
    if (blocks.off_process && foreign_.follow(blocks.off_process, now)) changed = true;
  };
  on_all_ranks ? agree(comm, follow_blocks) : follow_blocks();
  if (!changed && !on_all_ranks) return *system_;
  version_ = now;
  block_ = block;

  const bool same_here = patterns == own_.revision().pattern + foreign_.revision().pattern &&
                         std::ranges::equal(ghosts_, blocks.ghost_columns);
  const bool same_pattern = !on_all_ranks || !on_any_rank(comm, !same_here);
  ghosts_.assign(blocks.ghost_columns.begin(), blocks.ghost_columns.end());
  PetscLayout rows = nullptr;
  PetscLayout columns = nullptr;
  check(MatGetLayouts(matrix_, &rows, &columns));
  const RowsView view{share_in(rows), share_in(columns), own_.view(), foreign_.view(), ghosts_};
  if (!system_) return system_.emplace(comm, view);
  system_->follow(view, same_pattern);
  return *system_;
}

System& AijFollower::agreed_system() {
  System& followed = system();
  const bool changed_here = followed.revision() != agreed_;
  if (on_any_rank(followed.comm(), changed_here) && !changed_here) {
    followed.follow(followed.view(), true);
  }
  agreed_ = followed.revision();
  return followed;
}

}  // namespace diasolve

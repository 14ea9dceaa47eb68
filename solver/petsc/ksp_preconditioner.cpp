#include "solver/petsc/ksp_preconditioner.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "devices/account/account.hpp"
#include "solver/petsc/aij_blocks.hpp"
#include "solver/petsc/shell.hpp"
#include "support/agreement.hpp"
#include "support/profile.hpp"

namespace diasolve {

bool is_plain_jacobi(PC pc) {
  if (type_of(pc) != PCJACOBI) return false;
  PCJacobiType type = PC_JACOBI_DIAGONAL;
  PetscBool absolute = PETSC_FALSE;
  check(PCJacobiGetType(pc, &type));
  check(PCJacobiGetUseAbs(pc, &absolute));
  return type == PC_JACOBI_DIAGONAL && !absolute;
}

void KspPreconditioner::follow(KSP ksp, const Equations& equations, VecWindow& window) {
  ksp_ = ksp;
  equations_ = &equations;
  window_ = &window;
  ahead_ = false;
  Mat matrix = nullptr;
  MatNullSpace null_space = nullptr;
  check(KSPGetPC(ksp, &pc_));
  // KSPSolve leaves it to PCApply to notice new values, and our own types bypass that.
  check(PCSetUp(pc_));
  check(KSPGetOperators(ksp, &matrix, nullptr));
  check(MatGetNullSpace(matrix, &null_space));
  plain_ = !null_space && !solves_transpose(ksp);
  factors_.reset();
  if (plain_ && type_of(pc_) == PCNONE) factors_.emplace();
  if (plain_ && is_plain_jacobi(pc_)) follow_jacobi();
}

void KspPreconditioner::follow_jacobi() {
  Mat matrix = nullptr;
  check(PCGetOperators(pc_, nullptr, &matrix));
  const std::shared_ptr<DeviceMatrix> device = wrapped_by(matrix);
  // The diagonal of any other matrix may change without our seeing it.
  if (!is_aij(matrix) && (!device || device->followed())) return;
  const std::array now{version_of(matrix), version_of(blocks_of(matrix).diagonal)};
  const bool kept = is_frozen(pc_) && inverted_[0] != Version();
  Space& space = equations_->space;
  if (!kept && on_any_rank(space.comm(), now != inverted_)) {
    inverted_ = now;
    inverse_diagonal_ = space.on_device().zeros();
    const std::span<double> rows = inverse_diagonal_.on_host();
    check(MatGetDiagonal(matrix, as_vec(space.comm(), space.rows(), rows)));
    // PETSc's Jacobi also leaves a row alone where its diagonal is zero.
    for (double& factor : rows) factor = factor == 0 ? 1 : 1 / factor;
    jacobi_ = {.of_row = &inverse_diagonal_};
    if (std::ranges::adjacent_find(rows, std::not_equal_to()) == rows.end()) {
      jacobi_ = {.of_all = rows.empty() ? 1 : rows.front()};
      inverse_diagonal_ = {};
    }
  }
  factors_ = jacobi_;
}

void KspPreconditioner::apply(const Vector& r, Vector& z) {
  if (std::exchange(ahead_, false)) return;
  Account& account = equations_->space.account();
  const Account::Scope charged(account, SolvePhase::preconditioner);
  Space& space = equations_->space.holding(z);
  if (factors_) {
    space.scale_rows(z, *factors_, r);
  } else if (PcType* own = own_type_of(pc_); own && plain_) {
    own->apply(r, z);
  } else {
    profiler.take_library_flops();
    window_->show(r, z, [&](Vec in, Vec out) { precondition(ksp_, in, out); });
    account.library_work(profiler.take_library_flops());
  }
  if (equations_->subspace) equations_->subspace->project_step(space, z);
}

bool KspPreconditioner::stays_on_device() {
  PcType* own = own_type_of(pc_);
  return factors_ || (own && plain_ && own->stays_on_device());
}

void KspPreconditioner::apply_ahead(const Vector& r, Vector& z) {
  ahead_ = false;
  apply(r, z);
  ahead_ = true;
}

std::string KspPreconditioner::signature() const {
  std::string type = type_of(pc_);
  if (type == PCNONE || type == PCJACOBI) return type;
  return fmt::format("{} on {} ranks", type, size_of(comm_of(pc_)));
}

}  // namespace diasolve

#pragma once

#include "solver/krylov/refinement.hpp"
#include "solver/petsc/vec_window.hpp"

namespace diasolve {

/// Asks for the true norm wherever the method has it and the user has not chosen.
void prefer_true_norm(KSP ksp);

/// One of PETSc's methods, as the inner solver of a refinement.
class InnerKsp final : public InnerSolver {
 public:
  InnerKsp(KSP ksp, VecWindow& window, bool transposed = false);

  Ending solve(const Vector& r, Vector& d, std::int64_t most_iterations,
               const Watch& watch) override;
  void build_solution(Vector& d) override;
  bool has_true_norm() const override;
  bool is_rough() const override;
  std::string name() const override { return type_of(ksp_); }

  /// Is called after each solve.
  std::function<void()> after_solve;

 private:
  static PetscErrorCode test(KSP, PetscInt iteration, PetscReal norm, KSPConvergedReason* reason,
                             void* self);

  KSP ksp_;
  VecWindow& window_;
  bool transposed_;
  const Watch* watch_ = nullptr;
  std::optional<Ending> ending_;
};

}  // namespace diasolve

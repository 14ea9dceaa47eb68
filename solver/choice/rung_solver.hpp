#pragma once

#include <functional>

#include "solver/choice/preconditioners.hpp"
#include "solver/krylov/refinement.hpp"
#include "solver/petsc/ksp_adapter.hpp"

namespace diasolve {

/// The user's own settings for PETSc's objects.
struct PetscSettings {
  /// Has the last word on each KSP, as KSPSetFromOptions does.
  std::function<void(KSP)> customise;
  bool names_factor_package = false;
  bool names_asm_type = false;
};

/// What a rung is built for. Its parts outlive the rung.
struct Groundwork {
  std::shared_ptr<DeviceMatrix> matrix;
  const Situation& situation;
  const Subspace& subspace;
  const VectorBlock& rigid_body_modes;
  const PetscSettings& petsc;
};

/// One rung of the ladder, as a KSP on our shell. Collective.
class RungSolver {
 public:
  RungSolver(const Rung& rung, const Groundwork& groundwork);

  /// Builds the preconditioner, so that every option that it takes has been read.
  void set_up();
  /// Applies the preconditioner once, to no purpose but what that sets up.
  void try_preconditioner();
  /// z = M⁻¹ r, or M⁻ᵀ r. A preconditioner whose set-up failed is an InputError.
  void precondition(const Vector& r, Vector& z, bool transposed);
  /// Sets `posed.outcome`. One of PETSc's methods is repeated until the true residual passes.
  void solve(PosedSolve& posed);

  /// Whether this is diacg with Jacobi or nothing, and PETSc has not been asked to report on it.
  bool is_unwatched_scaled_cg() const;
  /// -ksp_divtol.
  double divergence() const;
  std::string method_name() const { return type_of(ksp_.get()); }
  std::string preconditioner_name() const { return type_of(pc_); }

 private:
  void build();
  bool lacks_workspace();
  VecWindow& window();
  std::optional<Ending> reason_not_to_start() const;

  Rung rung_;
  Groundwork groundwork_;
  Owned<KSP> ksp_;
  PC pc_ = nullptr;
  bool is_set_up_ = false;
  bool preconditioner_failed_ = false;
  std::optional<Refinement> refinement_;
  std::optional<VecWindow> window_;
};

}  // namespace diasolve

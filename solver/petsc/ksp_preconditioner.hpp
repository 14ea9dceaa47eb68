#pragma once

#include "solver/krylov/recurrence.hpp"
#include "solver/petsc/internals.hpp"
#include "solver/petsc/vec_window.hpp"

namespace diasolve {

/// Whether it divides by the diagonal, with none of Jacobi's variations.
bool is_plain_jacobi(PC pc);

/// A KSP's preconditioner, for our methods. Kept from solve to solve. Collective.
class KspPreconditioner final : public Preconditioner {
 public:
  /// Catches up with the KSP, at the start of a solve.
  void follow(KSP ksp, const Equations& equations, VecWindow& window);

  void apply(const Vector& r, Vector& z) override;
  /// The same, and the next `apply`, which must be for the same r and z, has nothing left to do.
  void apply_ahead(const Vector& r, Vector& z);
  std::optional<RowFactors> row_factors() override { return factors_; }
  bool stays_on_device() override;

  /// What a saved direction depends on. Most preconditioners change with the rank count.
  std::string signature() const;

 private:
  void follow_jacobi();

  KSP ksp_ = nullptr;
  PC pc_ = nullptr;
  const Equations* equations_ = nullptr;
  VecWindow* window_ = nullptr;
  bool plain_ = false;  // no transpose, and no null space of PETSc's
  bool ahead_ = false;
  std::optional<RowFactors> factors_;
  Vector inverse_diagonal_;
  RowFactors jacobi_;
  std::array<Version, 2> inverted_;  // the matrix, and its diagonal block
};

}  // namespace diasolve

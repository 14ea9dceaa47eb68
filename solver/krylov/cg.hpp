#pragma once

#include "solver/krylov/recurrence.hpp"
#include "solver/krylov/tridiagonal.hpp"

namespace diasolve {

/// Conjugate gradients, for a symmetric matrix and preconditioner that are definite, of either
/// sign.
class Cg final : public Method {
 public:
  explicit Cg(Space& space) : Method(space), p(space.zeros()), q(space.zeros()) {}

  void iterate(Operator& a, Preconditioner& m, Recurrence& recurrence) override;
  std::string prepare(const Operator& a, Preconditioner& m) override;
  void exchange(StateArchive& archive) override;
  Vector& spare() override;

  /// Whether `sums` already holds r.z and z.z for the present r.
  bool looks_ahead() const { return factors_.has_value(); }

  Vector p;
  Vector q;  // A p
  CgSums sums;
  /// If this is set, it gets the Lanczos matrix of M^-1 A, up to the first restart.
  std::optional<Tridiagonal> lanczos;

 private:
  std::vector<Vector*> vectors() override { return {&p, &q}; }
  void textbook(Operator& a, Preconditioner& m, Recurrence& recurrence);
  void one_sweep(Operator& a, RowFactors d, Recurrence& recurrence);
  std::optional<Ending> fault_in(double rz, double pq);
  void extend_lanczos(double alpha, double beta);

  std::optional<RowFactors> factors_;
  double curvature_sign_ = 0;       // of the first p.q
  double preconditioner_sign_ = 0;  // of the first r.z
  double last_alpha_ = 0;
  bool q_is_lent_ = false;
};

}  // namespace diasolve

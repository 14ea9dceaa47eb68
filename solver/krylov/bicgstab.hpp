#pragma once

#include "solver/krylov/recurrence.hpp"

namespace diasolve {

/// Van der Vorst's BiCGStab, preconditioned on the right, for a matrix that is not symmetric.
class Bicgstab final : public Method {
 public:
  explicit Bicgstab(Space& space)
      : Method(space),
        shadow_(space.zeros()),
        p_(space.zeros()),
        v_(space.zeros()),
        t_(space.zeros()) {}

  void iterate(Operator& a, Preconditioner& m, Recurrence& recurrence) override;
  std::string prepare(const Operator&, Preconditioner&) override { return "diabcgs"; }
  void exchange(StateArchive& archive) override;

 private:
  std::vector<Vector*> vectors() override { return {&shadow_, &p_, &v_, &t_}; }

  Vector shadow_;
  Vector p_;
  Vector v_;  // A M^-1 p
  Vector t_;  // A M^-1 r
  double shadow_norm_ = 0;
  double rho_ = 0;  // shadow . r
  double alpha_ = 0;
  double omega_ = 0;
};

}  // namespace diasolve

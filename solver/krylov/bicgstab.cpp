#include "solver/krylov/bicgstab.hpp"

#include <cmath>

namespace diasolve {

void Bicgstab::iterate(Operator& a, Preconditioner& m, Recurrence& recurrence) {
  Space& space = recurrence.space();
  Vector& z = spare();
  while (recurrence.goes_on()) {
    const double norm = recurrence.residual();
    double rho = recurrence.has_direction ? space.dot(shadow_, r) : 0;
    // A shadow at right angles to r would give directions made of rounding, so r replaces it.
    if (std::abs(rho) > 1e-13 * shadow_norm_ * norm) {
      const double beta = rho / rho_ * alpha_ / omega_;
      space.combine(p_, 1 * r, beta * p_, -beta * omega_ * v_);  // p = r + β(p - ωv)
    } else {
      space.combine(shadow_, 1 * r);
      space.combine(p_, 1 * r);
      shadow_norm_ = norm;
      rho = norm * norm;
    }
    rho_ = rho;
    m.apply(p_, z);                                               // z = M⁻¹ p
    alpha_ = rho / space.multiply_and_dot(a, z, shadow_, v_).ab;  // v = Az;  α = ρ / shadow·v
    if (!std::isfinite(alpha_)) return recurrence.break_down(Ending::breakdown);
    double rr = space.advance(alpha_, z, v_, recurrence.moving_x(), r);  // x += αz;  r -= αv

    recurrence.has_direction = !recurrence.is_due(std::sqrt(rr));
    if (recurrence.has_direction) {
      m.apply(r, z);                                              // z = M⁻¹ r
      const auto [rt, tt] = space.multiply_and_dot(a, z, r, t_);  // t = Az
      omega_ = rt / tt;                                           // ω = r·t / t·t
      recurrence.has_direction = std::isfinite(omega_) && omega_ != 0;
    }
    if (recurrence.has_direction) {
      rr = space.advance(omega_, z, t_, recurrence.moving_x(), r);  // x += ωz;  r -= ωt
    }
    recurrence.stepped(std::sqrt(rr));
  }
}

void Bicgstab::exchange(StateArchive& archive) {
  diasolve::exchange(archive, "shadow", shadow_);
  diasolve::exchange(archive, "p", p_);
  diasolve::exchange(archive, "v", v_);
  archive.scalar("shadow_norm", shadow_norm_);
  archive.scalar("rho", rho_);
  archive.scalar("alpha", alpha_);
  archive.scalar("omega", omega_);
}

}  // namespace diasolve

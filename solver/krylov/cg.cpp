#include "solver/krylov/cg.hpp"

#include <algorithm>
#include <cmath>

namespace diasolve {

void Cg::textbook(Operator& a, Preconditioner& m, Recurrence& recurrence) {
  Space& space = recurrence.space();
  Vector& z = spare();
  while (recurrence.goes_on()) {
    m.apply(r, z);  // z = M⁻¹ r
    const double rz = space.dot(r, z);
    const double beta = recurrence.has_direction ? rz / sums.rz : 0;  // β = r·z / the last r·z
    const double pq = space.turn_and_multiply(a, beta, z, p, q);      // p = z + βp;  q = Ap
    if (const auto fault = fault_in(rz, pq)) return recurrence.break_down(*fault);
    const double alpha = rz / pq;                                            // α = r·z / p·q
    const double rr = space.advance(alpha, p, q, recurrence.moving_x(), r);  // x += αp;  r -= αq
    sums = {.rr = rr, .rz = rz, .pq = pq};
    extend_lanczos(alpha, beta);
    recurrence.has_direction = true;
    recurrence.stepped(std::sqrt(rr));
  }
}

// Chen and Carson, "Predict-and-recompute conjugate gradient variants". β comes from a predicted
// r·z, so that all of an iteration fits around one multiply. α comes from the recomputed one, which
// keeps the textbook method's stability.
void Cg::one_sweep(Operator& a, RowFactors d, Recurrence& recurrence) {
  Space& space = recurrence.space();
  const auto sweep = [&](double alpha, double beta) {  // x += αp;  r -= αq;  p = Dr + βp;  q = Ap
    sums = space.advance_turn_and_multiply(a, alpha, beta, d, recurrence.moving_x(), r, p, q);
  };
  for (double beta = 0; recurrence.goes_on();) {
    if (!std::exchange(recurrence.has_direction, true)) {
      space.combine(p);  // α = β = 0 would not clear a NaN that a failed solve has left
      space.combine(q);
      sweep(0, beta = 0);
    }
    const auto [rr, rz, zz, pq, zq, qq] = sums;
    if (const auto fault = fault_in(rz, pq)) return recurrence.break_down(*fault);
    const double alpha = rz / pq;
    extend_lanczos(alpha, beta);
    beta = std::max((rz - 2 * alpha * zq + alpha * alpha * qq) / rz, 0.0);  // r·z of r - αq
    sweep(alpha, beta);
    q_is_lent_ = false;
    recurrence.stepped(std::sqrt(sums.rr));
    if (q_is_lent_ && recurrence.has_direction && !recurrence.has_ended()) a.multiply(p, q);
  }
}

// The one-sweep loop has no z. It lends q to a check, and makes it again if the solve goes on.
Vector& Cg::spare() {
  q_is_lent_ = true;
  return factors_ ? q : Method::spare();
}

void Cg::iterate(Operator& a, Preconditioner& m, Recurrence& recurrence) {
  factors_ ? one_sweep(a, *factors_, recurrence) : textbook(a, m, recurrence);
}

std::string Cg::prepare(const Operator& a, Preconditioner& m) {
  // A corrected residual could not join a direction that has already been made from the old one.
  factors_ = a.single_precision() ? std::nullopt : m.row_factors();
  curvature_sign_ = preconditioner_sign_ = last_alpha_ = 0;
  if (lanczos) lanczos = Tridiagonal();
  return factors_ ? "diacg fused" : "diacg general";
}

/// A definite system keeps the signs of r·z and p·q from its first iteration on.
std::optional<Ending> Cg::fault_in(double rz, double pq) {
  if (!std::isfinite(rz)) return factors_ ? Ending::not_finite : Ending::preconditioner_failed;
  if (preconditioner_sign_ == 0) preconditioner_sign_ = std::copysign(1, rz);
  if (rz * preconditioner_sign_ <= 0) return Ending::indefinite_preconditioner;
  if (!std::isfinite(pq)) return Ending::not_finite;
  if (curvature_sign_ == 0) curvature_sign_ = std::copysign(1, pq);
  if (pq * curvature_sign_ <= 0) return Ending::indefinite_matrix;
  return {};
}

void Cg::extend_lanczos(double alpha, double beta) {
  if (!lanczos) return;
  if (lanczos->diagonal.empty()) {
    lanczos->diagonal.push_back(1 / alpha);
  } else if (beta != 0 && last_alpha_ != 0) {
    lanczos->diagonal.push_back(1 / alpha + beta / last_alpha_);
    lanczos->beside.push_back(std::sqrt(beta) / std::abs(last_alpha_));
  } else {
    alpha = 0;
  }
  last_alpha_ = alpha;
}

void Cg::exchange(StateArchive& archive) {
  diasolve::exchange(archive, "p", p);
  if (looks_ahead()) diasolve::exchange(archive, "q", q);
  archive.scalar("rr", sums.rr);
  archive.scalar("rz", sums.rz);
  archive.scalar("zz", sums.zz);
  archive.scalar("pq", sums.pq);
  archive.scalar("zq", sums.zq);
  archive.scalar("qq", sums.qq);
  archive.scalar("curvature_sign", curvature_sign_);
  archive.scalar("preconditioner_sign", preconditioner_sign_);
}

}  // namespace diasolve

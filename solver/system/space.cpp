#include "solver/system/space.hpp"

#include <algorithm>
#include <cmath>

#include "devices/account/account.hpp"
#include "support/collective.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

bool square_in_range(double norm) { return !(norm < 1e-140 || std::isinf(norm)); }

}  // namespace

void Operator::sweep(const Vector& x, Vector& y, SweepWork& work) {
  work.before(0, {0, y.size()});
  multiply(x, y);
  work.after(0, {0, y.size()});
}

Space::Space(MPI_Comm comm, const Share& rows, const DeviceChoice& choice)
    : comm_(comm),
      rows_(rows),
      off_host_(choice.device->info().keeps_vectors),
      account_(choice.account ? choice.account : std::make_shared<Account>()) {
  agree(comm, [&] { unit_ = choice.device->vector_unit(choice.request); });
  if (unit_ && choice.device->info().simulated) {
    float32_.reset(new Space(*this, std::move(unit_)));
    off_host_ = false;
  }
  has_float32_ = on_any_rank(comm, float32_ != nullptr);
  on_host_instead_ = !unit_;
  if (!unit_) unit_ = on_host(choice).device->vector_unit(choice.request);
}

VectorUnit& Space::unit(VectorOperation operation, int flops, int streams) {
  profiler.add_flops(static_cast<double>(flops) * rows_.size());
  account_->vector_work({operation, streams, off_host_}, flops);
  if (on_host_instead_) ++handed_to_host_;
  return *unit_;
}

template <class Sums>
Sums Space::over_ranks(const Sums& mine) {
  account_->sum();
  return reduce(comm_, MPI_SUM, mine);
}

Vector Space::copy_of(const Vector& vector) {
  Vector copy = zeros();
  combine(copy, 1 * vector);
  return copy;
}

void Space::combine(Vector& y, Term a, Term b, Term c) {
  const auto read = [&y](Term term) { return term.weight != 0 && term.vector != &y; };
  unit(VectorOperation::combine, 2 * ((b.weight != 0) + (c.weight != 0)),
       2 + read(a) + read(b) + read(c))
      .combine(y, a, b, c);
}

void Space::scale_rows(Vector& y, RowFactors d, const Vector& x) {
  unit(VectorOperation::scale_rows, 1, d.of_row ? 4 : 3).scale_rows(y, d, x);
}

Dots Space::dots(const Vector& a, const Vector& b) {
  return over_ranks(unit(VectorOperation::dots, 4, &a == &b ? 1 : 2).dots(a, b));
}

double Space::norm(const Vector& vector) {
  const double quick = std::sqrt(dot(vector, vector));
  return square_in_range(quick) ? quick : weighted_norm(comm_, vector.on_host(), {});
}

double Space::largest(const Vector& vector) {
  double most = 0;
  for (const double value : vector.on_host()) most = std::max(most, std::abs(value));
  account_->host_pass(0, 8.0 * vector.size());
  account_->sum();
  return reduce(comm_, MPI_MAX, most);
}

double Space::advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r) {
  return over_ranks(unit(VectorOperation::advance, 6, 6).advance(alpha, p, q, x, r));
}

Dots Space::multiply_and_dot(Operator& matrix, const Vector& x, const Vector& a, Vector& b) {
  const ProfiledScope scope(Phase::sweep);
  return over_ranks(unit(VectorOperation::multiply_and_dot, 4, &a == &x ? 0 : 1)
                        .multiply_and_dot(matrix, x, a, b));
}

double Space::turn_and_multiply(Operator& matrix, double beta, const Vector& z, Vector& p,
                                Vector& q) {
  const ProfiledScope scope(Phase::sweep);
  return over_ranks(
      unit(VectorOperation::turn_and_multiply, 4, 2).turn_and_multiply(matrix, beta, z, p, q));
}

CgSums Space::advance_turn_and_multiply(Operator& matrix, double alpha, double beta, RowFactors d,
                                        Vector& x, Vector& r, Vector& p, Vector& q) {
  const ProfiledScope scope(Phase::sweep);
  return over_ranks(unit(VectorOperation::advance_turn_and_multiply, 20, d.of_row ? 6 : 5)
                        .advance_turn_and_multiply(matrix, alpha, beta, d, x, r, p, q));
}

double Space::leap(Operator& matrix, RowFactors carry, RowFactors push, const Vector& previous,
                   const Vector& x, Vector& next) {
  const ProfiledScope scope(Phase::sweep);
  return over_ranks(unit(VectorOperation::leap, 7, push.of_row ? 3 : 1)
                        .leap(matrix, carry, push, previous, x, next));
}

double weighted_norm(MPI_Comm comm, std::span<const double> values,
                     std::span<const double> weights) {
  const auto entry = [&](std::size_t i) { return values[i] * (weights.empty() ? 1 : weights[i]); };
  const auto root_of_squares = [&](double unit) {
    double sum = 0;
    for (std::size_t i = 0; i < values.size(); ++i) sum += (entry(i) * unit) * (entry(i) * unit);
    return std::sqrt(reduce(comm, MPI_SUM, sum)) / unit;
  };
  if (const double quick = root_of_squares(1); square_in_range(quick)) return quick;
  double largest = 0;
  for (std::size_t i = 0; i < values.size(); ++i) largest = std::max(largest, std::abs(entry(i)));
  largest = reduce(comm, MPI_MAX, largest);
  if (largest == 0 || std::isinf(largest)) return largest;
  return root_of_squares(std::ldexp(1.0, std::clamp(-std::ilogb(largest), -1000, 1000)));
}

}  // namespace diasolve

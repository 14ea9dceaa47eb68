#include "solver/krylov/criterion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace diasolve {
namespace {

// With its rows evened out, a residual may be this many times the tolerance.
constexpr double slack = 1000;

double ratio(double size, double limit) {
  if (std::isnan(size)) return std::numeric_limits<double>::max();
  return size == 0 ? 0 : std::min(size / limit, std::numeric_limits<double>::max());
}

}  // namespace

RowWeights::RowWeights(const System& system) {
  const Traits& traits = system.traits();
  const double spread = traits.largest_scale / traits.smallest_scale;
  // A symmetric matrix holds each unit twice: in a row, and in its column.
  extreme = spread > (traits.free_rows_symmetric ? 1e16 : 1e8) || traits.weakest_diagonal < 1e-8;
  // Otherwise a residual that passes unweighted passes weighted.
  if (!(spread > slack)) return;
  evened = system.view().largest_entries();
  for (double& scale : *evened) scale = 1 / std::max(scale, traits.smallest_scale);
}

void RowWeights::follow(const Balance& balance) {
  columns_balanced = balance.scales_columns;
  if (!balance.scales_rows) return;
  users_units = balance.rows;
  for (double& weight : *users_units) weight = 1 / weight;
  if (evened) std::ranges::transform(*evened, *users_units, evened->begin(), std::multiplies());
}

Criterion::Criterion(Space& space, const Vector& b, const RowWeights& weights, double rtol,
                     double atol)
    : space_(space), b_(b), weights_(weights), b_norm_(space.norm(b)) {
  tests_.push_back({weights.users_units ? &*weights.users_units : nullptr, 1, weights.extreme});
  if (b_norm_ > 0) {
    if (weights.users_units) tests_.push_back({nullptr, 1, false});
    if (weights.evened) tests_.push_back({&*weights.evened, slack, weights.columns_balanced});
    if (weights.by_part) tests_.push_back({&*weights.by_part, 10, true});
  }
  // Something must always hold.
  if (std::ranges::all_of(tests_, &Test::waivable)) tests_.front().waivable = false;
  for (Test& test : tests_) test.b_norm = norm_under(test, b, b_norm_);
  // Against a limit of 0, no residual would be better than another.
  set_limit(std::max(std::max(rtol, 1e-150) * tests_.front().b_norm, atol));
}

void Criterion::set_limit(double limit) {
  for (Test& test : tests_) test.limit = test.slack * (limit / tests_.front().b_norm) * test.b_norm;
  tests_.front().limit = limit;
}

double Criterion::tolerance() const {
  return tests_[in_users_units() || b_norm_ == 0 ? 0 : 1].limit;
}

double Criterion::norm_under(const Test& test, const Vector& vector, double unweighted) const {
  return test.weights ? weighted_norm(space_.comm(), vector.on_host(), *test.weights) : unweighted;
}

ResidualSize Criterion::measure(const Vector& residual) const {
  ResidualSize size{.norm = space_.norm(residual)};
  for (const Test& test : tests_) {
    const double norm = norm_under(test, residual, size.norm);
    if (&test == &tests_.front()) size.relative = test.b_norm > 0 ? norm / test.b_norm : norm;
    size.excess = std::max(size.excess, ratio(norm, test.limit));
    if (!test.waivable) size.firm_excess = std::max(size.firm_excess, ratio(norm, test.limit));
  }
  return size;
}

double Criterion::reduction_needed(const ResidualSize& size) const {
  // Where a penalty row has met the plain test for all, the other rows deserve rtol itself.
  const bool masked = weights_.evened && size.norm <= tolerance() && size.excess > slack;
  return 1 / size.excess / (masked ? slack : 1);
}

void Criterion::drop_rounding_noise(Vector& residual) const {
  if (!weights_.evened) return;
  const std::span<const double> b = b_.on_host();
  const std::span<double> rows = residual.on_host();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (std::abs(rows[i]) <= 4 * std::numeric_limits<double>::epsilon() * std::abs(b[i]))
      rows[i] = 0;
  }
}

}  // namespace diasolve

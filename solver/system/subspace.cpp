#include "solver/system/subspace.hpp"

#include <algorithm>
#include <cmath>

#include "support/collective.hpp"

namespace diasolve {

Subspace::Subspace(const System& system, bool with_floating_parts) : system_(system) {
  const Traits& traits = system.traits();
  leaves_out_fixed_rows_ = traits.suits_cg() && !(traits.symmetric && traits.fixed_rows_alike);
  if (!with_floating_parts || !traits.may_float) return;
  const Parts& parts = parts_.emplace(system);
  const std::vector<double> anchored_rows = parts.sums([&](Index row) {
    if (traits.rows_sum_to_zero) return 0.0;
    double sum = 0;
    double scale = 0;
    system.view().for_each_in_row(row, [&](GlobalIndex, double value) {
      sum += value;
      scale = std::max(scale, std::abs(value));
    });
    return std::abs(sum) > zero_row_sum * scale ? 1.0 : 0.0;
  });
  inverse_sizes_ = parts.sums([](Index) { return 1.0; });
  for (std::size_t part = 0; part < inverse_sizes_.size(); ++part) {
    inverse_sizes_[part] = anchored_rows[part] > 0 ? 0 : 1 / inverse_sizes_[part];
  }
  for (Index row = 0; row < system.rows().size(); ++row) floating_parts_ += anchors_a_part(row);
  floating_parts_ = reduce(system.comm(), MPI_SUM, floating_parts_);
  if (floating_parts_ == 0) parts_.reset();
}

bool Subspace::anchors_a_part(Index row) const {
  return parts_ && parts_->is_first(row) && inverse_sizes_[parts_->of(row)] > 0;
}

bool Subspace::solve_fixed_rows(const Vector& b, Vector& x) const {
  if (!leaves_out_fixed_rows_) return false;
  bool changed = false;
  for (const auto [row, diagonal] : system_.traits().fixed_rows) {
    const double value = b.on_host()[row] / diagonal;
    changed |= std::exchange(x.on_host()[row], value) != value;
  }
  return on_any_rank(system_.comm(), changed);
}

void Subspace::project_step(Vector& step) const {
  clear_fixed_rows(step);
  remove_means(step);
}

void Subspace::project_residual(Vector& residual) const {
  clear_fixed_rows(residual);
  if (system_.traits().free_rows_symmetric) remove_means(residual);
}

void Subspace::clear_fixed_rows(Vector& vector) const {
  if (!leaves_out_fixed_rows_) return;
  for (const FixedRow& fixed : system_.traits().fixed_rows) vector.on_host()[fixed.row] = 0;
}

void Subspace::remove_means(Vector& vector) const {
  if (!parts_) return;
  const std::span<double> rows = vector.on_host();
  std::vector<double> means = parts_->sums([&](Index row) { return rows[row]; });
  for (std::size_t part = 0; part < means.size(); ++part) {
    means[part] = inverse_sizes_[part] > 0 ? means[part] * inverse_sizes_[part] : 0;
  }
  for (Index row = 0; row < vector.size(); ++row) rows[row] -= means[parts_->of(row)];
}

Subspace::Unreachable Subspace::unreachable_part(const Vector& b) const {
  if (!parts_) return {};
  const std::span<const double> rows = b.on_host();
  const std::vector<double> sums = parts_->sums([&](Index row) { return rows[row]; });
  const std::vector<double> squares =
      parts_->sums([&](Index row) { return rows[row] * rows[row]; });
  double square = 0;
  bool beyond_rounding = false;
  for (Index row = 0; row < b.size(); ++row) {
    if (!anchors_a_part(row)) continue;
    const Index part = parts_->of(row);
    square += sums[part] * sums[part] * inverse_sizes_[part];
    // Rounding errors add up like a random walk.
    beyond_rounding |= std::abs(sums[part]) > 5e-6 * std::sqrt(squares[part]);
  }
  return {std::sqrt(reduce(system_.comm(), MPI_SUM, square)),
          !on_any_rank(system_.comm(), beyond_rounding)};
}

}  // namespace diasolve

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

std::optional<Subspace::Masks> Subspace::masks_for(Space& space) const {
  constexpr GlobalIndex most_parts = 8;
  if (floating_parts_ > most_parts || !on_any_rank(system_.comm(), space.off_host())) return {};
  const Index rows = system_.rows().size();
  Masks masks;
  if (leaves_out_fixed_rows_) {
    clear_fixed_rows(masks.free_rows.emplace(space.copy_of(std::vector(rows, 1.0))));
  }
  if (!parts_) return masks;
  // A floating part is known on every rank by its first row, counted from 1.
  const auto name_of = [&](Index row) {
    return anchors_a_part(row) ? static_cast<double>(system_.rows().first + row + 1) : 0;
  };
  const std::vector<double> names = parts_->sums(name_of);
  std::vector<double> anchored_here;
  for (Index row = 0; row < rows; ++row) {
    if (anchors_a_part(row)) anchored_here.push_back(name_of(row));
  }
  std::vector<double> inside(rows);
  for (const double name : gather_all<double>(system_.comm(), anchored_here)) {
    for (Index row = 0; row < rows; ++row) inside[row] = names[parts_->of(row)] == name ? 1 : 0;
    Vector mask = space.copy_of(inside);
    const double size = space.dot(mask, mask);
    masks.floating_parts.emplace_back(std::move(mask), 1 / size);
  }
  return masks;
}

void Subspace::project_step(Space& space, Vector& step) const {
  if (!std::exchange(asked_for_masks_, true)) masks_ = masks_for(space);
  if (!masks_) {
    clear_fixed_rows(step);
    return remove_means(step);
  }
  if (masks_->free_rows) space.scale_rows(step, {&*masks_->free_rows}, step);
  for (const auto& [mask, inverse_size] : masks_->floating_parts) {
    space.combine(step, 1 * step, -inverse_size * space.dot(mask, step) * mask);
  }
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

#include "solver/multigrid/tensor/tensor_level.hpp"

#include <numeric>

#include "solver/multigrid/galerkin.hpp"
#include "solver/multigrid/points.hpp"
#include "solver/multigrid/strength.hpp"
#include "solver/multigrid/tensor/level_matrices.hpp"

namespace diasolve::multigrid {
namespace {

using tensor::Formula;

RowBlock identity_on(const Slab& slab) {
  const Share points = share_of_points(slab);
  std::vector<GlobalIndex> own(points.size());
  std::iota(own.begin(), own.end(), points.first);
  return picking_matrix(points, points.total, own, std::vector(own.size(), 1.0));
}

}  // namespace

Vector Workplace::copy_of(std::span<const double> values) const {
  return {static_cast<Index>(values.size()), std::make_shared<tensor::CardVector>(card, values)};
}

CardMatrix::CardMatrix(Workplace& place, const RowBlock& rows, const Share& columns)
    : place_(place),
      system_(place.comm, rows, columns),
      operator_(system_, place.totals, place.choice, DeviceOperator::Role::chosen) {
  operator_.plan();
}

void CardMatrix::multiply(const Vector& x, Vector& y, const tensor::Finish::Steps& steps) {
  tensor::Finish::sweep(place_.card, operator_, x, y, steps);
}

void CardMatrix::multiply(const Vector& x, Vector& y, double size) {
  multiply(x, y, [&](Formula& f, Formula::Value ax) { f.write(y, f.sum({{1, ax}}, size)); });
}

TensorLevel::TensorLevel(Workplace& place, const GridOperator& matrix, Orientation orientation)
    : place_(place),
      slab_(matrix.slab()),
      stencil_(matrix.stencil()),
      symmetric_(matrix.symmetric()),
      matrix_(place, level_matrix(matrix, orientation), share_of_points(slab_)),
      u_(place.zeros(own_points(slab_))),
      spare_(place.zeros(own_points(slab_))) {
  take_jacobi_factors(matrix);
  std::optional<GridOperator> coarse;
  for (const int axis : strongest_axes(matrix)) {
    const GridOperator& fine = coarse ? *coarse : matrix;
    const Coarsening coarsening(fine, axis);
    add_stage(restriction_matrix(coarsening, orientation),
              interpolation_matrix(coarsening, orientation));
    coarse = galerkin_product(fine, coarsening);
  }
  if (!coarse) return;
  if (const Slab gathered = coarse->slab().balanced(); gathered.cuts != coarse->slab().cuts) {
    add_stage(identity_on(gathered), identity_on(coarse->slab()));
    coarse->move_to(gathered);
  }
  next_x_ = place.zeros(own_points(coarse->slab()));
  next_ = std::make_unique<TensorLevel>(place, *coarse, orientation);
}

void TensorLevel::take_jacobi_factors(const GridOperator& matrix) {
  std::vector<float> factors(own_points(slab_));
  std::vector<float> diagonal(slab_.sides[0]);
  for_each_line(slab_, [&](Index y, Index z, Index point) {
    find_jacobi_factors(matrix, matrix.lines().number(y, z), diagonal, &factors[point]);
  });
  std::vector<double> values(factors.begin(), factors.end());
  factors_ = place_.copy_of(values);
  if (std::ranges::count(values, 0.0) == 0) return;
  for (double& value : values) value = value == 0 ? 0 : 1;
  in_use_ = place_.copy_of(values);
}

void TensorLevel::add_stage(const RowBlock& down, const RowBlock& up) {
  const Share coarse = down.rows;
  const Share fine = up.rows;
  Stage& stage = stages_.emplace_back();
  stage.down = std::make_unique<CardMatrix>(place_, down, fine);
  stage.up = std::make_unique<CardMatrix>(place_, up, coarse);
  stage.coarse = place_.zeros(coarse.size());
}

void TensorLevel::relax_from_zero(double weight, const Vector& b, Vector& x, double size,
                                  double scale) {
  Formula f(place_.card, x.size());
  const Formula::Value step = f.times(f.read(factors_), f.read(b));
  f.write(x, f.sum({{scale * weight, step}}, size + std::log2(std::abs(scale))));
  f.run();
}

void TensorLevel::relax(double weight, const Vector& b, const Vector& u, Vector& x, double size,
                        double scale) {
  matrix_.multiply(u, x, [&](Formula& f, Formula::Value au) {
    const Formula::Value residual = f.sum({{1, f.read(b)}, {-1, au}}, size);
    const Formula::Value step = f.times(f.read(factors_), residual);
    f.write(x,
            f.sum({{scale, f.read(u)}, {scale * weight, step}}, size + std::log2(std::abs(scale))));
  });
}

void TensorLevel::find_residual(const Vector& b, const Vector& u, Vector& residual, double size) {
  matrix_.multiply(u, residual, [&](Formula& f, Formula::Value au) {
    const Formula::Value all = f.sum({{1, f.read(b)}, {-1, au}}, size);
    f.write(residual, in_use_ ? f.sum({{1, f.times(f.read(*in_use_), all)}}, size) : all);
  });
}

void TensorLevel::solve(const Vector& b, Vector& x, double size, double scale) {
  if (!next_) return relax_from_zero(1, b, x, size, scale);
  const auto [first, second] = jacobi_weights(symmetric_);
  relax_from_zero(first, b, spare_, size, 1);
  relax(second, b, spare_, u_, size, 1);
  find_residual(b, u_, spare_, size);
  const Vector* from = &spare_;
  for (Stage& stage : stages_) {
    stage.down->multiply(*from, stage.coarse, size);
    from = &stage.coarse;
  }
  next_->solve(*from, next_x_, size);
  from = &next_x_;
  for (std::size_t k = stages_.size() - 1; k > 0; --k) {
    stages_[k].up->multiply(*from, stages_[k - 1].coarse, size);
    from = &stages_[k - 1].coarse;
  }
  stages_[0].up->multiply(*from, spare_, [&](Formula& f, Formula::Value correction) {
    f.write(spare_, f.sum({{1, f.read(u_)}, {1, correction}}, size));
  });
  relax(second, b, spare_, u_, size, 1);
  relax(first, b, u_, x, size, scale);
}

}  // namespace diasolve::multigrid

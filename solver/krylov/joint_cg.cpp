#include "solver/krylov/joint_cg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace diasolve {
namespace {

constexpr std::array joint_sums{
    std::pair("rr", &PanelCgSums::rr), std::pair("rz", &PanelCgSums::rz),
    std::pair("pq", &PanelCgSums::pq), std::pair("zq", &PanelCgSums::zq),
    std::pair("qq", &PanelCgSums::qq)};

}  // namespace

JointCg::JointCg(Operators& operators, std::vector<double> factors, double sign)
    : a_(operators),
      factors_(std::move(factors)),
      sign_(sign),
      x_(a_.rows(), 0),
      r_(a_.rows(), 1),
      p_(a_.rows(), 2),
      q_(a_.rows(), 3) {}

void JointCg::add_column(std::span<const double> x, std::span<const double> r, Bounds bounds) {
  x_.set_column(columns_, x);
  r_.set_column(columns_, r);
  bounds_[columns_++] = bounds;
}

void JointCg::start() { sweep({}, {}); }

// A column that has ended has α = 0, and so keeps its x and r.
void JointCg::step() {
  PanelRow alpha{};
  PanelRow beta{};
  const auto& [rr, rz, pq, zq, qq] = sums_;
  for (Index k = 0; k < columns_; ++k) {
    if (!is_live(k)) continue;
    alpha[k] = rz[k] / pq[k];
    beta[k] = std::max((rz[k] - 2 * alpha[k] * zq[k] + alpha[k] * alpha[k] * qq[k]) / rz[k], 0.0);
  }
  sweep(alpha, beta);
}

void JointCg::sweep(const PanelRow& alpha, const PanelRow& beta) {
  const auto stepping = static_cast<Index>(panel_width - std::ranges::count(alpha, 0.0));
  sums_ = a_.take({alpha, beta, factors_.data(), x_.data(), r_.data(), p_.data(), q_.data()},
                  stepping > 0 ? stepping : columns_);
  for (Index k = 0; k < columns_; ++k) {
    const bool finite = std::ranges::all_of(
        joint_sums, [&](const auto& sum) { return std::isfinite((sums_.*sum.second)[k]); });
    if (finite &&
        (!is_live(k) || (sign_ * sums_.pq[k] > 0 && residual(k) <= bounds_[k].divergence)))
      continue;
    // The checked solve will meet the same fault, and knows what to do about it.
    broken_[k] = true;
    const std::vector<double> zeros(a_.rows());
    for (Panel* panel : {&x_, &r_, &p_, &q_}) panel->set_column(k, zeros);
    for (const auto& [name, sum] : joint_sums) (sums_.*sum)[k] = 0;
  }
}

bool JointCg::is_live(Index column) const { return residual(column) > bounds_[column].target; }

Index JointCg::live_columns() const {
  Index live = 0;
  for (Index k = 0; k < columns_; ++k) live += is_live(k) ? 1 : 0;
  return live;
}

double JointCg::residual(Index column) const { return std::sqrt(sums_.rr[column]); }

void JointCg::exchange(StateArchive& archive, VectorBlock& room) {
  for (Index k = 0; k < columns_; ++k) {
    for (const auto& [name, panel] : {std::pair("r", &r_), {"p", &p_}, {"q", &q_}}) {
      if (archive.loading()) room.clear();
      std::vector<double>& rows = room.emplace_back(a_.rows());
      if (!archive.loading()) panel->copy_column(k, rows);
      archive.vector(fmt::format("joint_{}_{}", name, k), rows);
      if (archive.loading()) panel->set_column(k, rows);
    }
    archive.scalar(fmt::format("joint_divergence_{}", k), bounds_[k].divergence);
    for (const auto& [name, sum] : joint_sums)
      archive.scalar(fmt::format("joint_{}_{}", name, k), (sums_.*sum)[k]);
  }
}

}  // namespace diasolve

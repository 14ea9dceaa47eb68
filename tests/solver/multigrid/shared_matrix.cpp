#include "tests/solver/multigrid/shared_matrix.hpp"

#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "support/agreement.hpp"

namespace diasolve::checks {
namespace {

constexpr double tolerance = 1e-8;

RowsView view_of_whole(const Csr& matrix) {
  const Share all{0, matrix.rows, matrix.rows};
  return {all, all, matrix.view()};
}

double norm(const Values& a) { return std::sqrt(dot(a, a)); }

void add(double factor, const Values& x, Values& y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += factor * x[i];
}

}  // namespace

double dot(const Values& a, const Values& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Values noise(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  Values values(size);
  for (double& value : values) value = std::ldexp(static_cast<double>(random()), -32);
  return values;
}

SharedMatrix::SharedMatrix(MPI_Comm comm, Csr whole, std::vector<double> starts)
    : comm_(comm), whole_(std::move(whole)) {
  const int ranks = size_of(comm);
  for (int rank = 0; rank < ranks; ++rank) {
    const double share = starts.empty() ? rank / (ranks + 0.03) : starts[rank];
    starts_.push_back(static_cast<int>(share * size()));
  }
  starts_.push_back(size());
  for (int rank = 0; rank < ranks; ++rank) counts_.push_back(starts_[rank + 1] - starts_[rank]);
  const Index first = starts_[rank_in(comm)];
  const Index last = starts_[rank_in(comm) + 1];
  const Share share{first, last, size()};
  if (ranks == 1) {
    view_ = view_of_whole(whole_);
    return;
  }

  const auto is_own = [&](Index column) { return column >= first && column < last; };
  for (Index entry = whole_.row_starts[first]; entry < whole_.row_starts[last]; ++entry) {
    if (!is_own(whole_.column_indices[entry])) ghosts_.push_back(whole_.column_indices[entry]);
  }
  std::sort(ghosts_.begin(), ghosts_.end());
  ghosts_.erase(std::unique(ghosts_.begin(), ghosts_.end()), ghosts_.end());
  own_ = {last - first, last - first};
  foreign_ = {ghosts_.empty() ? 0 : last - first, static_cast<Index>(ghosts_.size())};
  for (Index row = first; row < last; ++row) {
    for (Index entry = whole_.row_starts[row]; entry < whole_.row_starts[row + 1]; ++entry) {
      const Index column = whole_.column_indices[entry];
      const auto ghost = std::lower_bound(ghosts_.begin(), ghosts_.end(), column) - ghosts_.begin();
      Csr& part = is_own(column) ? own_ : foreign_;
      part.column_indices.push_back(is_own(column) ? column - first : static_cast<Index>(ghost));
      part.values.push_back(whole_.values[entry]);
    }
    for (Csr* part : {&own_, &foreign_}) {
      if (part->rows > 0) part->row_starts.push_back(static_cast<Index>(part->values.size()));
    }
  }
  view_ = {share, share, own_.view(), foreign_.view(), ghosts_};
}

Values SharedMatrix::times(const Values& x) const {
  Values y(x.size());
  for (Index row = 0; row < size(); ++row) {
    for (Index entry = whole_.row_starts[row]; entry < whole_.row_starts[row + 1]; ++entry) {
      y[row] += whole_.values[entry] * x[whole_.column_indices[entry]];
    }
  }
  return y;
}

Values SharedMatrix::residual(const Values& b, const Values& x) const {
  Values r = b;
  add(-1, times(x), r);
  return r;
}

Values SharedMatrix::precondition(Multigrid& multigrid, const Values& r, bool transposed) const {
  Values z(r.size(), std::nan(""));
  const auto own_r = std::span(r).subspan(view_.rows.first, view_.rows.size());
  const auto own_z = std::span(z).subspan(view_.rows.first, view_.rows.size());
  Vector result(own_z);
  multigrid.apply(transposed ? multigrid::Orientation::transposed : multigrid::Orientation::plain,
                  read_only(own_r), result);
  MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DOUBLE, z.data(), counts_.data(), starts_.data(), MPI_DOUBLE,
                 comm_);
  return z;
}

int SharedMatrix::conjugate_gradients(Multigrid& multigrid, const Values& b, Values& x,
                                      int most) const {
  for (Index row = 0; row < size(); ++row) {
    if (whole_.view().row_length(row) == 1) x[row] = b[row] / whole_.values[whole_.row_starts[row]];
  }
  Values r = residual(b, x);
  Values p(b.size());
  const double goal = tolerance * norm(b);
  double last_rz = 1;
  int cycles = 0;
  for (; cycles < most && norm(r) > goal; ++cycles) {
    Values z = precondition(multigrid, r);
    const double rz = dot(r, z);
    add(rz / std::exchange(last_rz, rz), p, z);
    p = std::move(z);
    const Values q = times(p);
    const double step = rz / dot(p, q);
    add(step, p, x);
    add(-step, q, r);
  }
  return cycles;
}

int SharedMatrix::bicgstab(Multigrid& multigrid, const Values& b, Values& x, int most) const {
  Values r = b;
  Values p = b;
  const double goal = tolerance * norm(b);
  int cycles = 0;
  while (cycles < most && norm(r) > goal) {
    const double rho = dot(b, r);
    const Values y = precondition(multigrid, p);
    const Values v = times(y);
    const double alpha = rho / dot(b, v);
    add(alpha, y, x);
    add(-alpha, v, r);
    if (++cycles == most || norm(r) <= goal) break;
    const Values z = precondition(multigrid, r);
    const Values t = times(z);
    const double omega = dot(t, r) / dot(t, t);
    add(omega, z, x);
    add(-omega, t, r);
    ++cycles;
    add(-omega, v, p);
    const double beta = dot(b, r) / rho * alpha / omega;
    for (std::size_t i = 0; i < p.size(); ++i) p[i] = r[i] + beta * p[i];
  }
  return cycles;
}

int SharedMatrix::cycles_to_solve(Multigrid& multigrid, const Values& b, bool symmetric,
                                  int most) const {
  Values x(b.size());
  const int cycles =
      symmetric ? conjugate_gradients(multigrid, b, x, most) : bicgstab(multigrid, b, x, most);
  // The true residual drifts a little from the recurrence's, and cannot fall below its rounding.
  Values rounding(b.size());
  view_of_whole(whole_).for_each_entry([&](Index row, GlobalIndex column, double value) {
    rounding[row] += 1e-15 * std::abs(value * x[column]);
  });
  return norm(residual(b, x)) <= 10 * tolerance * norm(b) + norm(rounding) ? cycles : most;
}

}  // namespace diasolve::checks

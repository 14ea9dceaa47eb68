#include "solver/system/balance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/collective.hpp"

namespace diasolve {
namespace {

// Sizes within this factor of one another are alike enough for any solver.
constexpr double harmless = 1e4;

using Factors = std::vector<double>;

double inverse_power(double size) {
  return size > 0 ? std::ldexp(1.0, std::clamp(-std::ilogb(size), -1020, 1020)) : 1;
}

/// The factors that bring the largest entry of each row of A C to about 1.
Factors row_factors(const System& system, const Factors& columns) {
  const Factors all_columns = system.with_ghosts(columns);
  Factors rows(columns.size());
  for (Index row = 0; row < std::ssize(rows); ++row) {
    system.view().for_each_local(row, [&](Index column, double value) {
      rows[row] = std::max(rows[row], std::abs(value) * all_columns[column]);
    });
    rows[row] = inverse_power(rows[row]);
  }
  return rows;
}

/// The factors that bring the sum of each column of |R A| to about 1.
Factors column_factors(const System& system, const Factors& rows) {
  Factors sums(rows.size() + system.view().ghosts.size());
  for (Index row = 0; row < std::ssize(rows); ++row) {
    system.view().for_each_local(
        row, [&](Index column, double value) { sums[column] += std::abs(value) * rows[row]; });
  }
  system.halo().add_to_owners(std::span(sums).subspan(rows.size()), sums);
  sums.resize(rows.size());
  std::ranges::transform(sums, sums.begin(), inverse_power);
  return sums;
}

bool are_harmless(MPI_Comm comm, const Factors& factors) {
  return !on_any_rank(comm, std::ranges::any_of(factors, [](double f) { return f > harmless; }));
}

/// The column factors that, with the best row factors, bring all the entries' logarithms nearest to
/// 0 (Curtis and Reid, "On the Automatic Scaling of Matrices for Gaussian Elimination"). No scaling
/// of the matrix changes the outcome. It takes CG on the normal equations, less the rows' unknowns.
Factors least_squares_columns(const System& system) {
  const RowsView& view = system.view();
  const Index count = view.own.rows;
  // Sums, for each column, term(column, value) less its mean over the entry's row.
  const auto centred_sums = [&](auto term) {
    Factors sums(count + view.ghosts.size());
    for (Index row = 0; row < count; ++row) {
      double total = 0;
      double entries = 0;
      const auto for_each_term = [&](auto visit) {
        view.for_each_local(row, [&](Index column, double value) {
          if (value != 0) visit(column, term(column, value));
        });
      };
      for_each_term([&](Index, double value) { total += value, ++entries; });
      for_each_term([&](Index column, double value) { sums[column] += value - total / entries; });
    }
    system.halo().add_to_owners(std::span(sums).subspan(count), sums);
    sums.resize(count);
    return sums;
  };
  const auto dot = [&](const Factors& a, const Factors& b) {
    return reduce(system.comm(), MPI_SUM, std::inner_product(a.begin(), a.end(), b.begin(), 0.0));
  };
  Factors logarithms(count);
  Factors r = centred_sums([](Index, double value) { return -std::log2(std::abs(value)); });
  Factors p = r;
  double rr = dot(r, r);
  for (int step = 0; step < 200 && rr > 1e-6; ++step) {
    const Factors all_p = system.with_ghosts(p);
    const Factors q = centred_sums([&](Index column, double) { return all_p[column]; });
    const double alpha = rr / dot(p, q);
    for (Index i = 0; i < count; ++i) logarithms[i] += alpha * p[i], r[i] -= alpha * q[i];
    const double earlier = std::exchange(rr, dot(r, r));
    for (Index i = 0; i < count; ++i) p[i] = r[i] + rr / earlier * p[i];
  }
  for (double& value : logarithms) value = std::exp2(std::clamp(std::round(value), -500.0, 500.0));
  return logarithms;
}

Balance of_symmetric(const System& system) {
  Factors both = system.view().diagonal();
  for (double& value : both) value = inverse_power(std::sqrt(std::abs(value)));
  return {true, true, both, both};
}

Balance of_general(const System& system) {
  const MPI_Comm comm = system.comm();
  const Factors ones(system.rows().size(), 1.0);
  Factors rows = row_factors(system, ones);
  // Scaled columns would no longer have the constants in their null space.
  if (system.traits().rows_sum_to_zero || are_harmless(comm, column_factors(system, rows))) {
    return {.scales_rows = true, .rows = std::move(rows)};
  }
  Factors columns = column_factors(system, ones);
  if (are_harmless(comm, row_factors(system, columns))) {
    return {.scales_columns = true, .columns = std::move(columns)};
  }
  columns = least_squares_columns(system);
  return {true, true, row_factors(system, columns), columns};
}

Balance choose_balance(const System& system) {
  const Traits& traits = system.traits();
  const bool uneven = traits.largest_scale > harmless * traits.smallest_scale;
  const bool weak_diagonal = traits.weakest_diagonal < 1 / harmless;
  if (traits.suits_cg()) {
    if (uneven && weak_diagonal) return of_symmetric(system);
  } else if (traits.lopsidedness > harmless || (uneven && weak_diagonal)) {
    return of_general(system);
  }
  // PETSc's factorisations take any pivot below 2e-14 for zero, whatever the matrix's size.
  if (traits.largest_scale == 0 || (traits.largest_scale > 1e-8 && traits.largest_scale < 1e100)) {
    return {};
  }
  return {.scales_columns = true,
          .columns = Factors(system.rows().size(), inverse_power(traits.largest_scale))};
}

}  // namespace

Balance balance(System& system) {
  Balance found = choose_balance(system);
  if (!found.any()) return found;
  const Factors columns = found.scales_columns ? system.with_ghosts(found.columns) : Factors();
  system.convert_values([&](Index row, Index column, double value) {
    return value * (found.scales_rows ? found.rows[row] : 1) *
           (found.scales_columns ? columns[column] : 1);
  });
  return found;
}

}  // namespace diasolve

#include "solver/cli/commands/trial.hpp"

#include <cmath>
#include <limits>

#include "support/checksum.hpp"

namespace diasolve {

Trial::Trial(const RowBlock& matrix, bool whole)
    : system_(PETSC_COMM_SELF, matrix, {0, matrix.columns, matrix.columns}),
      csr_(system_.view().own.compressed(copy_)),
      aij_(aij(system_)),
      x_(csr().columns),
      y_(csr().rows),
      x_vec_(as_vec(PETSC_COMM_SELF, system_.view().columns, x_)),
      y_vec_(as_vec(PETSC_COMM_SELF, system_.rows(), y_)) {
  std::uint64_t position = 0;
  for (double& value : x_) {
    value = 2 * noise_at(position++) - 1;
    if (whole) value = std::round(2 * value);
  }
}

Entrant Trial::by_aij() {
  return {"aij", [this] { check(MatMult(aij_, x_vec_, y_vec_)); }};
}

Entrant Trial::by(Kernel& kernel) {
  return {kernel.plan().kernel, [this, &kernel] { kernel.multiply(x_, y_); }};
}

double Trial::take_error() {
  const CsrView& matrix = csr();
  long double worst = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    long double exact = 0;
    long double size = 0;
    for (Index entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      const long double term =
          static_cast<long double>(matrix.values[entry]) * x_[matrix.column_indices[entry]];
      exact += term;
      size += std::abs(term);
    }
    const long double miss = std::abs(std::exchange(y_[row], NAN) - exact);
    if (std::isnan(miss)) worst = std::numeric_limits<long double>::infinity();
    if (miss > worst * size) worst = miss / size;
  }
  return static_cast<double>(worst);
}

}  // namespace diasolve

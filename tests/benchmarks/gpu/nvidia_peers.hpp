#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spmv/csr.hpp"

namespace diasolve {

/// Work on a card that is timed, and the vector that it leaves there.
struct Contender {
  std::string name;
  std::function<void()> run;  // returns once the card has finished
  std::function<std::vector<double>()> result;
};

bool has_nvidia_card();

/// y = A x in each of cuSPARSE's formats and algorithms.
std::vector<Contender> cusparse_multiplies(const CsrView& matrix, std::span<const double> x);

/// Iterations of CG with Jacobi, from x = 0, around each of those multiplies.
std::vector<Contender> cublas_iterations(const CsrView& matrix, std::span<const double> b,
                                         std::span<const double> inverse_diagonal, int iterations);

}  // namespace diasolve

#pragma once

#include <cstdint>
#include <string_view>

namespace diasolve {

enum class Ending {
  converged,
  iteration_limit,
  stopped,       // on request
  out_of_reach,  // rounding in double keeps the residual above the tolerance
  out_of_range,  // x is too large or too small for a double
  no_solution,
  // From here on the method is at fault, and another might succeed.
  nonsymmetric,
  indefinite_matrix,
  indefinite_preconditioner,
  preconditioner_failed,
  breakdown,
  stagnated,
  diverged,
  not_finite,
  too_slow,  // the solver that is waiting would end sooner
};

inline bool is_breakdown(Ending ending) { return ending >= Ending::nonsymmetric; }

/// The summary's `reason`.
inline std::string_view name_of(Ending ending) {
  constexpr std::string_view names[] = {"converged",
                                        "iteration_limit",
                                        "stopped",
                                        "tolerance_out_of_reach",
                                        "out_of_range",
                                        "no_solution",
                                        "nonsymmetric",
                                        "indefinite_matrix",
                                        "indefinite_preconditioner",
                                        "preconditioner_failed",
                                        "breakdown",
                                        "stagnated",
                                        "diverged",
                                        "diverged",
                                        "stagnated"};
  return names[static_cast<int>(ending)];
}

struct Outcome {
  Ending ending = Ending::converged;
  std::int64_t iterations = 0;
  double residual = 0;  // |b - A x| / |b|, recomputed in double
  double excess = 0;    // how many times larger the tolerance would have to be

  bool converged() const { return ending == Ending::converged; }
};

}  // namespace diasolve

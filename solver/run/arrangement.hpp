#pragma once

#include "solver/run/solve.hpp"
#include "solver/system/reordering.hpp"

// What comes before a linear solver is made, for one run or to be kept. All collective.
namespace diasolve {

void check_guesses(std::size_t guesses, std::size_t right_hand_sides);

/// The system in the order, and on the ranks, that it is solved in.
struct Arrangement {
  Reordering order;
  bool reordered = false;
  Hints hints;
  std::uint64_t fingerprint = 0;  // of a system that has its b
  double seconds_of_our_own = 0;  // that a reordering took which nobody asked for
};

Arrangement arrange(LinearSystem& system, const SolveSettings& settings, RunObserver& observer);

/// Unknowns that no equation holds, as in a grid's inactive cells, get the equation x = 0 in their
/// empty rows if b is 0 there. That changes no answer, and spares the solvers a zero diagonal.
/// Gives 1 in those rows and 0 in the others, if it has pinned any.
std::optional<std::vector<double>> pin_idle_unknowns(System& matrix, const VectorBlock& b);

/// Also refuses a matrix that lacks the null space that was asked for.
void tell_of_null_space(const Traits& traits, const Subspace& subspace, NullSpace asked,
                        RunObserver& observer);

}  // namespace diasolve

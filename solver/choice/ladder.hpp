#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/system/graph.hpp"
#include "spmv/grid.hpp"

namespace diasolve {

enum class Preconditioning {
  named,  // by the user
  jacobi,
  structured_multigrid,
  algebraic_multigrid,
  incomplete,          // on each rank's own block
  shifted_incomplete,  // the same, with the diagonal raised until it succeeds
  cholesky,
  lu,
};

/// One solver to try.
struct Rung {
  std::string name;    // as checkpoints store it
  std::string method;  // a KSP type
  Preconditioning preconditioning;
  std::int64_t budget = 0;  // iterations that cost as much as the next rung; 0 to go on to the end
  std::string reason;
  std::int64_t trial = 0;  // iterations before its pace is first judged
};

/// All that the choice of a solver rests on. The clock has no part, so one input gives one answer.
struct Situation {
  Traits traits;
  std::optional<Lattice> grid;
  GraphSize graph;
  int block_size = 1;
  int ranks = 1;
  double solves = 1;  // that will share one set-up
  bool simulated = false;
  bool on_gpu = false;                        // every rank is
  std::optional<std::string> method;          // named by the user
  std::optional<std::string> preconditioner;  // likewise

  bool is_left_to_us() const { return !method && !preconditioner && !simulated; }
};

/// The solvers to try, in turn. Each takes over when the one before has failed or is too slow.
std::vector<Rung> choose_ladder(const Situation& situation);

/// Whether the iterations to come, at the pace of those so far, would repay packing the matrix.
bool packing_pays(const Situation& situation, const Rung& rung, std::int64_t iterations,
                  double residual, double rtol);

bool needs_symmetry(const std::string& method);

}  // namespace diasolve

#include "solver/choice/ladder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "solver/petsc/diamg.hpp"
#include "solver/petsc/ksp_adapter.hpp"

namespace diasolve {
namespace {

using enum Preconditioning;

/// What a solver should cost, in nanoseconds of a typical core. Only the ratios matter.
struct Cost {
  double set_up = 0;
  double iteration = 0;
  double iterations = 0;

  double total() const { return set_up + iteration * iterations; }
};

class Costs {
 public:
  explicit Costs(const Situation& situation)
      : rows_(static_cast<double>(situation.traits.rows)),
        entries_(static_cast<double>(situation.traits.nonzeros)),
        cut_(situation.graph.width),
        solves_(situation.solves),
        // BiCGStab multiplies and preconditions twice an iteration, and takes half as many.
        passes_(situation.traits.suits_cg() ? 1 : 2),
        on_gpu_(situation.on_gpu) {}

  Cost jacobi() const {
    return of(8 * entries_, on_device((0.5 * entries_ + 2 * rows_ + 2000) * std::sqrt(passes_), 5),
              0);
  }
  Cost incomplete() const { return of(on_host(40 * entries_), 3 * entries_ + 8 * rows_, 0); }
  Cost structured() const {
    return of(fixed_set_up + 15 * entries_, on_device(1e4 + 3 * entries_ + 15 * rows_, 100),
              guessed(9));
  }
  Cost algebraic() const {
    return of(on_host(2 * fixed_set_up + 200 * entries_), 3e4 + 16 * entries_, guessed(18));
  }
  Cost direct() const {
    return of(on_host(fixed_set_up + passes_ * (60 * entries_ + 600 * rows_ + factor_flops() / 15)),
              4 * std::sqrt(factor_flops() * rows_) / 10 + 8 * rows_ * std::log2(rows_ + 1) +
                  6 * entries_,
              passes_);
  }

  double first_use() const { return fixed_set_up / solves_; }

  /// Beyond this a factorisation takes minutes and gigabytes.
  bool direct_is_feasible() const { return passes_ * factor_flops() < 3e12 && rows_ < 2e7; }

 private:
  /// Of the smallest matrix, by any solver but Jacobi.
  static constexpr double fixed_set_up = 1e6;

  /// By nested dissection, or within a band where that is less.
  double factor_flops() const {
    return std::min(rows_ * cut_ * cut_, 12 * cut_ * std::max(cut_ * cut_, rows_));
  }
  /// Many solves are mostly time steps, which start from good guesses.
  double guessed(double iterations) const { return solves_ < 20 ? iterations : iterations / 2; }
  /// A GPU is assumed to stream as fast as 50 cores, and to take 5 microseconds a launch.
  double on_device(double pass, int launches) const {
    return on_gpu_ ? pass / 50 + 5000.0 * launches : pass;
  }
  /// Whoever asks for a GPU gets a solver that stays there, unless that is much the slower.
  double on_host(double set_up) const { return on_gpu_ ? set_up + 1e8 : set_up; }
  Cost of(double set_up, double pass, double passes) const {
    return {set_up / solves_, passes_ * pass, passes / passes_};
  }

  double rows_, entries_, cut_, solves_, passes_;
  bool on_gpu_;
};

bool has_algebraic_multigrid_use(const Situation& situation) {
  const Traits& traits = situation.traits;
  return traits.diagonal_sign != 0 &&
         traits.opposing_share > (situation.block_size > 1 ? 0.3 : 0.55);
}

bool has_structured_multigrid_use(const Situation& situation) {
  const Traits& traits = situation.traits;
  // Several unknowns a node can pass for one more axis, which serves only if they diffuse.
  return situation.grid && traits.diagonal_sign != 0 &&
         traits.opposing_share > (situation.block_size > 1 ? 0.9 : 0.45);
}

/// For a matrix of the Laplacian's kind. 0 for any other, of which only a trial can tell.
double foreseen_jacobi_iterations(const Situation& situation) {
  const Traits& traits = situation.traits;
  if (traits.opposing_share < 0.7 || traits.mean_dominance < 0.9) return 0;
  // A step crosses one level of the graph, and Gershgorin's discs bound the condition number.
  const double crossings = situation.graph.depth;
  if (traits.mean_dominance >= 1) return crossings;
  return std::min(crossings,
                  9 * std::sqrt((1 + traits.mean_dominance) / (1 - traits.mean_dominance)));
}

/// A residual often rises before it falls, so the first iterations tell little.
std::int64_t trial_length(double budget, double least = 0) {
  return std::llround(
      std::max({budget / 10, std::clamp(budget / 4, 4.0, 12.0), std::min(least, budget)}));
}

/// For a symmetric matrix on which CG has failed, as it does on waves' equations.
std::vector<Rung> once_indefinite(const Situation& situation, const Costs& costs) {
  const std::string why = "the matrix has proved not to be definite";
  const double last_cost = costs.direct_is_feasible() ? 2 * costs.direct().total() : INFINITY;
  std::vector<Rung> rungs;
  const auto add = [&](const char* name, const char* method, Preconditioning preconditioning,
                       const Cost& cost, double most_iterations) {
    const double budget = std::min((last_cost - cost.set_up) / cost.iteration / 2, most_iterations);
    if (budget < 40) return;
    rungs.push_back({name, method, preconditioning, std::llround(budget), why,
                     trial_length(budget, most_iterations / 50)});
  };
  if (has_structured_multigrid_use(situation))
    add("indefinite structured", diabcgs_name, structured_multigrid, costs.structured(), 200);
  if (situation.traits.positive_diagonal && costs.direct().total() > 1e8)
    add("indefinite", KSPMINRES, jacobi, costs.jacobi(), 1e4);
  if (costs.direct_is_feasible())
    rungs.push_back({"pivoted", diabcgs_name, lu, 20, why, trial_length(20)});
  return rungs;
}

/// The quick solvers, each with the cost of the next as its budget.
std::vector<Rung> fastest_first(const Situation& situation) {
  const Traits& traits = situation.traits;
  const Costs costs(situation);
  const bool cg = traits.suits_cg();
  const char* const method = cg ? diacg_name : diabcgs_name;
  const std::string kind = !cg                 ? "the matrix is not symmetric definite"
                           : !traits.symmetric ? "the matrix is symmetric but for its fixed rows"
                           : traits.diagonal_sign < 0
                               ? "the matrix is symmetric with a negative diagonal"
                               : "the matrix is symmetric with a positive diagonal";
  // From the surest to the cheapest. A solver is worth a try only if it may beat the one after it.
  std::vector<Rung> rungs = cg ? once_indefinite(situation, costs) : std::vector<Rung>();
  double next_cost = INFINITY;
  const auto put_first = [&](const char* name, Preconditioning preconditioning, const Cost& cost,
                             const std::string& why, double most_iterations,
                             double least_trial = 0) {
    if (cost.total() >= next_cost) return false;
    const double budget =
        std::clamp(std::isinf(next_cost) ? most_iterations : next_cost / cost.iteration, 8.0, 1e5);
    rungs.insert(rungs.begin(), {name, method, preconditioning, std::llround(budget),
                                 kind + ", and " + why, trial_length(budget, least_trial)});
    if (cost.iterations > 0) next_cost = cost.total();
    return true;
  };
  if (costs.direct_is_feasible())
    put_first("direct", cg ? cholesky : lu, costs.direct(), "a factorisation of it is cheap", 20);
  if (traits.zero_on_diagonal) return rungs;
  const bool algebraic =
      has_algebraic_multigrid_use(situation) &&
      put_first("algebraic", algebraic_multigrid, costs.algebraic(),
                situation.block_size > 1
                    ? fmt::format("it has {} unknowns a node", situation.block_size)
                    : "its couplings are those of an elliptic problem",
                400);
  const bool structured =
      has_structured_multigrid_use(situation) &&
      put_first("structured", structured_multigrid, costs.structured(),
                fmt::format("it lies on a grid of {}", grid_name(situation.grid->sides)), 100);
  const double foreseen = foreseen_jacobi_iterations(situation);
  // It takes about a sixth as many iterations, of two passes each.
  const Cost factor = costs.incomplete();
  if (!cg && !structured && traits.dominance > 0.9 && traits.mean_dominance < 3 &&
      factor.set_up < next_cost / (algebraic ? 5 : 10) &&
      foreseen / 6 * factor.iteration < next_cost) {
    put_first("incomplete", incomplete, factor,
              "an incomplete factorisation may end sooner than a dearer set-up", 5000, 20);
    if (traits.mean_dominance > 0.9) return rungs;
  }
  const Cost plain = costs.jacobi();
  if (plain.set_up + foreseen * plain.iteration < next_cost &&
      (cg || traits.mean_dominance < 1.5)) {
    // On a small elliptic problem, CG's residual falls only when the solve is half done.
    put_first("jacobi", jacobi, plain, "Jacobi may end sooner than a set-up would", 1e5,
              cg && foreseen > 0 ? costs.first_use() / 2 / plain.iteration : 0);
  }
  return rungs;
}

}  // namespace

bool needs_symmetry(const std::string& method) {
  constexpr std::array names{diacg_name, KSPCG,       KSPGROPPCG, KSPPIPECG, KSPPIPECGRR,
                             KSPPIPELCG, KSPPIPEPRCG, KSPPIPECG2, KSPFCG,    KSPPIPEFCG,
                             KSPCR,      KSPPIPECR,   KSPMINRES,  KSPSYMMLQ};
  return std::ranges::count(names, method) > 0;
}

bool packing_pays(const Situation& situation, const Rung& rung, std::int64_t iterations,
                  double residual, double rtol) {
  // Beside any other preconditioner, the multiply is a small part of an iteration.
  if (rung.preconditioning != jacobi && rung.preconditioning != structured_multigrid) return false;
  // The multiplies after which packing has paid for itself.
  const double price = situation.grid ? 12 : 80;
  const double done = static_cast<double>(iterations) * (situation.traits.suits_cg() ? 1 : 2);
  const bool on_trial = rung.preconditioning == jacobi && iterations <= rung.trial;
  if (done < (on_trial ? price : price / 4)) return false;
  const double to_come = residual < 1 ? done * std::log(rtol / residual) / std::log(residual) : 1e9;
  return to_come + (situation.solves - 1) * (done + to_come) > price;
}

std::vector<Rung> choose_ladder(const Situation& situation) {
  const Traits& traits = situation.traits;
  const auto or_named = [&](Preconditioning usual) {
    return situation.preconditioner ? named : usual;
  };
  if (const auto& method = situation.method) {
    return {{"named", *method,
             or_named(traits.suits_cg() || needs_symmetry(*method) ? jacobi : incomplete), 0,
             "as asked"}};
  }
  constexpr std::int64_t gmres_budget = 1200;
  std::vector<Rung> ladder =
      situation.is_left_to_us() ? fastest_first(situation) : std::vector<Rung>();
  const std::string why = situation.preconditioner ? "the preconditioner is as asked"
                          : situation.simulated    ? "this keeps the work on the device"
                                                   : "Jacobi always applies";
  if (traits.suits_cg()) {
    ladder.push_back({situation.preconditioner ? "CG" : "", diacg_name, or_named(jacobi), 0,
                      "the matrix is symmetric, and " + why});
  } else if (situation.preconditioner == diamg_name) {
    ladder.push_back({"BiCGStab", diabcgs_name, named, 200,
                      "the matrix is not symmetric definite, and " + why, trial_length(200)});
  }
  const std::string general = situation.is_left_to_us()
                                  ? "GMRES takes any matrix, and no quicker solver suits this one"
                                  : "GMRES takes any matrix, and " + why;
  if (situation.preconditioner) {
    ladder.push_back({"GMRES", KSPGMRES, named, 0, general});
    return ladder;
  }
  ladder.push_back(
      {"GMRES", KSPGMRES, incomplete, gmres_budget, general, trial_length(gmres_budget)});
  const bool direct = traits.rows <= 200000 || Costs(situation).direct_is_feasible();
  ladder.push_back({"GMRES with a shifted factorisation", KSPGMRES, shifted_incomplete,
                    direct ? gmres_budget : 0, "a shift mends an incomplete factorisation",
                    trial_length(gmres_budget)});
  if (direct) ladder.push_back({"LU", KSPGMRES, lu, 0, "LU with pivoting is the last resort"});
  return ladder;
}

}  // namespace diasolve

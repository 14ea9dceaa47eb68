#include "solver/choice/linear_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "devices/host/host_device.hpp"
#include "solver/choice/posing.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

/// CG can pass over long plateaus, and a whole factorisation has none.
std::int64_t patience_of(const Rung& rung, std::int64_t most_iterations) {
  if (rung.method == diacg_name) return 0;
  if (rung.preconditioning == Preconditioning::lu) return 30;
  return std::max<std::int64_t>(500, most_iterations / 50);
}

GraphSize size_of_graph(const System& system, const std::optional<Lattice>& grid) {
  if (!grid) return graph_size(system);
  const auto longest = static_cast<double>(std::ranges::max(grid->sides));
  return {static_cast<double>(grid->size()) / longest, 2.5 * longest};
}

}  // namespace

LinearSolver::LinearSolver(std::shared_ptr<System> system, const DeviceChoice& device,
                           SolverSettings settings, Hints hints)
    : system_(std::move(system)),
      matrix_(std::make_shared<DeviceMatrix>(system_, device)),
      settings_(std::move(settings)),
      hints_(std::move(hints)),
      situation_{.block_size = hints_.block_size,
                 .ranks = size_of(system_->comm()),
                 .solves = hints_.solves,
                 .simulated = operators().fast().single_precision(),
                 .on_gpu = !on_any_rank(system_->comm(), !operators().space().off_host()),
                 .method = settings_.method,
                 .preconditioner = settings_.preconditioner} {
  follow_new_values();
  const KernelRequest& request = device.request;
  const bool free_to_choose =
      device.device == &host_device() && request.kernel == "auto" && !request.tune;
  // Every rank must put it off, or none: ending that is collective.
  operators().fast().put_off_packing(situation_.is_left_to_us() && situation_.solves < 4 &&
                                     !on_any_rank(system_->comm(), !free_to_choose));
}

void LinearSolver::follow_new_values() {
  const std::string reached = rung_ > 0 ? ladder_[rung_].name : "first";
  rung_solver_.reset();
  weights_ = RowWeights(*system_);
  for (std::vector<double>& mode : hints_.rigid_body_modes) multiply_rows(mode, balance_.columns);
  balance_ = balance(*system_);
  weights_.follow(balance_);
  for (std::vector<double>& mode : hints_.rigid_body_modes) divide_rows(mode, balance_.columns);
  situation_.traits = system_->traits();
  subspace_.emplace(*system_, hints_.finds_null_space);
  if (needs_grid()) situation_.grid = grid_of(*system_, settings_.grid);
  if (!settings_.method && !settings_.preconditioner && situation_.graph.width == 0) {
    situation_.graph = size_of_graph(*system_, situation_.grid);
  }
  ladder_ = choose_ladder(situation_);
  rung_ = 0;
  move_to(reached);
}

bool LinearSolver::needs_grid() const {
  return situation_.is_left_to_us() || settings_.grid || settings_.preconditioner == diamg_name;
}

std::optional<Lattice> LinearSolver::grid() const {
  return needs_grid() ? situation_.grid : grid_of(*system_, {});
}

RungSolver& LinearSolver::rung_solver() {
  if (!rung_solver_) {
    rung_solver_.emplace(ladder_[rung_], Groundwork{matrix_, situation_, *subspace_,
                                                    hints_.rigid_body_modes, settings_.petsc});
  }
  return *rung_solver_;
}

std::string LinearSolver::choice() const {
  return ladder_[rung_].reason +
         (rung_ > 0 ? "; it took over from a solver that was slow or failed" : "");
}

void LinearSolver::move_to(const std::string& name) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(ladder_, name, &Rung::name) - ladder_.begin());
  if (index == ladder_.size() || index == rung_) return;
  rung_ = index;
  rung_solver_.reset();
}

void LinearSolver::exchange(StateArchive& archive) {
  std::string name = ladder_[rung_].name;
  bool fell_back = operators().fell_back();
  archive.text("replacement_solver", name);
  archive.number("fell_back", fell_back);
  if (fell_back) operators().fall_back();
  const bool unpacked = operators().planned().packing_is_put_off();
  bool was_unpacked = unpacked && !archive.loading();
  if (archive.holds("unpacked")) archive.number("unpacked", was_unpacked);
  if (unpacked && !was_unpacked) pack();
  move_to(name);
}

void LinearSolver::pack() {
  operators().fast().put_off_packing(false);
  operators().fast().plan();
}

void LinearSolver::multiply(const Vector& x, Vector& y) {
  std::optional<Vector> balanced;
  if (balance_.scales_columns) {
    divide_rows(balanced.emplace(operators().space().copy_of(x)).on_host(), balance_.columns);
  }
  operators().in_double().multiply(balanced ? *balanced : x, y);
  divide_rows(y.on_host(), balance_.rows);
}

void LinearSolver::precondition(const Vector& r, Vector& z, bool transposed) {
  Vector balanced = operators().space().copy_of(r);
  multiply_rows(balanced.on_host(), transposed ? balance_.columns : balance_.rows);
  const bool symmetric = situation_.traits.free_rows_symmetric;
  if (symmetric || transposed) subspace_->remove_means(balanced);
  rung_solver().precondition(balanced, z, transposed);
  if (symmetric || !transposed) subspace_->remove_means(z);
  multiply_rows(z.on_host(), transposed ? balance_.rows : balance_.columns);
}

Outcome LinearSolver::check(const Vector& b, Vector& x) {
  const ResidualSize truth = Posing(*this, b, x, 0).measure();
  return {truth.passes() ? Ending::converged : Ending::iteration_limit, 0, truth.relative,
          truth.firm_excess};
}

Outcome LinearSolver::solve(const Vector& b, Vector& x, SolveObserver& observer, Extras extras) {
  observer_ = &observer;
  iterations_ = extras.iterations;
  handed_over_ = false;
  weights_.by_part = std::move(extras.part_weights);
  if (weights_.by_part && weights_.users_units)
    multiply_rows(*weights_.by_part, *weights_.users_units);
  std::optional<Posing> posing(std::in_place, *this, b, x, extras.least_atol);
  if (!posing->has_solution()) {
    const double residual = posing->measure().relative;
    observer.iterated({.residual = residual});
    return {.ending = Ending::no_solution, .residual = residual};
  }
  if (posing->unreachable.from_rounding &&
      posing->unreachable.norm > posing->criterion->tolerance()) {
    observer.notice(
        "b fits the singular matrix only up to its rounding, so its mean was taken out");
  }
  ConvertingArchive converted = in_callers_units();
  StateArchive* saved = extras.saved ? &converted.around(*extras.saved) : nullptr;
  if (saved) {
    exchange(*saved);
    saved->number("iteration", iterations_);
    diasolve::exchange(*saved, "x", x);
  }
  Equations equations = posing->equations();
  Outcome outcome = climb(equations, saved);
  // As a value for -ksp_rtol.
  outcome.excess *= equations.criterion.relative(equations.criterion.tolerance());
  const bool scaled = posing->factor != 1 || balance_.scales_columns;
  posing.reset();
  // Undoing a scale may have taken x out of range.
  if (scaled && outcome.converged() &&
      !(check(b, x).residual <= std::max(2 * outcome.residual, tolerances().rtol))) {
    operators().space().combine(x);
    return {Ending::out_of_range, outcome.iterations, 1};
  }
  return outcome;
}

Outcome LinearSolver::climb(Equations& equations, StateArchive* saved) {
  Space& space = equations.space;
  for (;; saved = nullptr) {
    const Rung& rung = ladder_[rung_];
    const std::int64_t most = tolerances().max_iterations;
    const bool cg = needs_symmetry(rung.method);
    PosedSolve posed{equations,
                     {.iterations = std::max<std::int64_t>(most - iterations_, 0),
                      .budget = rung.budget,
                      .trial = rung.trial,
                      .patience = patience_of(rung, most)},
                     *this,
                     !saved && space.largest(equations.x) == 0,
                     saved};
    rung_solver().solve(posed);
    Outcome outcome = posed.outcome;
    outcome.iterations = iterations_;
    if (!is_breakdown(outcome.ending)) return outcome;
    // CG lowers the error even while the residual rises. Otherwise no answer beats a worse one.
    if (!(outcome.residual <= 1) && !(cg && outcome.ending == Ending::too_slow)) {
      space.combine(equations.x);
      outcome.residual = 1;
    }
    const std::size_t next = next_rung(outcome.ending);
    if (next == ladder_.size()) return outcome;
    const auto name = [&] {
      const bool shifted = ladder_[rung_].preconditioning == Preconditioning::shifted_incomplete;
      return rung_solver().method_name() + (shifted ? " with shifted " : " with ") +
             rung_solver().preconditioner_name();
    };
    const std::string earlier = name();
    move_to(ladder_[next].name);
    if (outcome.ending != Ending::too_slow) {
      notice(fmt::format("{} failed at iteration {} ({}); trying {}", earlier, iterations_,
                         name_of(outcome.ending), name()));
    }
    handed_over_ = true;
  }
}

std::size_t LinearSolver::next_rung(Ending ending) const {
  const Rung& failed = ladder_[rung_];
  const bool indefinite =
      ending == Ending::indefinite_matrix || failed.preconditioning == Preconditioning::cholesky;
  std::size_t next = rung_ + 1;
  while (indefinite && next < ladder_.size() && ladder_[next].method == diacg_name) ++next;
  return next;
}

ConvertingArchive LinearSolver::in_callers_units() const {
  const auto convert = [this](auto how) {
    return [this, how](const std::string& name, std::span<double> rows) {
      if (name == "x") how(rows, balance_.columns);
    };
  };
  return {convert(multiply_rows), convert(divide_rows)};
}

void LinearSolver::iterated(const Iteration& iteration) {
  Iteration told = iteration;
  if (told.number > 0) {
    ++iterations_;
    if (std::exchange(handed_over_, false)) told.event = Event::restart;
  }
  observer_->iterated(told);
  if (operators().planned().packing_is_put_off() && told.number > 0 &&
      packing_pays(situation_, ladder_[rung_], iterations_, told.residual, tolerances().rtol)) {
    pack();
  }
}

bool LinearSolver::pause(const OfferState& offer, bool last) {
  ConvertingArchive converted = in_callers_units();
  return observer_->pause(
      [&](StateArchive& archive) {
        exchange(archive);
        archive.number("iteration", iterations_);
        offer(balance_.scales_columns ? converted.around(archive) : archive);
      },
      last);
}

}  // namespace diasolve

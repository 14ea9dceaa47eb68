#include "solver/run/arrangement.hpp"

#include <fmt/core.h>

#include <cmath>

#include "solver/run/ordering.hpp"
#include "support/checksum.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

void check_nodes(const LinearSystem& system) {
  if (system.coordinates.empty()) return;
  const GlobalIndex nodes = std::ssize(system.coordinates) / system.dimensions;
  const GlobalIndex rows = system.matrix.rows().total;
  if (system.dimensions < 2 || system.dimensions > 3 || rows % nodes != 0 ||
      rows / nodes < system.dimensions) {
    throw InputError(fmt::format(
        "-coordinates is {} x {}, but needs a row of 2 or 3 for each node, with the {} unknowns "
        "shared evenly among the nodes and at least one to each direction",
        nodes, system.dimensions, rows));
  }
}

void renumber(LinearSystem& system, Hints& hints, const Reordering& order) {
  const GlobalIndex first = system.matrix.rows().first;
  for (VectorBlock* vectors : {&system.b, &system.guesses, &hints.rigid_body_modes}) {
    *vectors = order.apply(std::move(*vectors), first);
  }
  order.renumber(system.matrix);
}

std::uint64_t fingerprint_of(const LinearSystem& system, NullSpace null_space) {
  if (system.b.empty()) return 0;
  std::uint64_t sum = diasolve::fingerprint_of(system.comm, system.matrix) +
                      (null_space == NullSpace::constant ? 1 : 0);
  for (std::size_t i = 0; i < system.b.size(); ++i) {
    sum +=
        checksum_term(i, diasolve::fingerprint_of(system.comm, system.matrix.rows(), system.b[i]));
  }
  return sum;
}

}  // namespace

void check_guesses(std::size_t guesses, std::size_t right_hand_sides) {
  if (guesses <= 1 || guesses == right_hand_sides) return;
  throw InputError(
      fmt::format("-guess holds {} vectors, for {} right-hand sides; give one, or one each",
                  guesses, right_hand_sides));
}

Arrangement arrange(LinearSystem& system, const SolveSettings& settings, RunObserver& observer) {
  check_nodes(system);
  system.matrix.use_threads(settings.device.request.threads);
  const MPI_Comm comm = system.comm;
  Arrangement found{.hints = {.finds_null_space = settings.null_space != NullSpace::none,
                              .solves = static_cast<double>(system.b.size())}};
  Hints& hints = found.hints;
  if (!system.coordinates.empty()) {
    hints.rigid_body_modes =
        rigid_body_modes(system.matrix.rows(), system.coordinates, system.dimensions);
  }
  if (settings.ordering == Ordering::rcm) {
    found.order = rcm_order(comm, std::array{system.matrix.view()}, settings, observer);
    found.reordered = true;
    renumber(system, hints, found.order);
    // Two systems may be alike once reordered, and yet differ in the order that files hold.
    found.fingerprint = fingerprint_of(system, settings.null_space) + found.order.fingerprint();
    return found;
  }
  found.fingerprint = fingerprint_of(system, settings.null_space);
  const Stopwatch watch;
  const bool left_to_us = !settings.solver.method && !settings.solver.preconditioner &&
                          !settings.solver.grid &&
                          !on_any_rank(comm, settings.device.device->info().simulated);
  if (!system.coordinates.empty()) {
    hints.block_size = static_cast<int>(system.matrix.rows().total * system.dimensions /
                                        std::ssize(system.coordinates));
  } else if (left_to_us) {
    hints.block_size = block_size_of(comm, system.matrix.view());
  }
  if (hints.block_size > 1) {
    found.order = in_whole_blocks(comm, system.matrix.view(), hints.block_size, settings.partition);
  } else if (left_to_us && settings.ordering == Ordering::automatic) {
    found.order = order_that_pays(comm, system.matrix.view(), settings);
    found.reordered = found.order.active();
  }
  renumber(system, hints, found.order);
  found.seconds_of_our_own = watch.seconds();
  return found;
}

std::optional<std::vector<double>> pin_idle_unknowns(System& matrix, const VectorBlock& b) {
  const Traits& traits = matrix.traits();
  if (traits.empty_rows == 0 || traits.empty_rows == traits.rows) return {};
  std::vector<double> idle = matrix.view().largest_entries();
  for (double& mark : idle) mark = mark == 0 ? 1 : 0;
  idle = matrix.with_ghosts(idle);
  bool needed = false;
  double trace = 0;
  for (Index row = 0; row < matrix.rows().size(); ++row) {
    for (const std::vector<double>& rows : b) needed |= idle[row] != 0 && rows[row] != 0;
    matrix.view().for_each_local(row, [&](Index column, double value) {
      needed |= idle[column] != 0 && value != 0;
      trace += column == row ? value : 0;
    });
  }
  if (on_any_rank(matrix.comm(), needed)) return {};
  const double pin = std::copysign(traits.largest_scale, reduce(matrix.comm(), MPI_SUM, trace));
  matrix.change_values([&](Index row, Index column, double value) {
    return column == row && idle[row] != 0 ? pin : value;
  });
  idle.resize(matrix.rows().size());
  return idle;
}

void tell_of_null_space(const Traits& traits, const Subspace& subspace, NullSpace asked,
                        RunObserver& observer) {
  if (asked == NullSpace::constant && !traits.rows_sum_to_zero) {
    throw InputError(
        "-nullspace constant: some row of the matrix does not sum to zero, so a constant "
        "is not in its null space; leave the option out");
  }
  if (asked != NullSpace::automatic || subspace.floating_parts() == 0) return;
  observer.notice(
      fmt::format("the matrix is singular, since the rows of {} connected part{} sum to zero; x is "
                  "given a mean of zero there",
                  subspace.floating_parts(), subspace.floating_parts() == 1 ? "" : "s"));
}

}  // namespace diasolve

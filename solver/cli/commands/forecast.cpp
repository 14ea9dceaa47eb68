#include "solver/cli/commands/forecast.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "solver/options/options.hpp"
#include "solver/system/reordering.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

constexpr int forecast_turns = 8;

/// The share of the places on the matrix's diagonals that hold an entry.
double fill_of_diagonals(const CsrView& matrix, const Structure& structure) {
  double places = 0;
  for (const Diagonal& diagonal : structure.diagonals) {
    places += rows_of_diagonal(matrix, diagonal.offset).size();
  }
  return matrix.nonzeros() / places;
}

Index bandwidth_of(const Structure& structure) {
  return std::max(structure.lower_bandwidth, structure.upper_bandwidth);
}

/// Empty if reordering is worth a try.
std::string reason_not_to_reorder(Session& session, const CsrView& matrix,
                                  const Structure& structure) {
  if (matrix.rows != matrix.columns) return "the matrix is not square";
  if (bandwidth_of(structure) == 0) return "the matrix is diagonal";
  if (fill_of_diagonals(matrix, structure) >= 0.8) {
    return fmt::format("the entries already fill {}, which it could only break up",
                       counted(std::ssize(structure.diagonals), "diagonal"));
  }
  const std::int64_t size = std::int64_t{matrix.rows} + matrix.nonzeros();
  if (size <= session.settings.integer(options::reorder_limit)) return {};
  return fmt::format("not tried, since {} rows plus nonzeros are beyond -reorder_limit", size);
}

RowBlock reordered(const RowsView& matrix) {
  return Reordering(PETSC_COMM_SELF, rcm_positions(PETSC_COMM_SELF, std::array{matrix}), matrix,
                    Partition::rows)
      .apply(matrix.as_block());
}

Suggestion try_reordering(Trial& trial, const Structure& structure, Kernel& kernel,
                          const DeviceChoice& host) {
  Trial other(reordered(trial.system().view()));
  const auto other_kernel = host.device->prepare(other.csr(), host.request);
  std::array entrants{trial.by(kernel), other.by(*other_kernel)};
  race(entrants, forecast_turns);

  const Index old_width = bandwidth_of(structure);
  const Index new_width = bandwidth_of(analyse(other.csr()));
  const std::int64_t old_bytes = kernel.plan().bytes;
  const std::int64_t new_bytes = other_kernel->plan().bytes;
  const double speed = entrants[0].seconds / entrants[1].seconds;
  // A narrow band keeps halos small, but is not worth a slower multiply.
  const bool helps = speed >= 1.15 || (new_width <= old_width / 4 && speed >= 0.95);
  return {helps ? "rcm" : "none",
          fmt::format("-reorder rcm takes the bandwidth from {} to {} and the size from {} to {}, "
                      "and the multiply is then {:.2f} times as fast",
                      old_width, new_width, readable_bytes(old_bytes), readable_bytes(new_bytes),
                      speed)};
}

}  // namespace

SpeedForecast forecast_speed(Session& session, Trial& trial, const Structure& structure,
                             const DeviceChoice& choice) {
  DeviceChoice host = on_host(choice);
  const auto kernel = host.device->prepare(trial.csr(), host.request);
  std::array entrants{trial.by_aij(), trial.by(*kernel)};
  race(entrants, forecast_turns);
  SpeedForecast forecast{
      .kernel = kernel->plan().kernel,
      .gain = entrants[0].seconds / entrants[1].seconds,
      .reordering = {"none", reason_not_to_reorder(session, trial.csr(), structure)}};
  if (!forecast.reordering.reason.empty()) return forecast;
  // A kernel that was asked for by name may not take the reordered matrix.
  host.request.kernel = "auto";
  forecast.reordering = try_reordering(trial, structure, *kernel, host);
  return forecast;
}

}  // namespace diasolve

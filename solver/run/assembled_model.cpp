#include "solver/run/assembled_model.hpp"

#include "solver/run/ordering.hpp"
#include "solver/run/portrait.hpp"
#include "support/checksum.hpp"

namespace diasolve {
namespace {

/// K, M and D.
using SquareMatrices = std::array<std::optional<HeldRows>, 3>;

Reordering reorder(Model& model, SquareMatrices& square, const EvolveSettings& settings,
                   RunObserver& observer) {
  if (settings.ordering != Ordering::rcm) return {};
  std::vector<RowsView> patterns;
  for (const std::optional<HeldRows>& matrix : square) {
    if (matrix) patterns.push_back(matrix->view());
  }
  Reordering order = rcm_order(model.comm, patterns, settings, observer);
  model.initial = order.apply(std::move(model.initial), square[0]->rows().first);
  for (std::optional<HeldRows>& matrix : square) {
    if (matrix) order.renumber(*matrix);
  }
  using enum Reordering::Sides;
  if (model.input_matrix) model.input_matrix = order.apply(std::move(*model.input_matrix), rows);
  if (model.output_matrix)
    model.output_matrix = order.apply(std::move(*model.output_matrix), columns);
  return order;
}

std::uint64_t fingerprint_of(const Model& model, const SquareMatrices& square,
                             const Recording& recording) {
  std::uint64_t sum = model.order;
  const auto add = [&](const auto& matrix) {
    sum = checksum_term(sum, matrix ? diasolve::fingerprint_of(model.comm, *matrix) : 0);
  };
  std::ranges::for_each(square, add);
  add(model.input_matrix);
  add(model.output_matrix);
  for (std::size_t i = 0; i < 2; ++i) {
    sum = checksum_term(
        sum, i < model.initial.size()
                 ? diasolve::fingerprint_of(model.comm, square[0]->rows(), model.initial[i])
                 : 0);
  }
  return sum + recording.velocity + 2UL * recording.acceleration + 4UL * recording.peak;
}

}  // namespace

AssembledModel assemble(Model model, const EvolveSettings& settings, RunObserver& observer) {
  const auto take = [&](RowBlock& matrix) {
    HeldRows held = hold(model.comm, std::exchange(matrix, {}));
    held.use_threads(settings.device.request.threads);
    return held;
  };
  SquareMatrices square{take(model.stiffness)};
  if (model.mass) square[1] = take(*model.mass);
  if (model.damping) square[2] = take(*model.damping);

  AssembledModel made{.order = reorder(model, square, settings, observer), .signal = model.signal};
  made.portrait = portrait_of(model.comm, square[0]->view());
  made.fingerprint = fingerprint_of(model, square, settings.recording) + made.order.fingerprint();
  const auto system_of = [&](std::optional<HeldRows>& matrix) {
    return matrix ? std::make_shared<const System>(model.comm, std::move(*matrix)) : nullptr;
  };
  TimeSystem& system = made.system = {.order = model.order,
                                      .stiffness = system_of(square[0]),
                                      .mass = system_of(square[1]),
                                      .damping = system_of(square[2]),
                                      .initial = std::move(model.initial[0])};
  if (model.order == 2) system.initial_velocity = std::move(model.initial[1]);
  if (model.input_matrix) system.forcing = Forcing(*model.input_matrix, model.signal);
  if (model.output_matrix)
    made.receivers = Receivers(model.comm, *model.output_matrix, system.stiffness->rows());
  return made;
}

}  // namespace diasolve

#include <algorithm>
#include <cmath>

#include "solver/run/portrait.hpp"
#include "solver/run/solve.hpp"
#include "solver/system/panel_operator.hpp"
#include "support/agreement.hpp"

namespace diasolve {

namespace {

/// Appends the products of a panel's worth of vectors.
void multiply_together(PanelOperator& matrix, std::span<const std::vector<double>> x, Space& space,
                       std::vector<Vector>& y) {
  const auto count = static_cast<Index>(x.size());
  Panel factors(static_cast<Index>(x.front().size()), 0);
  Panel products(matrix.rows(), 1);
  for (Index k = 0; k < count; ++k) factors.set_column(k, x[k]);
  matrix.multiply(factors, products, count);
  for (Index k = 0; k < count; ++k)
    products.copy_column(k, y.emplace_back(space.zeros()).on_host());
}

}  // namespace

RunResult multiply(MPI_Comm comm, RowBlock matrix, const Share& columns, const VectorBlock& x,
                   const DeviceChoice& device, RunObserver& observer) {
  Stopwatch watch;
  const auto system = std::make_shared<System>(comm, std::exchange(matrix, {}), columns);
  RunResult result{.matrix = portrait_of(comm, system->view()), .rows = system->rows()};
  DeviceMatrix placed(system, device);
  result.seconds.read = watch.lap();
  Operators& operators = placed.operators();
  operators.fast().plan();
  observer.prepared("`multiply`");
  result.seconds.plan = watch.lap();

  const Meter meter({&operators}, {});
  observer.begin(-1, meter);
  watch.lap();
  std::optional<PanelOperator> panels;
  for (Index next = 0; next < std::ssize(x); ++next) {
    const Index count = std::min(panel_width, static_cast<Index>(x.size()) - next);
    if (next == std::ssize(result.vectors) && count > 1 && PanelOperator::is_possible(operators) &&
        PanelOperator::pays(operators, count, PanelOperator::Use::multiply)) {
      if (!panels) panels.emplace(operators);
      multiply_together(*panels, std::span(x).subspan(next, count), operators.space(),
                        result.vectors);
    }
    agree(comm, [&] {
      if (next == std::ssize(result.vectors)) {
        operators.fast().multiply(read_only(x[next]),
                                  result.vectors.emplace_back(operators.space().zeros()));
      }
      Vector& y = result.vectors[next];
      if (std::ranges::all_of(y.on_host(), [](double value) { return std::isfinite(value); }))
        return;
      throw InputError("the product overflows; scale the matrix or the vector down");
    });
    observer.record({.iteration = {.number = next}, .right_hand_side = next + 1});
  }
  result.seconds.solve = watch.lap();
  result.device = meter.report();
  return result;
}

}  // namespace diasolve

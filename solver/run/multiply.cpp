#include <algorithm>
#include <cmath>

#include "solver/run/portrait.hpp"
#include "solver/run/solve.hpp"
#include "support/agreement.hpp"

namespace diasolve {

RunResult multiply(MPI_Comm comm, RowBlock matrix, const Share& columns, const VectorBlock& x,
                   const DeviceChoice& device, RunObserver& observer) {
  Stopwatch watch;
  RunResult result{.matrix = portrait_of(comm, matrix), .rows = matrix.rows};
  DeviceMatrix placed(std::make_shared<System>(comm, std::move(matrix), columns), device);
  result.seconds.read = watch.lap();
  Operators& operators = placed.operators();
  operators.fast().plan();
  observer.prepared("`multiply`");
  result.seconds.plan = watch.lap();

  const Meter meter({&operators}, {});
  observer.begin(-1, meter);
  watch.lap();
  for (const std::vector<double>& factor : x) {
    Vector& y = result.vectors.emplace_back(operators.space().zeros());
    agree(comm, [&] {
      operators.fast().multiply(read_only(factor), y);
      if (std::ranges::all_of(y.on_host(), [](double value) { return std::isfinite(value); }))
        return;
      throw InputError("the product overflows; scale the matrix or the vector down");
    });
    observer.record({{.number = std::ssize(result.vectors) - 1}});
  }
  result.seconds.solve = watch.lap();
  result.device = meter.report();
  return result;
}

}  // namespace diasolve

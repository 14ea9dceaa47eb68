// replay_benchmark SET | FILE | NAME:N ...
// Times each simulated device's multiply, replayed and simulated, beside PETSc's AIJ. Prints a line
// of JSON for each matrix and device.

#include <petscsys.h>

#include "devices/device_list.hpp"
#include "tests/benchmarks/peers.hpp"
#include "tests/benchmarks/sources.hpp"
#include "tests/devices/checks.hpp"

namespace diasolve {
namespace {

void measure(const std::string& source) {
  const Csr matrix = load(source);
  const std::vector<double> x = test_vector(matrix.columns);
  std::vector<double> y(matrix.rows);
  const Entrant aij = petsc_entrants({matrix.view(), false, x, y}).front();
  for (const Device* device : all_devices()) {
    if (!device->info().simulated) continue;
    const auto kernel = device->prepare(matrix.view(), {});
    std::vector<Entrant> entrants{{"replay", [&] { kernel->multiply(x, y); }}, aij};
    const double first = seconds_of(entrants[0].run);
    race(entrants, 5);
    fmt::print(R"({{"device": "{}", "first": {}, "replay": {}, "aij": {}}}{})", device->info().name,
               first, entrants[0].seconds, entrants[1].seconds, '\n');
  }
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  using namespace diasolve;
  if (PetscInitializeNoArguments() != 0) return EXIT_FAILURE;
  try {
    for (const std::string name : std::span(argv + 1, argv + argc)) {
      const std::vector<std::string> files = files_in_set(name);
      for (const std::string& source : files.empty() ? std::vector{name} : files) measure(source);
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return EXIT_FAILURE;
  }
  return PetscFinalize();
}

#include "devices/host/measure.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>

#include "devices/account/cluster.hpp"
#include "devices/host/host_device.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {
namespace {

/// The median of several turns, since a solve does not run at the best one's speed.
double gigabytes_per_second(const Settings& settings, int threads, Index rows) {
  constexpr Index rows_in_a_turn = 1 << 25;
  const auto unit = host_device().vector_unit({.threads = threads, .settings = settings});
  const Vector x = unit->zeros(rows);
  Vector y = unit->zeros(rows);
  std::array<double, 7> seconds{};
  for (double& turn : seconds) {
    const Stopwatch watch;
    for (Index done = 0; done < rows_in_a_turn; done += rows) unit->combine(y, 1 * y, 2 * x, {});
    turn = watch.seconds();
  }
  std::ranges::sort(seconds);
  return 1e-9 * 3 * sizeof(double) * rows_in_a_turn / seconds[seconds.size() / 2];
}

}  // namespace

void measure_host(Settings& settings) {
  const auto measure = [&](const std::string& name, double value) {
    const Option& option =
        *std::ranges::find(host_description().options(), "-dia_host_" + name, &Option::name);
    if (!settings.has(option)) settings.set(option, fmt::format("{:.4g}", value));
  };
  constexpr Index beyond_any_cache = 1 << 25;
  constexpr Index beyond_a_cores_own = 1 << 17;
  const int cores = omp_get_num_procs();
  const double memory = gigabytes_per_second(settings, 1, beyond_any_cache);
  const double cache = gigabytes_per_second(settings, 1, beyond_a_cores_own);
  measure("cores", cores);
  measure("core_bandwidth", memory);
  measure("memory_bandwidth",
          std::max(memory, gigabytes_per_second(settings, cores, beyond_any_cache)));
  measure("cache_bandwidth", cache);
  // The processor's own word for its cache is of the whole chip, which a virtual machine or a core
  // may not reach. So take the largest size that is nearer in time to the cache than to memory.
  Index rows = beyond_a_cores_own;
  while (4 * rows < beyond_any_cache &&
         2 / gigabytes_per_second(settings, 1, 2 * rows) < 1 / cache + 1 / memory) {
    rows *= 2;
  }
  measure("shared_cache", 2.0 * sizeof(double) * rows / (1 << 20));
}

}  // namespace diasolve

#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "support/cost.hpp"

// The modelled cost of a run: what it would take on the described host, device and network.
namespace diasolve {

enum class Component { device, link, host, network, count };
enum class SolvePhase { multiply, vectors, preconditioner, checks, count };

/// What a stretch of the clock is spent on. A stretch that two of them share is given to one.
enum class Resource {
  device_memory,
  device_arithmetic,
  device_delays,  // what the roofline does not explain: launches, stalls and uneven work
  link_bandwidth,
  link_latency,
  host_memory,
  host_cache,
  host_arithmetic,
  host_delays,
  network_bandwidth,
  network_latency,
  count
};

enum class Quantity {
  flops,  // that the method needs, wherever they are done
  device_operations,
  device_bytes,
  device_seconds,  // overlapped or not
  link_bytes,
  host_flops,
  host_bytes,
  network_bytes,
  halos,
  sums,
  count
};

/// As JSON keys.
std::string_view name_of(Component component);
std::string_view name_of(SolvePhase phase);
std::string_view name_of(Resource resource);
std::string_view name_of(Quantity quantity);

Component component_of(Resource resource);

template <class Key>
constexpr auto all_of_kind() {
  std::array<Key, static_cast<std::size_t>(Key::count)> keys{};
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<Key>(i);
  return keys;
}

/// An amount for each member of an enumeration.
template <class Key, class Amount = double>
struct Tally {
  std::array<Amount, static_cast<std::size_t>(Key::count)> amounts{};

  Amount& operator[](Key key) { return amounts[static_cast<std::size_t>(key)]; }
  const Amount& operator[](Key key) const { return amounts[static_cast<std::size_t>(key)]; }

  void add(const Tally& more, double times = 1) {
    for (std::size_t i = 0; i < amounts.size(); ++i) amounts[i] += times * more.amounts[i];
  }
  Amount total() const {
    Amount sum = 0;
    for (const Amount& amount : amounts) sum += amount;
    return sum;
  }
};

Tally<Component> by_component(const Tally<Resource>& seconds);
/// The one that takes the most time.
Resource limit_of(const Tally<Resource>& seconds);

struct PhaseCost {
  Tally<Resource> seconds;
  Tally<Quantity> work;
};

/// One rank's account so far. It holds nothing but doubles, and checkpoints keep them in order.
struct Ledger {
  /// The rank's share of the machines.
  struct Machines {
    Roofline device;
    Roofline host;
    double host_cache_bytes_per_second = 0;
    Tally<Component> idle_watts;
  } machines;

  Tally<SolvePhase, PhaseCost> phases;
  Tally<Component> event_joules;        // beyond the idle power
  Tally<Component> overlapped_seconds;  // behind another component's
  double library_calls = 0;             // whose work is known only from PETSc's count of flops

  /// False for a rank on a real accelerator, which has no description.
  bool is_kept() const { return machines.host.bytes > 0; }
  Tally<Component> seconds() const;
  void add(const Ledger& more, double times = 1);
};

}  // namespace diasolve

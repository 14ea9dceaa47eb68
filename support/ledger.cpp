#include "support/ledger.hpp"

#include <algorithm>

namespace diasolve {

std::string_view name_of(Component component) {
  return Tally<Component, std::string_view>{{"device", "link", "host", "network"}}[component];
}

std::string_view name_of(SolvePhase phase) {
  return Tally<SolvePhase, std::string_view>{
      {"multiply", "vectors", "preconditioner", "checks"}}[phase];
}

std::string_view name_of(Resource resource) {
  return Tally<Resource, std::string_view>{{"device_memory", "device_arithmetic", "device_delays",
                                            "link_bandwidth", "link_latency", "host_memory",
                                            "host_cache", "host_arithmetic", "host_delays",
                                            "network_bandwidth", "network_latency"}}[resource];
}

std::string_view name_of(Quantity quantity) {
  return Tally<Quantity, std::string_view>{
      {"flops", "device_operations", "device_bytes", "device_seconds", "link_bytes", "host_flops",
       "host_bytes", "network_bytes", "halos", "sums"}}[quantity];
}

Component component_of(Resource resource) {
  if (resource < Resource::link_bandwidth) return Component::device;
  if (resource < Resource::host_memory) return Component::link;
  return resource < Resource::network_bandwidth ? Component::host : Component::network;
}

Tally<Component> by_component(const Tally<Resource>& seconds) {
  Tally<Component> parts;
  for (const Resource resource : all_of_kind<Resource>()) {
    parts[component_of(resource)] += seconds[resource];
  }
  return parts;
}

Resource limit_of(const Tally<Resource>& seconds) {
  return static_cast<Resource>(std::ranges::max_element(seconds.amounts) - seconds.amounts.begin());
}

Tally<Component> Ledger::seconds() const {
  Tally<Resource> all;
  for (const PhaseCost& phase : phases.amounts) all.add(phase.seconds);
  return by_component(all);
}

void Ledger::add(const Ledger& more, double times) {
  // Of a run's matrices, some may be kept on the host.
  if (more.is_kept() && more.machines.idle_watts.total() >= machines.idle_watts.total()) {
    machines = more.machines;
  }
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    phases[phase].seconds.add(more.phases[phase].seconds, times);
    phases[phase].work.add(more.phases[phase].work, times);
  }
  event_joules.add(more.event_joules, times);
  overlapped_seconds.add(more.overlapped_seconds, times);
  library_calls += times * more.library_calls;
}

}  // namespace diasolve

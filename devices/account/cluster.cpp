#include "devices/account/cluster.hpp"

#include <algorithm>

namespace diasolve {
namespace {

/// A message between switches crosses twice the links that one within a switch does.
double latency_between(const Cluster& cluster, int rank, int peer) {
  const NetworkFigures& network = cluster.network;
  const int here = cluster.node_of(rank);
  const int there = cluster.node_of(peer);
  if (here == there) return 1e-6 * network.local_latency;
  const bool near = here / network.switch_nodes == there / network.switch_nodes;
  return 1e-6 * network.latency * (near ? 1 : 2);
}

}  // namespace

const Description<HostFigures>& host_description() {
  using F = HostFigures;
  using enum Standing;
  // clang-format off
  static const Description<F> figures("host", {
    {&F::cores, {"cores", 16, "", assumed, 1, 4096, "cores in a modelled node"}},
    {&F::cards, {"cards", 4, "", assumed, 1, 4096, "devices in a node, each with a link of its own"}},
    {&F::core_bandwidth, {"core_bandwidth", 20, "GB/s", assumed, 0.001, 1e6, "between one core and memory"}},
    {&F::memory_bandwidth, {"memory_bandwidth", 100, "GB/s", assumed, 0.001, 1e6, "shared by a node's cores"}},
    {&F::shared_cache, {"shared_cache", 32, "MiB", assumed, 0, 1e6, "a node's last level of cache"}},
    {&F::cache_bandwidth, {"cache_bandwidth", 50, "GB/s", assumed, 0.001, 1e6, "between one core and that cache"}},
    {&F::flop_rate, {"flop_rate", 16, "GFLOPS", assumed, 0.001, 1e6, "that one core keeps up"}},
    {&F::barrier, {"barrier", 1, "us", assumed, 0, 1e6, "to start and join a rank's threads"}},
    {&F::core_power, {"core_power", 6, "W", assumed, 0, 1e6, "a core's share of what an idle node draws"}},
    {&F::flop_energy, {"flop_energy", 50, "pJ", assumed, 0, 1e6, "one operation, with its instructions"}},
    {&F::cache_energy, {"cache_energy", 20, "pJ/B", assumed, 0, 1e6, "to or from the cache"}},
    {&F::memory_energy, {"memory_energy", 150, "pJ/B", assumed, 0, 1e6, "to or from memory"}},
  });
  // clang-format on
  return figures;
}

const Description<NetworkFigures>& network_description() {
  using F = NetworkFigures;
  using enum Standing;
  // clang-format off
  static const Description<F> figures("network", {
    {&F::latency, {"latency", 1.5, "us", assumed, 0, 1e6, "between two nodes on one switch"}},
    {&F::bandwidth, {"bandwidth", 12.5, "GB/s", assumed, 0.001, 1e6, "of a node's port and of an uplink, each way"}},
    {&F::local_latency, {"local_latency", 0.4, "us", assumed, 0, 1e6, "between two ranks on one node"}},
    {&F::local_bandwidth, {"local_bandwidth", 8, "GB/s", assumed, 0.001, 1e6, "of a message within a node"}},
    {&F::switch_nodes, {"switch_nodes", 32, "", assumed, 1, 4096, "nodes on one switch"}},
    {&F::uplinks, {"uplinks", 16, "", assumed, 1, 4096, "from a switch to the tree's upper level"}},
    {&F::port_power, {"port_power", 20, "W", assumed, 0, 1e6, "of a node's port, with its share of the switches"}},
    {&F::energy, {"energy", 300, "pJ/B", assumed, 0, 1e6, "between two nodes"}},
  });
  // clang-format on
  return figures;
}

Cluster::Cluster(const Settings& settings, int rank_count, int thread_count, bool cards)
    : host(host_description().machine(settings)),
      network(network_description().machine(settings)),
      ranks(rank_count),
      threads(std::clamp(thread_count, 1, host.cores)),
      ranks_per_node(std::min(host.cores / threads, cards ? host.cards : host.cores)) {}

int Cluster::neighbours_of(int rank) const {
  return std::min(ranks_per_node, ranks - node_of(rank) * ranks_per_node);
}

Delay Cluster::sum() const {
  Delay delay;
  for (int distance = 1; distance < ranks; distance *= 2) {
    delay.latency += latency_between(*this, 0, distance);
  }
  return delay;
}

void Messages::add(Bytes& sum, int peer, double bytes) {
  if (peer == rank_ || bytes == 0) return;
  (cluster_.node_of(peer) == cluster_.node_of(rank_) ? sum.local : sum.remote) += bytes;
  latency_ = std::max(latency_, latency_between(cluster_, rank_, peer));
}

Delay Messages::delay() const {
  const NetworkFigures& network = cluster_.network;
  const double port = network.bandwidth / cluster_.neighbours_of(rank_);
  // A message within a node is read from memory and written to it.
  return {
      .latency = latency_,
      .transfer = 1e-9 * std::max(std::max(sent_.local, received_.local) / network.local_bandwidth,
                                  std::max(sent_.remote, received_.remote) / port),
      .bytes = sent_.local + sent_.remote,
      .joules =
          1e-12 * (sent_.remote * network.energy + 2 * sent_.local * cluster_.host.memory_energy)};
}

}  // namespace diasolve

#pragma once

#include "devices/simulated/description.hpp"

// The machines around a device, as described and not as found: nodes, and the network between them.
namespace diasolve {

/// In its description's units.
struct HostFigures {
  int cores;
  int cards;
  double core_bandwidth;
  double memory_bandwidth;
  double shared_cache;
  double cache_bandwidth;
  double flop_rate;
  double barrier;
  double core_power;
  double flop_energy;
  double cache_energy;
  double memory_energy;
};

struct NetworkFigures {
  double latency;
  double bandwidth;
  double local_latency;
  double local_bandwidth;
  int switch_nodes;
  int uplinks;
  double port_power;
  double energy;
};

const Description<HostFigures>& host_description();
const Description<NetworkFigures>& network_description();

/// What one halo exchange or one sum costs a rank.
struct Delay {
  double latency = 0;
  double transfer = 0;  // seconds more
  double bytes = 0;     // that the rank sends
  double joules = 0;
};

/// A job's ranks, which fill one node after another.
struct Cluster {
  /// With `cards`, each rank needs one of its node's.
  Cluster(const Settings& settings, int rank_count, int thread_count, bool cards);

  int nodes() const { return node_of(ranks - 1) + 1; }
  int node_of(int rank) const { return rank / ranks_per_node; }
  /// How many ranks share its node, with itself.
  int neighbours_of(int rank) const;

  /// Of a few numbers over all ranks, by recursive doubling.
  Delay sum() const;

  HostFigures host;
  NetworkFigures network;
  int ranks;
  int threads;  // of a rank, as far as a node has cores for them
  int ranks_per_node;
};

/// One rank's messages, which are all in flight at once. It has an even share of its node's port.
class Messages {
 public:
  Messages(const Cluster& cluster, int rank) : cluster_(cluster), rank_(rank) {}

  void send(int peer, double bytes) { add(sent_, peer, bytes); }
  void receive(int peer, double bytes) { add(received_, peer, bytes); }
  Delay delay() const;

 private:
  struct Bytes {
    double local = 0;
    double remote = 0;
  };
  void add(Bytes& sum, int peer, double bytes);

  const Cluster& cluster_;
  int rank_;
  Bytes sent_;
  Bytes received_;
  double latency_ = 0;
};

}  // namespace diasolve

#pragma once

#include <filesystem>
#include <optional>

#include "devices/account/cluster.hpp"
#include "solver/scaling/split.hpp"

namespace diasolve {

/// What the network makes the ranks of a job wait, if they all start together.
struct NetworkDelays {
  std::vector<Delay> halo;  // for each rank
  Delay sum;
};

/// As a run's own account has them: no message is in another's way.
NetworkDelays delays_by_formula(const Cluster& cluster, const Split& split);

/// With the messages sharing links, as SimGrid finds in `program`, which is diasolve-network.
/// `platform` is a SimGrid platform file, or empty for the described fat tree.
NetworkDelays simulated_delays(const Cluster& cluster, const Split& split,
                               const std::filesystem::path& program,
                               const std::filesystem::path& platform);

}  // namespace diasolve

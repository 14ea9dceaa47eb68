#include "solver/scaling/network.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "support/child.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

class ScratchFolder {
 public:
  ScratchFolder() {
    std::error_code unknown;
    std::string name = fs::temp_directory_path(unknown) / "diasolve-XXXXXX";
    if (unknown || !mkdtemp(name.data())) {
      throw WriteError("could not make a temporary folder; set TMPDIR to one that can be written");
    }
    path_ = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const char* name) const { return path_ / name; }

  fs::path write(const char* name, const std::string& text) const {
    std::ofstream file(path_ / name);
    if (file << text << std::flush) return path_ / name;
    throw WriteError(
        fmt::format("could not write in {}; set TMPDIR to another folder", path_.string()));
  }

 private:
  fs::path path_;
};

/// A message between two nodes of a switch crosses two links, so each has half the latency.
std::string fat_tree(const Cluster& cluster) {
  const NetworkFigures& network = cluster.network;
  const int switches = divide_up(cluster.nodes(), network.switch_nodes);
  return fmt::format(
      R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="world" routing="Full">
<cluster id="tree" prefix="node-" suffix="" radical="0-{}" speed="1Gf" bw="{}GBps" lat="{}us"
 topology="FAT_TREE" topo_parameters="2;{},{};1,{};1,1" sharing_policy="SPLITDUPLEX"
 loopback_bw="{}GBps" loopback_lat="{}us"/>
</zone></platform>
)",
      switches * network.switch_nodes - 1, network.bandwidth, network.latency / 2,
      network.switch_nodes, switches, network.uplinks, network.local_bandwidth,
      network.local_latency);
}

/// The formula's latency stands, as far as it fits, and the rest is put down to bandwidth.
void take_time(Delay& delay, double seconds) {
  delay.latency = std::min(delay.latency, seconds);
  delay.transfer = seconds - delay.latency;
}

std::string complaint_in(const fs::path& log) {
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) return line.substr(0, 300);
  }
  return "it gave no reason";
}

}  // namespace

NetworkDelays delays_by_formula(const Cluster& cluster, const Split& split) {
  std::vector<Messages> messages;
  messages.reserve(cluster.ranks);
  for (int rank = 0; rank < cluster.ranks; ++rank) messages.emplace_back(cluster, rank);
  for (const auto [from, to, bytes] : split.messages()) {
    messages[from].send(to, static_cast<double>(bytes));
    messages[to].receive(from, static_cast<double>(bytes));
  }
  NetworkDelays delays{.sum = cluster.sum()};
  for (const Messages& each : messages) delays.halo.push_back(each.delay());
  return delays;
}

NetworkDelays simulated_delays(const Cluster& cluster, const Split& split, const fs::path& program,
                               const fs::path& platform) {
  const ScratchFolder folder;
  std::string job = fmt::format("{} {}\n", cluster.ranks, cluster.ranks_per_node);
  for (const auto [from, to, bytes] : split.messages())
    job += fmt::format("{} {} {}\n", from, to, bytes);
  const std::optional<ChildEnd> end =
      run_child({program, platform.empty() ? folder.write("tree.xml", fat_tree(cluster)) : platform,
                 folder.write("job", job), folder / "times"},
                folder / "log");

  NetworkDelays delays = delays_by_formula(cluster, split);
  std::ifstream times(folder / "times");
  double seconds = 0;
  for (Delay& halo : delays.halo) {
    if (times >> seconds) take_time(halo, seconds);
  }
  if (end && end->signal == 0 && end->status == 0 && times >> seconds) {
    delays.sum = {.latency = seconds};
    return delays;
  }
  const std::string cause =
      end ? complaint_in(folder / "log") : program.string() + " did not start";
  if (platform.empty()) throw Error(ExitCode::fault, "SimGrid failed: " + cause);
  throw InputError(fmt::format("-platform {}: {}", platform.string(), cause));
}

}  // namespace diasolve

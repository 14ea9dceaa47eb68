// diasolve-network PLATFORM JOB TIMES: times one halo exchange and one sum in SimGrid.
//
// JOB holds the ranks, the ranks on a node, and then each message's sender, receiver and bytes.
// TIMES gets the seconds of each rank's exchange, and then the sum's. It is a program of its own
// because SimGrid defines MPI's functions too, and runs once in a process.

#include <algorithm>
#include <bit>
#include <fstream>
#include <iostream>
#include <simgrid/s4u.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

namespace s4u = simgrid::s4u;

struct Message {
  int peer = 0;
  std::uint64_t bytes = 0;
};

struct Rank {
  std::vector<Message> sent;
  std::vector<Message> received;
  double halo_seconds = 0;
  double sum_seconds = 0;
};

s4u::Mailbox* mailbox(int from, int to) {
  return s4u::Mailbox::by_name(std::to_string(from) + '>' + std::to_string(to));
}

/// Starts all the messages, and waits for them all.
void exchange(int rank, const std::vector<Message>& sent, const std::vector<Message>& received) {
  static char payload = 0;
  std::vector<char*> arrived(received.size());
  std::vector<s4u::CommPtr> pending;
  pending.reserve(sent.size() + received.size());
  for (std::size_t i = 0; i < received.size(); ++i) {
    pending.push_back(mailbox(received[i].peer, rank)->get_async(&arrived[i]));
  }
  for (const auto [peer, bytes] : sent)
    pending.push_back(mailbox(rank, peer)->put_async(&payload, bytes));
  for (const s4u::CommPtr& message : pending) message->wait();
}

/// Recursive doubling. Ranks beyond a power of two hand their part in first, and are told last.
void sum(int rank, int ranks) {
  constexpr std::uint64_t bytes = 16;
  const auto doubling = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
  const std::vector<Message> partner{{rank ^ doubling, bytes}};
  const bool paired = partner[0].peer < ranks;
  if (rank >= doubling) {
    exchange(rank, partner, {});
    return exchange(rank, {}, partner);
  }
  if (paired) exchange(rank, {}, partner);
  for (int distance = 1; distance < doubling; distance *= 2) {
    exchange(rank, {{rank ^ distance, bytes}}, {{rank ^ distance, bytes}});
  }
  if (paired) exchange(rank, partner, {});
}

/// In the order of their names, with node-9 before node-10.
std::vector<s4u::Host*> nodes_of(const s4u::Engine& engine) {
  std::vector<s4u::Host*> nodes = engine.get_all_hosts();
  std::ranges::sort(nodes, {}, [](const s4u::Host* node) {
    return std::pair(node->get_name().size(), node->get_name());
  });
  return nodes;
}

void simulate(const s4u::Engine& engine, std::vector<Rank>& ranks, int ranks_per_node) {
  const auto count = static_cast<int>(ranks.size());
  const std::vector<s4u::Host*> nodes = nodes_of(engine);
  if (const int needed = (count - 1) / ranks_per_node + 1; std::ssize(nodes) < needed) {
    throw std::runtime_error("it has " + std::to_string(nodes.size()) + " hosts, and " +
                             std::to_string(count) + " ranks need " + std::to_string(needed));
  }
  const s4u::BarrierPtr barrier = s4u::Barrier::create(count);
  for (int number = 0; number < count; ++number) {
    s4u::Actor::create("rank", nodes[number / ranks_per_node], [&, number] {
      Rank& rank = ranks[number];
      exchange(number, rank.sent, rank.received);
      rank.halo_seconds = s4u::Engine::get_clock();
      barrier->wait();
      const double start = s4u::Engine::get_clock();
      sum(number, count);
      rank.sum_seconds = s4u::Engine::get_clock() - start;
    });
  }
  engine.run();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("`diasolve sweep` runs this program");
  // Flows share links fairly, without the corrections that SimGrid makes for TCP by default.
  std::vector<std::string> words{argv[0],
                                 "--log=root.thresh:error",
                                 "--log=root.fmt:%m%n",
                                 "--cfg=network/model:CM02",
                                 "--cfg=network/crosstraffic:0",
                                 "--cfg=network/TCP-gamma:1e18",
                                 "--cfg=surf/precision:1e-12",
                                 "--cfg=contexts/stack-size:128",
                                 "--cfg=contexts/guard-size:0"};
  std::vector<char*> settings(words.size() + 1);
  std::ranges::transform(words, settings.begin(), [](std::string& word) { return word.data(); });
  auto setting_count = static_cast<int>(words.size());
  const s4u::Engine engine(&setting_count, settings.data());
  engine.load_platform(argv[1]);

  std::ifstream job(argv[2]);
  int count = 0;
  int ranks_per_node = 1;
  job >> count >> ranks_per_node;
  if (count < 1 || ranks_per_node < 1) throw std::runtime_error("the job cannot be read");
  std::vector<Rank> ranks(count);
  std::uint64_t bytes = 0;
  for (int from = 0, to = 0; job >> from >> to >> bytes;) {
    ranks.at(from).sent.push_back({to, bytes});
    ranks.at(to).received.push_back({from, bytes});
  }
  simulate(engine, ranks, ranks_per_node);

  std::ofstream times(argv[3]);
  times.precision(17);
  for (const Rank& rank : ranks) times << rank.halo_seconds << '\n';
  times << std::ranges::max(ranks, {}, &Rank::sum_seconds).sum_seconds << '\n' << std::flush;
  return times ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

#include "devices/account/account.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

#include "devices/device_choice.hpp"
#include "devices/device_list.hpp"
#include "support/errors.hpp"
#include "support/job_cost.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

Settings settings_with(const std::map<std::string, double>& values) {
  Settings settings;
  const std::vector<Option> options = all_device_options();
  for (const auto& [name, value] : values) {
    const auto found = std::ranges::find(options, "-dia_" + name, &Option::name);
    settings.set(options.at(found - options.begin()), fmt::format("{}", value));
  }
  return settings;
}

/// Of one pass over 1 GB by the first of `ranks` ranks.
double seconds_for_a_gigabyte(const std::map<std::string, double>& values, int ranks, int threads,
                              double rows = 1e15) {
  Account account(Cluster(settings_with(values), ranks, threads, false), 0, {});
  account.set_rows(rows);
  account.host_pass(0, 1e9);
  return account.now();
}

TEST(Host, RanksAndThreadsShareTheirNodesMemoryAndCache) {
  const std::map<std::string, double> node{
      {"host_cores", 8},         {"host_core_bandwidth", 10},   {"host_memory_bandwidth", 40},
      {"host_shared_cache", 40}, {"host_cache_bandwidth", 100}, {"host_barrier", 0}};
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 1, 1), 0.1, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 4, 1), 0.1, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 8, 1), 0.2, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 800, 1), 0.2, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 1, 2), 0.05, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 1, 64), 0.025, 1e-6);
  // Five vectors of 2^20 rows fill the cache.
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 1, 1, 1 << 20), 0.01, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 1, 1, 3 << 19), 0.005 + 0.05, 1e-6);
  EXPECT_NEAR(seconds_for_a_gigabyte(node, 2, 1, 1 << 20), 0.1, 1e-6);
}

TEST(Network, MessagesCostMoreBetweenNodesAndSwitches) {
  const Cluster cluster(settings_with({{"host_cards", 2},
                                       {"network_switch_nodes", 2},
                                       {"network_local_latency", 1},
                                       {"network_latency", 10},
                                       {"network_local_bandwidth", 5},
                                       {"network_bandwidth", 4}}),
                        8, 1, true);
  const auto seconds_to = [&](int peer) {
    Messages messages(cluster, 0);
    messages.send(peer, 1e6);
    return messages.delay().latency + messages.delay().transfer;
  };
  EXPECT_DOUBLE_EQ(seconds_to(1), 201e-6);
  EXPECT_DOUBLE_EQ(seconds_to(2), 510e-6);
  EXPECT_DOUBLE_EQ(seconds_to(4), 520e-6);
  EXPECT_DOUBLE_EQ(cluster.sum().latency, 31e-6);
}

TEST(Account, AHaloCostsOnlyWhatTheMultiplyDoesNotHide) {
  Account account(Cluster({}, 2, 1, false), 0, {});
  account.exchange({.latency = 1, .transfer = 4}, 3);
  account.exchange({.latency = 1, .transfer = 4}, 9);
  EXPECT_EQ(account.now(), 2);
  EXPECT_EQ(account.ledger().overlapped_seconds[Component::network], 8);
}

TEST(JobCost, EachPhaseWaitsForItsSlowestRankWhileAllDrawIdlePower) {
  std::vector<DeviceReport> ranks(2);
  for (const int rank : {0, 1}) {
    Ledger& ledger = ranks[rank].totals.modelled;
    ledger.machines.host.bytes = 1;
    ledger.machines.idle_watts[Component::host] = 10;
    ledger.event_joules[Component::link] = 1;
    ledger.phases[SolvePhase::multiply].seconds[Resource::link_latency] = rank == 0 ? 3 : 1;
    ledger.phases[SolvePhase::checks].seconds[Resource::host_memory] = rank == 0 ? 2 : 5;
  }
  const JobCost job = cost_of_job(ranks).value();
  EXPECT_EQ(job.seconds.total(), 8);
  EXPECT_EQ(limit_of(job.seconds), Resource::host_memory);
  EXPECT_EQ(job.joules.total(), 2 * (10 * 8 + 1));
}

/// Each of the device's and the host's constants, up to 4 times smaller or larger. Whole ones move
/// by powers of two.
Settings drawn_constants(const Device& device) {
  std::map<std::string, double> values;
  for (const Device* machine : {&device, all_devices().front()}) {
    for (const Constant& constant : machine->constants({})) {
      const std::string name = machine->info().name + "_" + constant.name;
      const auto& options = machine->info().options;
      const auto option = std::ranges::find(options, "-dia_" + name, &Option::name);
      const int step = *rc::gen::resize(100, rc::gen::inRange(-12, 13));
      if (option == options.end() || std::abs(step) > 8) continue;
      const bool whole = option->kind == Option::Kind::integer;
      const double value = constant.value * std::exp2(whole ? std::trunc(step / 4.0) : step / 4.0);
      values[name] = std::clamp(whole ? std::ceil(value) : value, option->least, option->most);
    }
  }
  return settings_with(values);
}

TEST(Account, NoDeviceBeatsItsRooflineOrItsLinkAndThePartsAddUp) {
  for (const Device* device : all_devices()) {
    if (!device->info().simulated) continue;
    EXPECT_TRUE(rc::check(device->info().name, [&] {
      const Settings settings = drawn_constants(*device);
      const auto side = [](Index most) { return *rc::gen::resize(100, rc::gen::inRange(1, most)); };
      const Csr matrix = stencil(side(40), side(8), side(5), scrambled);
      const CsrView view = matrix.view();
      std::unique_ptr<Kernel> kernel;
      try {
        kernel = device->prepare(view, {.settings = settings});
      } catch (const InputError&) {
        RC_DISCARD("not a machine that can be built");
      }
      const auto account =
          open_account({.device = device, .request = {.settings = settings}}, 0, 1);
      DeviceMeter meter;
      account->follow([&] { return meter; });
      for (int multiply = 0; multiply < 2; ++multiply) {
        guarded_multiply(*kernel, matrix.rows, test_vector(matrix.columns));
        meter += *kernel->latest_cost();
        account->multiply(*kernel, view);
      }
      const KernelRequest resident{.settings = settings,
                                   .resident_cost = std::make_shared<SimulatedCost>()};
      if (const auto unit = device->vector_unit(resident)) {
        Vector kept = unit->zeros(matrix.rows);
        std::ranges::fill(kept.on_host(), 1);
        RC_ASSERT(unit->dots(kept, kept).ab == matrix.rows);
        RC_ASSERT(resident.resident_cost->operations >= matrix.rows);
        meter += *resident.resident_cost;
      }
      const DeviceReport report{.totals = {.modelled = account->ledger()}};
      const JobCost job = cost_of_job({&report, 1}).value();
      const Tally<Component> parts = by_component(job.seconds);
      const Ratings rated = device->ratings(settings);
      constexpr double rounding = 1 + 1e-9;

      // The least that two products take, whatever the kernel: a multiplication for each entry,
      // the values once, and x and y twice.
      const double least_bytes = 4.0 * (view.nonzeros() + 4 * matrix.rows);
      RC_ASSERT(meter.operations >= 2.0 * view.nonzeros());
      RC_ASSERT(meter.memory_bytes >= least_bytes);
      RC_ASSERT(meter.link_bytes >= least_bytes);
      const double busy = rated.streams ? parts[Component::device] + parts[Component::link]
                                        : parts[Component::device];
      RC_ASSERT(meter.seconds * rounding >= meter.operations / rated.roofline.operations);
      RC_ASSERT(busy * rounding >= meter.memory_bytes / rated.roofline.bytes);
      RC_ASSERT(parts[Component::link] * rounding >=
                meter.link_bytes / rated.link_bytes_per_second);

      const auto same = [](double a, double b) { return std::abs(a - b) <= 1e-9 * b; };
      RC_ASSERT(std::ranges::min(job.seconds.amounts) >= 0);
      RC_ASSERT(same(parts.total(), account->now()));
      RC_ASSERT(same(parts[Component::link], meter.link_seconds));
      RC_ASSERT(same(parts[Component::device] + job.overlapped_seconds[Component::device],
                     meter.seconds));
      RC_ASSERT(same(job.joules[Component::device],
                     meter.joules + rated.idle_watts * (parts.total() - meter.seconds)));
    }));
  }
}

}  // namespace
}  // namespace diasolve

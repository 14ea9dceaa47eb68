#include "devices/device_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "devices/account/account.hpp"
#include "devices/device_list.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve {

const Option device_option{.name = "-dia_device",
                           .fallback = "host",
                           .help = "where to multiply; a list is dealt out to the ranks in turn",
                           .placeholder = "A[,B...]"};
const Option machine_option{.name = "-dia_machine",
                            .help = "constants from a file that `diasolve devices -output` wrote",
                            .placeholder = "FILE.json"};

namespace {

using Kind = Option::Kind;

const Option kernel_option{.name = "-dia_kernel",
                           .fallback = "auto",
                           .help = "a kernel that `diasolve devices` lists for the device",
                           .placeholder = "NAME"};
const Option threads_option{.name = "-dia_threads",
                            .kind = Kind::integer,
                            .fallback = "1",
                            .help = "host threads per rank",
                            .least = 1,
                            .most = 1024};
const Option tune_option{.name = "-dia_tune",
                         .kind = Kind::flag,
                         .help = "time the host's kernels and take the fastest"};
const Option simulate_option{.name = "-dia_simulate",
                             .kind = Kind::choice,
                             .fallback = "replay",
                             .help = "simulate the first multiply in full, or every one",
                             .choices = {"replay", "full"}};
const Option view_option{
    .name = "-dia_view", .kind = Kind::flag, .help = "print each plan and its multiply count"};
const Option verify_option{.name = "-dia_verify",
                           .kind = Kind::flag,
                           .help = "compare each multiply with a plain one in double"};

std::vector<const Device*> listed_devices(const std::string& list) {
  std::vector<const Device*> devices;
  std::istringstream names(list + ',');
  for (std::string name; std::getline(names, name, ',');) devices.push_back(&find_device(name));
  return devices;
}

void check_kernel(const Device& device, const std::string& kernel) {
  std::vector<std::string> kernels = device.info().kernels;
  kernels.insert(kernels.begin(), kernel_option.fallback);
  if (std::ranges::count(kernels, kernel) > 0) return;
  throw InputError(fmt::format("{} on {}: {}", kernel_option.name, device.info().name,
                               unknown_name(kernel, kernels)));
}

/// The launcher's word, which unlike a communicator's holds for all of a program's solvers.
int rank_on_node(int rank) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
                           "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (const char* value = std::getenv(name)) return std::max(0, std::atoi(value));
  }
  return rank;
}

/// How many ranks before this one on its node have its device, if a node's ranks are consecutive.
int place_on_node(int rank, const std::vector<const Device*>& devices) {
  const auto count = static_cast<int>(devices.size());
  int place = 0;
  for (int back = rank_on_node(rank); back > 0; --back) {
    place += devices[((rank - back) % count + count) % count] == devices[rank % count];
  }
  return place;
}

}  // namespace

std::vector<Option> shared_device_options() {
  return {device_option, machine_option,  kernel_option, threads_option,
          tune_option,   simulate_option, view_option,   verify_option};
}

std::vector<Option> all_device_options() {
  std::vector<Option> options = shared_device_options();
  for (const Device* device : all_devices()) {
    options.insert(options.end(), device->info().options.begin(), device->info().options.end());
  }
  std::ranges::copy(network_description().options(), std::back_inserter(options));
  return options;
}

DeviceChoice choose_device(int rank, const Settings& settings) {
  const std::vector<const Device*> devices = listed_devices(settings.text(device_option));
  const std::string kernel = settings.text(kernel_option);
  for (const Device* device : devices) check_kernel(*device, kernel);
  const bool full = settings.text(simulate_option) == "full";
  return {.device = devices[rank % devices.size()],
          .listed = devices,
          .request = {.kernel = kernel,
                      .threads = static_cast<int>(settings.integer(threads_option)),
                      .tune = settings.flag(tune_option),
                      .simulation = full ? Simulation::full : Simulation::replay,
                      .settings = settings,
                      .place_on_node = place_on_node(rank, devices)},
          .view = settings.flag(view_option),
          .verify = settings.flag(verify_option)};
}

std::shared_ptr<Account> open_account(const DeviceChoice& choice, int rank, int ranks) {
  std::vector<const Device*> used = choice.listed;
  used.resize(std::min<std::size_t>(used.size(), ranks));
  used.push_back(choice.device);
  bool cards = false;
  for (const Device* device : used) {
    if (!device->info().simulated && device != all_devices().front()) {
      return std::make_shared<Account>();
    }
    cards = cards || device->info().simulated;
  }
  const KernelRequest& request = choice.request;
  return std::make_shared<Account>(Cluster(request.settings, ranks, request.threads, cards), rank,
                                   choice.device->ratings(request.settings));
}

DeviceChoice on_host(DeviceChoice choice) {
  const Device* host = all_devices().front();
  if (choice.device != host) choice.request.kernel = kernel_option.fallback;
  choice.device = host;
  return choice;
}

}  // namespace diasolve

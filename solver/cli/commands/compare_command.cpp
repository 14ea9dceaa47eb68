#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "devices/account/account.hpp"
#include "devices/device_list.hpp"
#include "outputs/comparison.hpp"
#include "outputs/output_lock.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/cli/commands/trial.hpp"
#include "solver/options/options.hpp"
#include "solver/petsc/options.hpp"
#include "solver/run/portrait.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

const Option output_option{.name = "-output",
                           .help = "also write the table to a file that `report` plots",
                           .placeholder = "FILE.h5"};

constexpr int turns = 10;

/// All that this machine has, unless -dia_device lists some.
std::vector<const Device*> compared_devices(const Settings& settings) {
  const std::optional<std::string> list = find_option("-dia_device");
  std::vector<const Device*> devices;
  if (!list) {
    std::ranges::copy_if(all_devices(), std::back_inserter(devices), [&](const Device* device) {
      const auto hardware = device->look_for_hardware(settings);
      return !hardware || std::ranges::any_of(*hardware, &Finding::used);
    });
    return devices;
  }
  for (int place = 0; place <= std::ranges::count(*list, ','); ++place) {
    const Device* device = choose_device(place, settings).device;
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  return devices;
}

ComparedKernel baseline(Trial& trial) {
  Entrant aij = trial.by_aij();
  race({&aij, 1}, turns);
  const std::int64_t entries = trial.csr().nonzeros();
  constexpr std::int64_t index = sizeof(PetscInt);
  return {
      .device = "petsc",
      .kernel = "aij",
      .bytes = entries * (index + std::int64_t{sizeof(double)}) + (trial.csr().rows + 1) * index,
      .error = trial.take_error(),
      .seconds = aij.seconds};
}

/// AIJ takes turns with each host kernel, so that a slow spell of the machine flatters none.
MultiplyTotals run_kernel(Trial& trial, Kernel& kernel, ComparedKernel& row, ComparedKernel& aij) {
  row.bytes = kernel.plan().bytes;
  row.padding = kernel.plan().padding;
  MultiplyTotals totals;
  const auto counted = [&, multiply = trial.by(kernel).run] {
    multiply();
    ++totals.multiplies;
    totals.device_flops += 2.0 * trial.csr().nonzeros();
    if (const SimulatedCost* cost = kernel.latest_cost()) totals.simulated += *cost;
  };
  std::array entrants{Entrant{.run = counted}, trial.by_aij()};
  entrants[0].run();
  row.error = trial.take_error();
  if (row.simulated) {
    // The first multiply's cost includes sending the matrix, which a solve does only once.
    entrants[0].run();
    row.cost = *kernel.latest_cost();
    row.seconds = kernel.latest_cost()->seconds;
  } else {
    race(entrants, turns);
    row.seconds = entrants[0].seconds;
    aij.seconds = std::min(aij.seconds, entrants[1].seconds);
  }
  trial.take_error();
  return totals;
}

/// Of a multiply that has just been done.
std::optional<JobCost> modelled_cost(const DeviceChoice& choice, const Kernel& kernel,
                                     const CsrView& matrix) {
  const std::shared_ptr<Account> account = open_account(choice, 0, 1);
  account->set_rows(matrix.rows);
  if (const SimulatedCost* cost = kernel.latest_cost()) {
    account->follow([cost] { return DeviceMeter() += *cost; });
  }
  account->multiply(kernel, matrix);
  const DeviceReport report{.totals = {.modelled = account->ledger()}};
  return cost_of_job({&report, 1});
}

/// A row for each of the device's kernels, or for the one asked for, with what counting can tell.
std::vector<ComparedKernel> planned_rows(const Device& device, const CsrView& matrix,
                                         KernelRequest request) {
  const std::string wanted = std::exchange(request.kernel, "auto");
  Plan plan;
  try {
    plan = device.plan(matrix, request);
  } catch (const InputError&) {
    // No kernel fits. Each gives its own reason when it is prepared.
    plan = {};
  }
  std::vector<ComparedKernel> rows;
  for (const std::string& kernel : device.info().kernels) {
    if (wanted != "auto" && kernel != wanted) continue;
    ComparedKernel& row = rows.emplace_back(ComparedKernel{.device = device.info().name,
                                                           .kernel = kernel,
                                                           .simulated = device.info().simulated,
                                                           .chosen = kernel == plan.kernel});
    const auto counted = std::ranges::find(plan.candidates, kernel, &Candidate::kernel);
    if (counted == plan.candidates.end()) continue;
    row.bytes = counted->bytes;
    row.padding = counted->padding;
    row.refusal = counted->refusal;
  }
  return rows;
}

void compare_kernels(Session& session, const Device& device, Trial& trial, Comparison& comparison) {
  KernelRequest request = choose_device(0, session.settings).request;
  Stopwatch watch;
  for (ComparedKernel& row : planned_rows(device, trial.csr(), request)) {
    session.console.progress(fmt::format("trying {} on {}", row.kernel, row.device));
    request.kernel = row.kernel;
    try {
      const auto kernel = row.refusal.empty() ? device.prepare(trial.csr(), request) : nullptr;
      comparison.seconds.plan += watch.lap();
      if (kernel) {
        const MultiplyTotals totals = run_kernel(trial, *kernel, row, comparison.results.front());
        row.modelled = modelled_cost({.device = &device, .request = request}, *kernel, trial.csr());
        std::optional<DeviceReport>& first = comparison.first_device;
        if (!first || (row.chosen && first->device == row.device)) {
          first = {row.device,     row.simulated, trial.csr().rows, trial.csr().nonzeros(),
                   kernel->plan(), totals};
        }
      }
    } catch (const InputError& refused) {
      row.refusal = refused.what();
    }
    comparison.seconds.solve += watch.lap();
    comparison.results.push_back(std::move(row));
  }
}

Comparison compare(Session& session) {
  const Stopwatch watch;
  NamedMatrix input = read_named_matrix(session);
  Trial trial(std::exchange(input.matrix, {}), find_option("-dia_word") == "fixed16");
  Comparison comparison{.matrix = portrait_of(session.comm, trial.system().view()),
                        .options = options_in_effect(),
                        .threads = choose_device(0, session.settings).request.threads};
  comparison.matrix.source = input.source;
  comparison.seconds.read = watch.seconds();
  comparison.results.push_back(baseline(trial));
  for (const Device* device : compared_devices(session.settings)) {
    compare_kernels(session, *device, trial, comparison);
  }
  return comparison;
}

void compare_alone(Session& session) {
  std::optional<OutputPaths> paths;
  std::optional<OutputLock> lock;
  if (session.settings.has(output_option)) {
    paths.emplace(session.settings.text(output_option));
    options::refuse_to_replace(session.settings, {&options::matrix, 1}, paths->output());
    if (!paths->table_format().empty()) {
      throw InputError(
          "-output: `compare` writes HDF5 alone; give a name that ends in .h5, or -json");
    }
    lock.emplace(*paths);
  }
  Comparison comparison = compare(session);
  if (paths) {
    comparison.seconds.write = seconds_of([&] {
      publish(session.comm, comparison_document(comparison), paths->result(), IoMode::serial);
    });
  }
  const bool json = session.settings.flag(options::json);
  session.console.print(json ? comparison_json(comparison) : comparison_table(comparison));
}

ExitCode run_compare(Session& session) {
  session.line.refuse_unused("`compare`");
  if (size_of(session.comm) > 1) {
    session.console.notice(
        "`compare` uses one rank, and the others may disturb its times; run it without mpirun");
  }
  on_first_rank(session, compare_alone);
  return ExitCode::done;
}

}  // namespace

Command compare_command() {
  return {.name = "compare",
          .usage =
              "-matrix FILE | -problem NAME:N [OPTIONS]\n\n"
              "Every device and kernel is tried, unless -dia_device or -dia_kernel names some.",
          .summary = "multiply with every device and kernel, side by side",
          .options = {options::matrix, options::problem, options::symmetric, output_option,
                      options::json},
          .takes_device = true,
          .run = run_compare};
}

}  // namespace diasolve

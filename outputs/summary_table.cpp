#include <fmt/core.h>

#include <algorithm>

#include "outputs/summary.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

std::string line(std::string_view label, const std::string& text) {
  return fmt::format("{:<10} {}\n", label, text);
}

/// One line for each pair of device and kernel, so a large job stays short.
std::string device_lines(const std::vector<DeviceReport>& devices) {
  struct Group {
    const DeviceReport* first;
    std::int64_t ranks = 0;
    std::int64_t bytes = 0;
    std::int64_t link_bytes = 0;
  };
  std::vector<Group> groups;
  for (const DeviceReport& device : devices) {
    auto group = std::ranges::find_if(groups, [&](const Group& known) {
      return known.first->device == device.device && known.first->plan.kernel == device.plan.kernel;
    });
    if (group == groups.end()) group = groups.insert(group, {&device});
    ++group->ranks;
    group->bytes += device.plan.bytes;
    group->link_bytes += device.totals.link_bytes;
  }
  std::string text;
  for (const Group& group : groups) {
    const DeviceReport& device = *group.first;
    std::string details = fmt::format("{} with {} on {}, {}, {}", device.device, device.plan.kernel,
                                      counted(group.ranks, "rank"), readable_bytes(group.bytes),
                                      counted(device.totals.multiplies, "multiply", "multiplies"));
    if (device.simulated)
      details += fmt::format(" and {} on the host", device.totals.host_multiplies);
    if (group.link_bytes > 0) details += ", " + readable_bytes(group.link_bytes) + " over the link";
    text += line("device", details);
  }
  return text;
}

std::string method_text(const EvolveSummary& evolve) {
  std::string text =
      evolve.method +
      (evolve.step ? fmt::format(" with steps of {:.4g}", *evolve.step) : " with adaptive steps");
  if (evolve.time_error) text += fmt::format(", time error about {:.1e}", *evolve.time_error);
  if (evolve.rounding_error) text += fmt::format(", float32 error {:.1e}", *evolve.rounding_error);
  return text;
}

std::string result_line(const Summary& summary, const SolveSummary& solve) {
  std::string text;
  if (const auto& evolve = summary.evolve) {
    text = fmt::format("{} t = {:.6g} in {}, {}",
                       solve.converged ? "reached" : solve.reason + " at", evolve->time,
                       counted(evolve->steps, "step"), counted(solve.iterations, "iteration"));
  } else {
    text =
        fmt::format("{} {}, true residual {:.2g}",
                    solve.converged ? "converged in" : "NOT converged (" + solve.reason + ") after",
                    counted(solve.iterations, "iteration"), solve.residual);
  }
  if (solve.resumed_from > 0) text += fmt::format(", resumed from {}", solve.resumed_from);
  if (solve.fell_back) text += ", fell back to the host";
  return line("result", text);
}

/// Only for someone who asks about a described machine, lest it be taken for the wall time.
std::string modelled_lines(const Summary& summary) {
  const bool wanted = std::ranges::any_of(summary.devices, &DeviceReport::simulated) ||
                      std::ranges::any_of(std::array{"-dia_machine", "-dia_host_", "-dia_network_"},
                                          [&](const char* start) {
                                            return summary.options.find(start) != std::string::npos;
                                          });
  const std::optional<JobCost> cost = wanted ? cost_of_job(summary.devices) : std::nullopt;
  if (!cost) return {};
  const auto split = [](const Tally<Component>& parts, std::string_view unit) {
    std::string text = fmt::format("{:.3g} {}:", parts.total(), unit);
    for (const Component part : all_of_kind<Component>()) {
      text += fmt::format(" {} {:.3g},", name_of(part), parts[part]);
    }
    text.pop_back();
    return text;
  };
  const std::string caveat = caveat_of(summary, *cost);
  return line("modelled", fmt::format("{}; limited by {}", split(by_component(cost->seconds), "s"),
                                      name_of(limit_of(cost->seconds)))) +
         line("", split(cost->joules, "J")) + (caveat.empty() ? "" : line("", caveat));
}

}  // namespace

std::string summary_table(const Summary& summary) {
  const MatrixPortrait& matrix = summary.matrix;
  std::string text =
      line("matrix", fmt::format("{}: {} x {}, {}", matrix.source, matrix.rows, matrix.columns,
                                 counted(matrix.nonzeros, "nonzero")));
  if (!summary.assumed.empty()) text += line("assumed", summary.assumed);
  text += device_lines(summary.devices);
  if (summary.evolve) text += line("method", method_text(*summary.evolve));
  if (const auto& solve = summary.solve) {
    if (solve->solver != "none")
      text += line("solver", solve->solver + " with " + solve->preconditioner);
    if (!solve->choice.empty()) text += line("choice", solve->choice);
    text += result_line(summary, *solve);
  }
  if (std::ranges::any_of(summary.devices, &DeviceReport::simulated)) {
    double link_seconds = 0;
    for (const DeviceReport& device : summary.devices) {
      link_seconds = std::max(link_seconds, device.totals.simulated.link_seconds);
    }
    text += line("simulated",
                 fmt::format("{:.3g} s and {:.3g} J on the device, {:.3g} s on its host link",
                             summary.simulated_seconds, summary.joules, link_seconds));
  }
  text += modelled_lines(summary);
  const Timings& seconds = summary.seconds;
  text += line("seconds", fmt::format("read {:.2f}, plan {:.2f}, solve {:.2f}, write {:.2f}",
                                      seconds.read, seconds.plan, seconds.solve, seconds.write));
  if (!summary.output.empty()) text += line("output", summary.output);
  return text;
}

}  // namespace diasolve

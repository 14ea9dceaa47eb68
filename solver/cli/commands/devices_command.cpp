#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "devices/account/cluster.hpp"
#include "devices/device_choice.hpp"
#include "devices/device_list.hpp"
#include "devices/host/measure.hpp"
#include "outputs/json.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/options/options.hpp"

namespace diasolve {
namespace {

const Option machine_output{.name = "-output",
                            .help = "write the machines' constants to a file, for -dia_machine",
                            .placeholder = "FILE.json"};
const Option measure_option{
    .name = "-measure",
    .kind = Option::Kind::flag,
    .help = "describe the host by this machine's cores, cache and bandwidths"};

const char* name_of(Standing standing) {
  constexpr std::array names{"published", "second-hand", "derived", "assumed"};
  return names.at(static_cast<std::size_t>(standing));
}

Json as_json(const std::vector<Constant>& constants) {
  Json json = Json::array();
  for (const Constant& constant : constants) {
    json.push_back({{"name", constant.name},
                    {"value", constant.value},
                    {"unit", constant.unit},
                    {"standing", name_of(constant.standing)}});
  }
  return json;
}

std::string constant_lines(const std::string& machine, const std::vector<Constant>& constants,
                           bool have_options) {
  std::string text =
      have_options ? fmt::format("  constants, each of which -dia_{}_NAME overrides:\n", machine)
                   : "";
  for (const Constant& constant : constants) {
    text += fmt::format("    {:<32} {:>10.6g} {:<14} {}\n", constant.name, constant.value,
                        constant.unit, name_of(constant.standing));
  }
  return text;
}

Json as_json(const Device& device, const Settings& settings) {
  const DeviceInfo& info = device.info();
  Json json{{"name", info.name},       {"summary", info.summary},  {"simulated", info.simulated},
            {"kernels", info.kernels}, {"options", Json::array()}, {"constants", Json::array()}};
  for (const Option& option : info.options) {
    json["options"].push_back(
        {{"name", option.name}, {"default", option.fallback}, {"help", option.help}});
  }
  json["constants"] = as_json(device.constants(settings));
  if (const auto hardware = device.look_for_hardware(settings)) {
    json["hardware"] = Json::array();
    for (const auto& [description, used] : *hardware) {
      json["hardware"].push_back({{"description", description}, {"used", used}});
    }
  }
  return json;
}

std::string as_text(const Device& device, const Settings& settings) {
  const DeviceInfo& info = device.info();
  std::string text = fmt::format("{}: {}\n  kernels: {}\n", info.name, info.summary,
                                 fmt::join(info.kernels, ", "));
  if (const auto hardware = device.look_for_hardware(settings)) {
    if (hardware->empty()) text += "  found: nothing\n";
    for (const auto& [description, used] : *hardware) {
      text += fmt::format("  found: {}{}\n", description, used ? "" : "; not used");
    }
  }
  const std::string constant_prefix = fmt::format("-dia_{}_", info.name);
  const std::vector<Constant> constants = device.constants(settings);
  std::vector<Option> options = info.options;
  for (const Constant& constant : constants) {
    std::erase_if(options, [&](const Option& option) {
      return option.name == constant_prefix + constant.name;
    });
  }
  return text + option_lines(options) +
         constant_lines(info.name, constants, options.size() < info.options.size());
}

/// One machine's member of the file: a line for each constant, and for each other option of its
/// own that has been given.
std::string file_member(const std::string& machine, const std::vector<Option>& options,
                        const std::vector<Constant>& constants, const Settings& settings) {
  const std::string prefix = "-dia_" + machine + "_";
  std::vector<std::string> lines;
  for (const Option& option : options) {
    if (!option.name.starts_with(prefix)) continue;
    const std::string name = option.name.substr(prefix.size());
    const auto constant = std::ranges::find(constants, name, &Constant::name);
    if (constant != constants.end()) {
      lines.push_back(fmt::format(R"(    "{}": {{"value": {}, "unit": "{}", "standing": "{}"}})",
                                  name, constant->value, constant->unit,
                                  name_of(constant->standing)));
    } else if (settings.has(option)) {
      lines.push_back(fmt::format(R"(    "{}": {})", name, to_text(settings.text(option))));
    }
  }
  return fmt::format("  \"{}\": {{\n{}\n  }}", machine, fmt::join(lines, ",\n"));
}

/// The host, the network, and the simulated devices that -dia_device names, or else all.
std::string machine_file(const Settings& settings) {
  const bool named = settings.has(device_option);
  const std::vector<const Device*> listed = choose_device(0, settings).listed;
  std::vector<std::string> members;
  if (named) members.push_back(R"(  "device": )" + to_text(settings.text(device_option)));
  for (const Device* device : all_devices()) {
    const DeviceInfo& info = device->info();
    const bool wanted = info.simulated && (!named || std::ranges::count(listed, device) > 0);
    if (!wanted && device != all_devices().front()) continue;
    members.push_back(file_member(info.name, info.options, device->constants(settings), settings));
  }
  const auto& network = network_description();
  members.push_back(
      file_member("network", network.options(), network.constants(settings), settings));
  return fmt::format("{{\n{}\n}}\n", fmt::join(members, ",\n"));
}

void describe_machines(Session& session) {
  Settings& settings = session.settings;
  const std::filesystem::path path = settings.text(machine_output);
  if (settings.has(machine_output) && path.extension() != ".json") {
    throw InputError(
        fmt::format("-output takes a name that ends in .json, not '{}'", path.string()));
  }
  if (settings.flag(measure_option)) measure_host(settings);
  if (settings.has(machine_output)) {
    publish_text(path, machine_file(settings));
    session.console.notice("wrote " + path.string());
    if (!settings.flag(options::json)) return;
  }
  Json devices = Json::array();
  std::string text;
  for (const Device* device : all_devices()) {
    devices.push_back(as_json(*device, settings));
    text += as_text(*device, settings) + '\n';
  }
  const std::vector<Constant> network = network_description().constants(settings);
  text +=
      "network: the modelled fat tree between nodes\n" + constant_lines("network", network, true);
  session.console.print(
      settings.flag(options::json)
          ? to_text({{"devices", devices}, {"network", {{"constants", as_json(network)}}}}) + '\n'
          : text);
}

ExitCode run_devices(Session& session) {
  session.line.refuse_unused("`devices`");
  on_first_rank(session, describe_machines);
  return ExitCode::done;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .usage = "[-json] [-measure] [-output FILE.json]",
          .summary = "list the devices, their kernels, options and constants",
          .options = {options::json, measure_option, machine_output},
          .takes_device = true,
          .run = run_devices};
}

}  // namespace diasolve

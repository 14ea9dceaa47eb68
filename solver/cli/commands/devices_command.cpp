#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "devices/device_list.hpp"
#include "outputs/json.hpp"
#include "solver/cli/command.hpp"
#include "solver/options/options.hpp"

namespace diasolve {
namespace {

const char* name_of(Standing standing) {
  constexpr std::array names{"published", "second-hand", "derived", "assumed"};
  return names.at(static_cast<std::size_t>(standing));
}

Json as_json(const Device& device, const Settings& settings) {
  const DeviceInfo& info = device.info();
  Json json{{"name", info.name},       {"summary", info.summary},  {"simulated", info.simulated},
            {"kernels", info.kernels}, {"options", Json::array()}, {"constants", Json::array()}};
  for (const Option& option : info.options) {
    json["options"].push_back(
        {{"name", option.name}, {"default", option.fallback}, {"help", option.help}});
  }
  for (const Constant& constant : device.constants(settings)) {
    json["constants"].push_back({{"name", constant.name},
                                 {"value", constant.value},
                                 {"unit", constant.unit},
                                 {"standing", name_of(constant.standing)}});
  }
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
  text += option_lines(options);
  if (options.size() < info.options.size()) {
    text += fmt::format("  constants, each of which {}NAME overrides:\n", constant_prefix);
  }
  for (const Constant& constant : constants) {
    text += fmt::format("    {:<32} {:>10.6g} {:<14} {}\n", constant.name, constant.value,
                        constant.unit, name_of(constant.standing));
  }
  return text;
}

ExitCode run_devices(Session& session) {
  session.line.refuse_unused("`devices`");
  Json devices = Json::array();
  std::string text;
  for (const Device* device : all_devices()) {
    devices.push_back(as_json(*device, session.settings));
    if (!text.empty()) text += '\n';
    text += as_text(*device, session.settings);
  }
  session.console.print(
      session.settings.flag(options::json) ? to_text({{"devices", devices}}) + '\n' : text);
  return ExitCode::done;
}

}  // namespace

Command devices_command() {
  return {.name = "devices",
          .usage = "[-json]",
          .summary = "list the devices, their kernels, options and constants",
          .options = {options::json},
          .takes_device = true,
          .run = run_devices};
}

}  // namespace diasolve

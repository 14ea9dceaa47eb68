#include "solver/petsc/machine_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "devices/account/cluster.hpp"
#include "devices/device_choice.hpp"
#include "devices/device_list.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

struct Described {
  std::vector<Option> options;
  std::vector<Constant> constants;
};

std::map<std::string, Described> described_machines() {
  std::map<std::string, Described> all{
      {"network", {network_description().options(), network_description().constants({})}}};
  for (const Device* device : all_devices()) {
    all[device->info().name] = {device->info().options, device->constants({})};
  }
  return all;
}

/// A value that was given outside the file wins, but the file's must be sound all the same.
void offer(Settings& settings, const Option& option, const nlohmann::json& value) {
  if (value.is_structured() || value.is_null()) {
    throw InputError(fmt::format("{} needs one value, not {}", option.name, value.type_name()));
  }
  Settings unused;
  (settings.has(option) ? unused : settings)
      .set(option, value.is_string() ? value.get<std::string>() : value.dump());
}

void load_machine(Settings& settings, const std::string& name, const Described& machine,
                  const nlohmann::json& entries) {
  if (!entries.is_object()) throw InputError(name + " needs an object of constants");
  const std::string prefix = "-dia_" + name + "_";
  std::vector<std::string> known;
  for (const Option& option : machine.options) {
    if (option.name.starts_with(prefix)) known.push_back(option.name.substr(prefix.size()));
  }
  for (const auto& [key, entry] : entries.items()) {
    const auto option = std::ranges::find(machine.options, prefix + key, &Option::name);
    if (option == machine.options.end()) throw InputError(name + ": " + unknown_name(key, known));
    if (!entry.is_object()) {
      offer(settings, *option, entry);
      continue;
    }
    const auto constant = std::ranges::find(machine.constants, key, &Constant::name);
    const std::string unit = constant == machine.constants.end() ? "" : constant->unit;
    if (entry.contains("unit") && entry["unit"] != unit) {
      throw InputError(fmt::format("{}'s {} is in '{}', not {}; convert the value", name, key, unit,
                                   entry["unit"].dump()));
    }
    if (!entry.contains("value"))
      throw InputError(fmt::format("{}'s {} needs a member \"value\"", name, key));
    offer(settings, *option, entry["value"]);
  }
}

void load_machines(Settings& settings, const std::string& path) {
  std::ifstream file(path);
  if (std::error_code unknown; !file || std::filesystem::is_directory(path, unknown)) {
    throw InputError("it cannot be read; `diasolve devices -output FILE.json` writes one");
  }
  // The parser would keep only the last of two members with one name.
  std::vector<std::set<std::string>> open_objects;
  using ParseEvent = nlohmann::json::parse_event_t;
  const auto refuse_repeats = [&](int, ParseEvent event, nlohmann::json& part) {
    if (event == ParseEvent::object_start) open_objects.emplace_back();
    if (event == ParseEvent::object_end) open_objects.pop_back();
    if (event == ParseEvent::key && !open_objects.back().insert(part.get<std::string>()).second)
      throw InputError(part.dump() + " is given twice; keep one");
    return true;
  };
  const nlohmann::json json = nlohmann::json::parse(file, refuse_repeats, true, true);
  if (!json.is_object()) throw InputError("it must hold an object, with a member for each machine");
  const std::map<std::string, Described> machines = described_machines();
  std::vector<std::string> known{"device"};
  for (const auto& machine : machines) known.push_back(machine.first);
  for (const auto& [name, entries] : json.items()) {
    if (std::ranges::count(known, name) == 0) throw InputError(unknown_name(name, known));
    if (name == "device") {
      offer(settings, device_option, entries);
    } else {
      load_machine(settings, name, machines.at(name), entries);
    }
  }
}

}  // namespace

void load_machine_file(Settings& settings) {
  if (!settings.has(machine_option)) return;
  const std::string path = settings.text(machine_option);
  const auto refusal = [&](std::string_view cause) {
    return InputError(fmt::format("{} {}: {}", machine_option.name, path, cause));
  };
  try {
    load_machines(settings, path);
  } catch (const InputError& error) {
    throw refusal(error.what());
  } catch (const nlohmann::json::exception& error) {
    // What follows the library's own label, without the text last read, which may be any bytes.
    const std::string_view told = error.what();
    const std::size_t start = told.find("] ") + 2;
    throw refusal(told.substr(start, told.find("; last read") - start));
  }
}

}  // namespace diasolve

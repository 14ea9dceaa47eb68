#include "solver/cli/sweep/variations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "devices/device_choice.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

constexpr std::size_t most_points = 10'000;
constexpr std::string_view device_prefix = "-dia_";

std::vector<std::string> split_at_commas(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text + ',');
  for (std::string word; std::getline(stream, word, ',');) words.push_back(word);
  return words;
}

/// A constant of a device that no point uses has no name, since varying it would change nothing.
std::map<std::string, std::vector<Option>> options_by_name(
    std::span<const Option> variables, const std::vector<std::string>& devices) {
  std::map<std::string, std::vector<Option>> named;
  for (const Option& option : variables) named[option.name.substr(1)] = {option};
  for (const Option& option : shared_device_options()) {
    if (option.name != machine_option.name)
      named[option.name.substr(device_prefix.size())] = {option};
  }
  const std::set<std::string> in_use(devices.begin(), devices.end());
  std::set<std::string> machines{"host", "network"};
  machines.insert(devices.begin(), devices.end());
  for (const Option& option : all_device_options()) {
    for (const std::string& machine : machines) {
      const std::string prefix = fmt::format("{}{}_", device_prefix, machine);
      if (!option.name.starts_with(prefix)) continue;
      named[option.name.substr(device_prefix.size())] = {option};
      // The host's go by their short names only where it is the one device.
      if (in_use.contains(machine) && (machine != "host" || in_use.size() == 1)) {
        named[option.name.substr(prefix.size())].push_back(option);
      }
    }
  }
  return named;
}

}  // namespace

Variations::Variations(std::span<const std::string> typed, std::span<const Option> variables,
                       const Settings& settings) {
  std::vector<std::string> devices = split_at_commas(settings.text(device_option));
  for (const std::string& text : typed) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos) {
      throw InputError(
          fmt::format("-vary takes NAME=A,B,..., as in ddr_bandwidth=50,100,200; not '{}'", text));
    }
    List& list =
        lists_.emplace_back(List{text.substr(0, equals), split_at_commas(text.substr(equals + 1))});
    if (list.name.starts_with("dia_")) list.name.erase(0, 4);
    if (list.name == "device") devices = list.values;
    if (size() > most_points) {
      throw InputError(
          fmt::format("-vary gives more than {} points; shorten its lists", most_points));
    }
  }
  const auto named = options_by_name(variables, devices);
  std::set<std::string> met;
  for (List& list : lists_) {
    if (!named.contains(list.name)) {
      std::vector<std::string> known;
      known.reserve(named.size());
      for (const auto& entry : named) known.push_back(entry.first);
      throw InputError(fmt::format("-vary: {} A device's constants need its -dia_device",
                                   unknown_name(list.name, known)));
    }
    list.options = named.at(list.name);
    for (const Option& option : list.options) {
      if (!met.insert(option.name).second) throw InputError("-vary names " + list.name + " twice");
      for (const std::string& value : list.values) Settings().set(option, value);
    }
  }
}

std::vector<std::string> Variations::names() const {
  std::vector<std::string> all(lists_.size());
  std::ranges::transform(lists_, all.begin(), &List::name);
  return all;
}

std::size_t Variations::size() const {
  std::size_t count = 1;
  for (const List& list : lists_) count *= list.values.size();
  return count;
}

std::vector<std::string> Variations::values(std::size_t point) const {
  std::vector<std::string> chosen(lists_.size());
  for (std::size_t i = lists_.size(); i-- > 0; point /= lists_[i].values.size()) {
    chosen[i] = lists_[i].values[point % lists_[i].values.size()];
  }
  return chosen;
}

Settings Variations::apply(std::size_t point, Settings settings) const {
  const std::vector<std::string> chosen = values(point);
  for (std::size_t i = 0; i < lists_.size(); ++i) {
    for (const Option& option : lists_[i].options) settings.set(option, chosen[i]);
  }
  return settings;
}

}  // namespace diasolve

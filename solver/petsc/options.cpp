#include "solver/petsc/options.hpp"

#include <sstream>

#include "solver/petsc/failure.hpp"
#include "solver/petsc/machine_file.hpp"
#include "support/agreement.hpp"

namespace diasolve {

std::optional<std::string> find_option(const std::string& name, const std::string& prefix) {
  const char* value = nullptr;
  PetscBool found = PETSC_FALSE;
  check(PetscOptionsFindPair(nullptr, prefix.empty() ? nullptr : prefix.c_str(), name.c_str(),
                             &value, &found));
  if (!found) return {};
  return value ? value : "";
}

Settings read_settings(std::span<const Option> options, const std::string& prefix) {
  Settings settings;
  for (const Option& option : options) {
    std::optional<std::string> value = find_option(option.name, prefix);
    if (!value) value = find_option(option.name);
    if (value) settings.set(option, *value);
  }
  load_machine_file(settings);
  return settings;
}

DeviceChoice device_from_options(MPI_Comm comm, const std::string& prefix) {
  return choose_device(rank_in(comm), read_settings(all_device_options(), prefix));
}

std::string options_in_effect() {
  char* text = nullptr;
  check(PetscOptionsGetAll(nullptr, &text));
  std::string options = text ? text : "";
  check(PetscFree(text));
  options.erase(options.find_last_not_of(' ') + 1);
  return options;
}

std::vector<std::string> option_names() {
  std::istringstream words(options_in_effect());
  std::vector<std::string> names;
  for (std::string word; words >> word;) {
    if (word.starts_with('-')) names.push_back(word);
  }
  return names;
}

}  // namespace diasolve

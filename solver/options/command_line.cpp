#include "solver/options/command_line.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "solver/options/petsc_names.hpp"
#include "solver/petsc/failure.hpp"
#include "solver/petsc/machine_file.hpp"
#include "solver/petsc/options.hpp"
#include "support/collective.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

/// Lower case and with a dash, since PETSc ignores case.
std::vector<std::string> names_not_used(PetscOptions database) {
  PetscInt count = 0;
  char** names = nullptr;
  char** values = nullptr;
  check(PetscOptionsLeftGet(database, &count, &names, &values));
  std::vector<std::string> result;
  for (const char* name : std::span(names, count)) {
    result.push_back(lower_case(std::string("-") + name));
  }
  check(PetscOptionsLeftRestore(database, &count, &names, &values));
  return result;
}

bool is_key(const char* word) {
  PetscBool key = PETSC_FALSE;
  check(PetscOptionsValidKey(word, &key));
  return key;
}

/// "--ksp_type=cg" gives "-ksp_type".
std::string as_meant(const std::string& name) {
  const std::string bare = name.substr(0, name.find('='));
  return '-' + bare.substr(std::min(bare.find_first_not_of('-'), bare.size()));
}

/// Whether a name that is not ours is worth refusing before any input is read. All others wait
/// until PETSc can say whether anything has used them.
bool is_a_slip(const std::string& name, std::span<const Option> ours) {
  if (name != as_meant(name) || name.starts_with("-dia_")) return true;
  return std::ranges::any_of(ours, [&](const Option& option) {
    const bool also_petscs = option.name.starts_with("-ksp_") || option.name.starts_with("-ts_");
    return edit_distance(name, option.name) <= (also_petscs || name.size() < 7 ? 1U : 2U) &&
           !is_read_late(name);
  });
}

}  // namespace

CommandLine::CommandLine(MPI_Comm comm, std::span<char*> arguments, Warn warn)
    : comm_(comm), warn_(std::move(warn)) {
  PetscOptions typed = nullptr;
  check(PetscOptionsCreate(&typed));
  check(
      PetscOptionsInsertArgs(typed, static_cast<int>(arguments.size()) - 1, arguments.data() + 1));
  for (std::string& name : names_not_used(typed)) typed_.insert(std::move(name));
  check(PetscOptionsDestroy(&typed));

  for (std::size_t i = 2; i < arguments.size(); ++i) {
    if (is_key(arguments[i])) continue;
    if (is_key(arguments[i - 1])) {
      values_[lower_case(arguments[i - 1])].emplace_back(arguments[i]);
    } else {
      files_.emplace_back(arguments[i]);
    }
  }
  // Ranks may differ in their environments, but must ask about the same names.
  all_ = names_not_used(nullptr);
  all_.resize(reduce(comm, MPI_MAX, rank_in(comm) == 0 ? std::ssize(all_) : 0));
  for (std::string& name : all_) broadcast(comm, name);
}

void CommandLine::complain(const std::string& name, const std::string& message) {
  if (typed_.contains(name)) throw InputError(message);
  warn_(message + " (it came from the environment or .petscrc, and is ignored)");
  check(PetscOptionsClearValue(nullptr, name.c_str()));
  std::erase(all_, name);
}

Settings CommandLine::read(const std::string& command, std::span<const Option> options,
                           std::span<const Option> of_other_commands) {
  for (const Option& option : options) known_names_.push_back(option.name);
  const std::vector<std::string>& petscs = common_petsc_options();
  known_names_.insert(known_names_.end(), petscs.begin(), petscs.end());

  for (const std::string& name : std::vector(all_)) {
    if (std::ranges::count(options, name, &Option::name) > 0) continue;
    if (std::ranges::count(of_other_commands, name, &Option::name) > 0) {
      complain(name, fmt::format("{0} is not an option of `{1}`; see `diasolve {1} --help`", name,
                                 command));
    } else if (is_a_slip(name, options)) {
      const bool joined = name.find('=') != std::string::npos;
      complain(name, fmt::format("option {} is not known; did you mean {}?{}", name,
                                 nearest_name(as_meant(name), known_names_),
                                 joined ? " A value follows after a space" : ""));
    }
  }

  Settings settings;
  for (const Option& option : options) {
    const std::optional<std::string> value = find_option(option.name);
    if (!value) continue;
    try {
      settings.set(option, *value);
    } catch (const InputError& error) {
      complain(option.name, error.what());
      continue;
    }
    // PETSc reads some of these too, and does not take 1e5 for a whole number.
    if (option.kind == Option::Kind::integer) {
      const std::string digits = std::to_string(settings.integer(option));
      check(PetscOptionsSetValue(nullptr, option.name.c_str(), digits.c_str()));
      find_option(option.name);
    }
  }
  agree(comm_, [&] { load_machine_file(settings); });
  return settings;
}

std::vector<std::string> CommandLine::unused() const {
  const std::vector<std::string> here = names_not_used(nullptr);
  std::vector<int> everywhere;
  everywhere.reserve(all_.size());
  for (const std::string& name : all_) {
    everywhere.push_back(std::ranges::count(here, name) > 0 && !is_read_late(name));
  }
  MPI_Allreduce(MPI_IN_PLACE, everywhere.data(), static_cast<int>(everywhere.size()), MPI_INT,
                MPI_MIN, comm_);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < all_.size(); ++i) {
    if (everywhere[i] != 0) names.push_back(all_[i]);
  }
  return names;
}

void CommandLine::refuse_unused(const std::string& user) {
  for (const std::string& name : unused()) {
    const std::string nearest = nearest_name(name, known_names_);
    complain(name, nearest == name
                       ? fmt::format("option {} is not used by {}; remove it", name, user)
                       : fmt::format("option {} is not known to {}; did you mean {}?", name, user,
                                     nearest));
  }
}

}  // namespace diasolve

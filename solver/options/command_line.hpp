#pragma once

#include <mpi.h>

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "support/options.hpp"

namespace diasolve {

/// PETSc's options database, held to account: PETSc itself ignores what it does not know. A fault
/// in an option that was typed, or is in a typed -options_file, is an InputError on every rank. One
/// in an option from the environment or .petscrc is a warning.
class CommandLine {
 public:
  using Warn = std::function<void(const std::string&)>;

  /// `arguments` start with the program and the command. PETSc must be running.
  CommandLine(MPI_Comm comm, std::span<char*> arguments, Warn warn);

  /// The words that follow no option.
  const std::vector<std::string>& files() const { return files_; }

  /// Every value that was typed for an option. PETSc keeps only the last.
  std::vector<std::string> typed_values(const std::string& name) { return values_[name]; }

  /// Reads the command's options, and refuses misspellings of them.
  Settings read(const std::string& command, std::span<const Option> options,
                std::span<const Option> of_other_commands);

  /// Collective. Whether `refuse_unused` has anything to say.
  bool any_unused() const { return !unused().empty(); }
  /// Collective. Refuses what no rank has used, once the solver is set up. `user` names that
  /// solver.
  void refuse_unused(const std::string& user);

 private:
  std::vector<std::string> unused() const;
  void complain(const std::string& name, const std::string& message);

  MPI_Comm comm_;
  Warn warn_;
  std::set<std::string> typed_;
  std::vector<std::string> all_;
  std::vector<std::string> files_;
  std::map<std::string, std::vector<std::string>> values_;
  std::vector<std::string> known_names_;
};

}  // namespace diasolve

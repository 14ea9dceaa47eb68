#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace diasolve {

struct ChildEnd {
  int status = 0;
  int signal = 0;  // that ended it, if any did
};

/// Runs a program and waits for it. Nothing if it cannot be started. If `log` is given, the
/// program's standard error goes there.
std::optional<ChildEnd> run_child(std::vector<std::string> words,
                                  const std::filesystem::path& log = {});

/// The one that holds the running program.
std::filesystem::path program_folder();

}  // namespace diasolve

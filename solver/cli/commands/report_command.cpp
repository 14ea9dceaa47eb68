#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>
#include <stdexcept>

#include "solver/cli/command.hpp"
#include "support/child.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

const Option page_option{.name = "-output",
                         .fallback = "report.html",
                         .help = "the page; a name that ends in .png gets its main charts alone",
                         .placeholder = "FILE"};

// Exits with this where a module is missing or too old. A version manager's shim with no Python
// behind it exits with 126 or 127.
constexpr int unsuitable = 125;

// The working folder is taken off the path: a user's own scripts must not stand in for modules.
// The package's own folder is put on it, so that the report needs neither SciPy nor the module.
constexpr std::string_view launcher = R"(
import sys
sys.path[:] = [sys.argv[1]] + [folder for folder in sys.path if folder]
try:
    import h5py, matplotlib
    if sys.version_info < (3, 10) or matplotlib.__version_info__ < (3, 6):
        raise ImportError
except Exception:
    sys.exit({})
from report.main import main
sys.exit(main(sys.argv[2], sys.argv[3:]))
)";

/// The page's name, then the results'.
std::vector<std::string> read_files(std::span<char*> words) {
  Settings settings;
  std::vector<std::string> files;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string word = words[i];
    if (word == page_option.name) {
      settings.set(page_option, ++i < words.size() ? words[i] : "");
    } else if (word.starts_with('-')) {
      throw InputError(fmt::format("option {} is not known to `report`; did you mean {}?", word,
                                   page_option.name));
    } else {
      files.push_back(word);
    }
  }
  if (files.empty()) throw InputError("name a result, as in `diasolve report diasolve.h5`");
  files.insert(files.begin(), settings.text(page_option));
  return files;
}

/// The Python package that came with this program: in a build tree, or under its prefix.
fs::path package_folder() {
  const fs::path prefix = program_folder().parent_path();
  std::vector<fs::path> places{prefix / "python"};
  std::error_code missing;
  for (const char* libraries : {"lib", "lib64"}) {
    for (const fs::path& python : fs::directory_iterator(prefix / libraries, missing)) {
      if (!python.filename().string().starts_with("python3")) continue;
      places.insert(places.end(), {python / "site-packages", python / "dist-packages"});
    }
  }
  for (const fs::path& place : places) {
    if (fs::exists(place / "diasolve" / "report" / "main.py", missing)) return place / "diasolve";
  }
  throw InputError(fmt::format(
      "the report's files are not under {}; keep the program's bin and lib folders side by side",
      prefix.string()));
}

/// The one beside the program is that of its environment, activated or not. The first on the path
/// is often a private one without the system's modules.
std::vector<std::string> interpreters() {
  const char* const chosen = std::getenv("DIASOLVE_PYTHON");
  if (chosen && *chosen != '\0') return {chosen};
  const char* const path = std::getenv("PATH");
  std::istringstream folders(
      fmt::format("{}:{}:/usr/bin", program_folder().string(), path ? path : ""));
  std::vector<std::string> found;
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (!folder.empty()) found.push_back(folder + "/python3");
  }
  return found;
}

ExitCode run_report(std::span<char*> words) { return draw_report(read_files(words)); }

}  // namespace

ExitCode draw_report(const std::vector<std::string>& files) {
  std::vector<std::string> command{"", "-B", "-c", fmt::format(launcher, unsuitable),
                                   package_folder()};
  command.insert(command.end(), files.begin(), files.end());
  const std::vector<std::string> pythons = interpreters();
  for (const std::string& python : pythons) {
    command.front() = python;
    const std::optional<ChildEnd> end = run_child(command);
    if (end && end->signal != 0) {
      throw Error(ExitCode::fault, fmt::format("{} was ended by signal {}", python, end->signal));
    }
    if (end && end->status < unsuitable) return static_cast<ExitCode>(end->status);
  }
  throw InputError(fmt::format(
      "`report` needs Python 3.10 with h5py and matplotlib 3.6, or later ones, and {} them; "
      "install them (on Debian, python3-h5py and python3-matplotlib), or set DIASOLVE_PYTHON to a "
      "Python that has them",
      pythons.size() == 1 ? pythons.front() + " lacks" : "no python3 on the path has"));
}

Command report_command() {
  return {.name = "report",
          .usage = "RUN.h5 [MORE.h5 ...] [-output report.html]",
          .summary = "draw a result as one HTML page, or several results together",
          .options = {page_option},
          .run_alone = run_report};
}

}  // namespace diasolve

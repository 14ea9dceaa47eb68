#include <fmt/format.h>
#include <fmt/ranges.h>

#include "solver/cli/command.hpp"
#include "solver/petsc/options.hpp"

namespace diasolve {
namespace {

std::string value_of(const Option& option) {
  if (!option.placeholder.empty()) return option.placeholder;
  if (option.kind == Option::Kind::choice) return fmt::format("{}", fmt::join(option.choices, "|"));
  if (option.kind == Option::Kind::flag) return "";
  return option.kind == Option::Kind::integer ? "N" : "X";
}

}  // namespace

std::string option_lines(std::span<const Option> options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format("  {:<30} {}", option.name + ' ' + value_of(option), option.help);
    text += option.fallback.empty() ? "\n" : fmt::format(" [{}]\n", option.fallback);
  }
  return text;
}

std::string overview_help(const std::vector<Command>& commands) {
  std::string text =
      "diasolve: sparse linear systems on diagonal-adaptive kernels\n\n"
      "Usage: [mpirun -n N] diasolve COMMAND [OPTIONS]\n\n";
  for (const Command& command : commands) {
    text += fmt::format("  {:<10} {}\n", command.name, command.summary);
  }
  return text +
         "\nTry:  diasolve solve -problem poisson3d:64\n"
         "More: diasolve COMMAND --help, diasolve --version\n";
}

std::string command_help(const Command& command) {
  std::string text =
      fmt::format("diasolve {}: {}\n\nUsage: diasolve {} {}\n\n{}", command.name, command.summary,
                  command.name, command.usage, option_lines(command.options));
  if (command.takes_device) {
    text += option_lines(shared_device_options());
    text += "\n`diasolve devices` lists each device's kernels and options.\n";
  }
  if (command.stops_on_signal)
    text += "PETSc's own options work too, such as -ksp_monitor and -log_view.\n";
  return text;
}

}  // namespace diasolve

#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "outputs/console.hpp"
#include "solver/options/command_line.hpp"
#include "support/errors.hpp"

namespace diasolve {

struct GivenArrays;

/// What a command runs with. Its options have been read and checked.
struct Session {
  MPI_Comm comm;
  Console& console;
  CommandLine& line;
  Settings settings;
  GivenArrays* given = nullptr;  // in place of files, by a caller in the same process
};

struct Command {
  std::string name;
  std::string usage;  // what follows the name
  std::string summary;
  std::vector<Option> options;
  bool takes_device = false;     // and so the -dia_* options
  bool stops_on_signal = false;  // after a checkpoint
  ExitCode (*run)(Session&) = nullptr;
  /// In place of `run`, for a command that needs neither MPI nor PETSc. Takes the words after its
  /// name.
  ExitCode (*run_alone)(std::span<char*> words) = nullptr;
};

Command solve_command();
Command evolve_command();
Command multiply_command();
Command inspect_command();
Command compare_command();
Command sweep_command();
Command devices_command();
Command report_command();

/// `files` are the page's name, and then the results'. No Python that can draw is an InputError.
ExitCode draw_report(const std::vector<std::string>& files);

std::string option_lines(std::span<const Option> options);
std::string overview_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

}  // namespace diasolve

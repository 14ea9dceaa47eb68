#include <fmt/core.h>

#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <string_view>

#include "outputs/document.hpp"
#include "solver/cli/command.hpp"
#include "solver/cli/job/stop_signals.hpp"
#include "solver/cli/last_words.hpp"
#include "solver/options/options.hpp"
#include "solver/petsc/ksp_adapter.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"
#include "support/names.hpp"
#include "support/version.hpp"

namespace diasolve {
namespace {

std::vector<Command> all_commands() {
  return {solve_command(),   evolve_command(), multiply_command(), inspect_command(),
          compare_command(), sweep_command(),  devices_command(),  report_command()};
}

/// What the launcher says of the job, which is known before MPI starts.
int launcher_number(std::initializer_list<const char*> variables, int otherwise) {
  for (const char* variable : variables) {
    if (const char* value = std::getenv(variable)) return std::atoi(value);
  }
  return otherwise;
}

int launcher_rank() {
  return launcher_number({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}, 0);
}

bool has_word(std::span<char*> arguments, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(arguments.subspan(1), words) != arguments.end();
}

const Command* find_command(const std::vector<Command>& commands, std::string_view name) {
  const auto found = std::ranges::find(commands, name, &Command::name);
  return found == commands.end() ? nullptr : &*found;
}

/// Answers what needs neither MPI nor PETSc.
std::optional<ExitCode> answer_at_once(std::span<char*> arguments,
                                       const std::vector<Command>& commands) {
  Console console(launcher_rank() == 0);
  const std::string_view first = arguments.size() > 1 ? arguments[1] : "";
  const Command* command = find_command(commands, first);
  if (has_word(arguments, {"--version", "-version"})) {
    console.print(fmt::format("diasolve {} (PETSc {}.{}.{})\n", program_version,
                              PETSC_VERSION_MAJOR, PETSC_VERSION_MINOR, PETSC_VERSION_SUBMINOR));
    return ExitCode::done;
  }
  if (first == "help" || has_word(arguments, {"--help", "-help", "-h"})) {
    if (first == "help" && arguments.size() > 2) command = find_command(commands, arguments[2]);
    console.print(command ? command_help(*command) : overview_help(commands));
    return ExitCode::done;
  }
  if (command && command->run_alone) {
    return launcher_rank() == 0 ? command->run_alone(arguments.subspan(2)) : ExitCode::done;
  }
  if (command) return {};
  std::vector<std::string> names(commands.size());
  std::ranges::transform(commands, names.begin(), &Command::name);
  console.error(first.empty() || first.starts_with('-')
                    ? "a command comes first, as in `diasolve solve -problem poisson3d:64`; see "
                      "`diasolve --help`"
                    : "command " + unknown_name(first, names));
  // A rank that ends early with an error could have the first one killed before it has spoken.
  return launcher_rank() == 0 ? ExitCode::bad_input : ExitCode::done;
}

/// SuperLU_DIST, which PETSc may link, tells malloc never to give memory back. A run's peak would
/// then be the sum of its stages, and huge pages would be lost to reuse.
void return_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 1 << 16);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
}

void start_petsc(int argc, char** argv, bool stops_on_signal) {
  capture_petsc_errors();
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  // PETSc's handlers print stack traces, and take SIGTERM for a crash.
  if (!find_option("-no_signal_handler")) check(PetscPopSignalHandler());
  // A write past a size limit, or to a closed pipe, then fails and is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  if (stops_on_signal) catch_stop_signals();
  register_solver_types();
  // PETSc makes its own copy of the communicator anew whenever its last object has gone.
  Owned<Vec> keeper;
  check(VecCreate(PETSC_COMM_WORLD, keeper.out()));
  check(PetscObjectRegisterDestroy(as_object(keeper.release())));
}

ExitCode run(const Command& command, const std::vector<Command>& commands,
             std::span<char*> arguments, MPI_Comm comm, Console& console) {
  std::vector<Option> own = command.options;
  if (command.takes_device) std::ranges::copy(all_device_options(), std::back_inserter(own));
  std::vector<Option> others;
  for (const Command& other : commands)
    std::ranges::copy(other.options, std::back_inserter(others));

  CommandLine line(comm, arguments, [&](const std::string& message) { console.warn(message); });
  for (const char* file : {".petscrc", "petscrc"}) {
    if (file_exists(file) && !find_option("-skip_petscrc")) {
      console.notice(fmt::format("options in ./{} apply to this run", file));
    }
  }
  Session session{comm, console, line, line.read(command.name, own, others)};
  if (!line.files().empty()) {
    throw InputError(fmt::format("'{}' follows no option; see `diasolve {} --help`",
                                 line.files().front(), command.name));
  }
  if (command.takes_device) choose_device(0, session.settings);
  if (session.settings.flag(options::json)) console.reserve_output();
  return command.run(session);
}

ExitCode run_under_mpi(const Command& command, const std::vector<Command>& commands, int argc,
                       char** argv) {
  // Slurm sets the step's count under srun alone, and not for a program that a batch script starts.
  const int launched =
      launcher_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, 1);
  if (launched > 1 && size_of(MPI_COMM_WORLD) == 1) {
    Console(launcher_rank() == 0)
        .error(
            fmt::format("the launcher started {} processes, but they cannot see one another: it is "
                        "from another MPI than the one diasolve was built with; use that MPI's "
                        "mpirun, or srun with an --mpi that matches it",
                        launched));
    return launcher_rank() == 0 ? ExitCode::bad_input : ExitCode::done;
  }
  MPI_Comm spare = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &spare);
  Console console(rank_in(MPI_COMM_WORLD) == 0);
  try {
    start_petsc(argc, argv, command.stops_on_signal);
    const ExitCode code =
        run(command, commands, {argv, static_cast<std::size_t>(argc)}, MPI_COMM_WORLD, console);
    check(PetscFinalize());
    return code;
  } catch (const std::exception&) {
    return report_failure(spare, console);
  }
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) try {
  using namespace diasolve;
  const std::vector<Command> commands = all_commands();
  if (const auto code = answer_at_once({argv, static_cast<std::size_t>(argc)}, commands)) {
    return static_cast<int>(*code);
  }
  const Command& command = *find_command(commands, argv[1]);
  // Until PETSc is up, a stop request must not kill a job that would checkpoint.
  if (command.stops_on_signal) catch_stop_signals();
  return_freed_memory();
  // MPI's survey of the machine would start every OpenCL driver, which is slower than many solves.
  setenv("HWLOC_COMPONENTS", "-opencl,-gl", 0);
  start_hdf5();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const ExitCode code = run_under_mpi(command, commands, argc, argv);
  MPI_Finalize();
  return static_cast<int>(code);
} catch (const diasolve::Error& error) {
  diasolve::Console(true).error(error.what());
  return static_cast<int>(error.code());
}

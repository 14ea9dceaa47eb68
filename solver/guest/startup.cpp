#include "solver/guest/startup.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <string>

#include "solver/petsc/failure.hpp"

namespace diasolve {
namespace {

using Environment = std::map<std::string, std::string>;

Environment present_environment() {
  Environment variables;
  for (char** entry = environ; entry && *entry; ++entry) {
    const std::string_view text = *entry;
    const std::size_t sign = text.find('=');
    if (sign != std::string_view::npos)
      variables.emplace(text.substr(0, sign), text.substr(sign + 1));
  }
  return variables;
}

void restore(const Environment& earlier) {
  for (const auto& [name, value] : present_environment()) {
    const auto found = earlier.find(name);
    if (found == earlier.end()) {
      unsetenv(name.c_str());
    } else if (found->second != value) {
      setenv(name.c_str(), found->second.c_str(), 1);
    }
  }
}

/// MPI's variables would make each program that this one starts take itself for a part of the job,
/// so they are removed again.
void start_mpi_alone(int& provided) {
  const Environment earlier = present_environment();
  // Open MPI would otherwise start a daemon, and search for networks and warn of them.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  restore(earlier);
}

void start_mpi() {
  constexpr std::array launchers{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_RANK", "PMIX_RANK",
                                 "SLURM_STEP_NUM_TASKS"};
  int provided = 0;
  if (std::ranges::any_of(launchers, [](const char* name) { return std::getenv(name); })) {
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided);
  } else {
    start_mpi_alone(provided);
  }
  static const pid_t starter = getpid();
  std::atexit([] {
    int ended = 0;
    MPI_Finalized(&ended);
    // Not from a forked child, or from under a thread that is still solving.
    if (ended == 0 && getpid() == starter && petsc_turn().try_lock()) MPI_Finalize();
  });
}

/// PETSc's start and end both wait for its whole world, of which some ranks may never call us. So
/// it starts on this rank alone, and is never ended.
void start_petsc_alone() {
  static std::array<std::string, 2> words{"diasolve", "-no_signal_handler"};
  static std::array<char*, 3> pointers{words[0].data(), words[1].data(), nullptr};
  int count = words.size();
  char** arguments = pointers.data();
  PETSC_COMM_WORLD = MPI_COMM_SELF;
  const PetscErrorCode code = PetscInitialize(&count, &arguments, nullptr, nullptr);
  PETSC_COMM_WORLD = MPI_COMM_WORLD;
  check(code);
}

}  // namespace

std::recursive_mutex& petsc_turn() {
  // Never destroyed, since a host's own static objects may hold solvers.
  static auto* const turn = new std::recursive_mutex;
  return *turn;
}

bool host_has_ended() {
  int mpi_ended = 0;
  MPI_Finalized(&mpi_ended);
  return mpi_ended != 0 || PetscFinalizeCalled;
}

void start_as_guest() {
  if (host_has_ended())
    throw InputError("this program has finalised MPI or PETSc; call diasolve before that");
  int mpi_started = 0;
  MPI_Initialized(&mpi_started);
  if (mpi_started == 0) start_mpi();
  if (!PetscInitializeCalled) start_petsc_alone();
}

}  // namespace diasolve

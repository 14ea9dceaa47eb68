#include "solver/guest/guest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "solver/guest/startup.hpp"
#include "solver/options/petsc_names.hpp"
#include "solver/options/solver_options.hpp"
#include "solver/petsc/options.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

/// While it lives, these are the options that PETSc's objects read.
class OptionsInEffect {
 public:
  OptionsInEffect(PetscOptions options, bool& running) : running_(running) {
    check(PetscOptionsPush(options));
    running_ = true;
  }
  OptionsInEffect(const OptionsInEffect&) = delete;
  ~OptionsInEffect() {
    running_ = false;
    static_cast<void>(PetscOptionsPop());
    // What a monitor has printed should come before what the host prints next.
    std::fflush(stdout);
  }

 private:
  bool& running_;
};

void refuse_program_options() {
  const std::vector<Option> of_a_job = options::of_a_job();
  for (const std::string& typed : option_names()) {
    const std::string name = lower_case(typed);
    if (is_read_at_exit(name) || std::ranges::count(of_a_job, name, &Option::name) > 0) {
      throw InputError(name + " is for the diasolve program, and has no use in a call; remove it");
    }
  }
}

}  // namespace

Guest::Guest(std::optional<int> comm, const std::string& command, std::vector<std::string> words,
             std::vector<Option> options) {
  const std::scoped_lock turn(petsc_turn());
  int mpi_started = 0;
  MPI_Initialized(&mpi_started);
  if (comm && mpi_started == 0)
    throw InputError("a communicator was given, but MPI has not been started");
  try {
    start_as_guest();
    if (comm) {
      const MPI_Comm given = MPI_Comm_f2c(*comm);
      // Open MPI gives a null pointer for a number that is no handle.
      if (given == MPI_COMM_NULL || given == MPI_Comm())
        throw InputError("the communicator is null");
      MPI_Comm_dup(given, &comm_);
    }
    check(PetscOptionsCreate(&options_));
    run([&] { read_options(command, std::move(words), std::move(options)); });
  } catch (const std::exception&) {
    close();
    throw current_error();
  }
}

void Guest::read_options(const std::string& command, std::vector<std::string> words,
                         std::vector<Option> options) {
  words.insert(words.begin(), {"diasolve", command});
  std::vector<char*> arguments(words.size());
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  check(PetscOptionsInsertArgs(options_, static_cast<int>(words.size()) - 2, arguments.data() + 2));
  // Nothing comes from the environment, so there is nothing to warn of.
  line_.emplace(comm_, arguments, [](const std::string&) {});
  if (!line_->files().empty()) {
    throw InputError(fmt::format("'{}' follows no option; options are written as in -pc_type ilu",
                                 line_->files().front()));
  }
  refuse_program_options();
  std::ranges::copy(all_device_options(), std::back_inserter(options));
  settings_ = line_->read(command, options, {});
}

Guest::~Guest() {
  try {
    close();
  } catch (const Error&) {
    // It is in use by a solve that will never return, as when a callback ends the program.
  }
}

void Guest::run(const std::function<void()>& work) {
  const std::scoped_lock turn(petsc_turn());
  if (!options_) throw InputError("the solver has been closed");
  if (running_) throw InputError("a solver cannot be used from its own callback");
  try {
    start_as_guest();
    const ErrorCapture capture;
    const OptionsInEffect in_effect(options_, running_);
    // Each time, since a copy of libdiasolve in the same process gives its own types these names.
    register_solver_types();
    work();
  } catch (const std::exception&) {
    throw current_error();
  }
}

void Guest::close() {
  const std::scoped_lock turn(petsc_turn());
  if (host_has_ended()) {
    // Its destructors would call what is no longer there.
    if (kept_) static_cast<void>(new std::shared_ptr<void>(std::move(kept_)));
    options_ = nullptr;
    return;
  }
  if (options_) {
    run([&] { kept_.reset(); });
    static_cast<void>(PetscOptionsDestroy(&options_));
  }
  if (comm_ != MPI_COMM_SELF) MPI_Comm_free(&comm_);
  comm_ = MPI_COMM_SELF;
}

}  // namespace diasolve

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "solver/options/command_line.hpp"
#include "solver/petsc/versions.hpp"
#include "solver/run/run.hpp"

namespace diasolve {

/// The library within another program, for one solver or one run. It has a communicator and options
/// of its own, so it neither sees nor changes those of the host, or of another guest. Collective.
class Guest {
 public:
  /// `comm` is a Fortran handle, or absent for this process alone. `words` may name `options`, a
  /// device's and PETSc's. `command` is for messages.
  Guest(std::optional<int> comm, const std::string& command, std::vector<std::string> words,
        std::vector<Option> options);
  Guest(const Guest&) = delete;
  ~Guest();

  MPI_Comm comm() const { return comm_; }
  CommandLine& line() { return *line_; }
  const Settings& settings() const { return settings_; }

  /// Does `work` in its turn, with its options in effect. Any failure comes out as an Error.
  void run(const std::function<void()>& work);

  /// Makes, within `run`, what holds PETSc's objects. It lasts until `close`, or as long as the
  /// guest.
  template <class T, class... Arguments>
  T& keep(Arguments&&... arguments) {
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    kept_ = made;
    return *made;
  }
  /// Frees everything. Any later `run` is refused.
  void close();

 private:
  void read_options(const std::string& command, std::vector<std::string> words,
                    std::vector<Option> options);

  MPI_Comm comm_ = MPI_COMM_SELF;
  PetscOptions options_ = nullptr;
  std::optional<CommandLine> line_;
  Settings settings_;
  std::shared_ptr<void> kept_;
  bool running_ = false;
};

/// Holds a guest's options to account, and keeps the notices that the program would print.
class GuestObserver : public RunObserver {
 public:
  explicit GuestObserver(Guest& guest) : line_(guest.line()) {}

  bool has_unread_options() override { return line_.any_unused(); }
  void prepared(const std::string& solver) override { line_.refuse_unused(solver); }
  void notice(const std::string& message) override { notices.push_back(message); }

  std::vector<std::string> notices;

 private:
  CommandLine& line_;
};

}  // namespace diasolve

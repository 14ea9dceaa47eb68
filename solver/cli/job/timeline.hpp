#pragma once

#include "solver/cli/command.hpp"
#include "solver/run/run.hpp"

namespace diasolve {

struct ClockTrace;

/// What -timeline writes, if it is given. Collective.
class TimelineFile {
 public:
  /// Refuses a request that could not be served, before any input is read.
  explicit TimelineFile(Session& session);

  /// Simulates one more multiply and writes what each unit did. Starts to follow the modelled
  /// clock.
  void begin(const Meter& meter);
  /// Writes the file again, with that clock.
  void end();

 private:
  void write() const;

  Session& session_;
  std::string device_;
  Timeline timeline_;
  std::shared_ptr<ClockTrace> clock_;
};

}  // namespace diasolve

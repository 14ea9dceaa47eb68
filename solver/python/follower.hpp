#pragma once

#include <exception>
#include <functional>

#include "outputs/run_log.hpp"
#include "outputs/summary.hpp"
#include "solver/cli/command.hpp"
#include "solver/guest/guest.hpp"

namespace diasolve::python {

/// The interpreter's part in a run. Either may throw, which stops the run on all ranks.
struct Hooks {
  /// Of each iteration and its residual, or each step and its time. May be empty.
  std::function<void(std::int64_t number, double value)> tell;
  /// Ten times a second.
  std::function<void()> check_signals;
};

/// A run's result, in plain memory.
struct Record {
  Document document;  // as a file would hold it, in attributes and wholes; whole on the first rank
  std::vector<Vector> solutions;
  std::vector<std::string> notices;
};

/// Follows a run as a Job does, but writes nothing. Collective.
class Follower : public GuestObserver {
 public:
  Follower(Guest& guest, RunLog::Kind kind, Hooks hooks);

  void begin(std::int64_t latest, const Meter& meter) override;
  void record(const LogEntry& entry) override;
  bool pause(const OfferState& offer, bool keep) override;

  /// `summary` has the command, the matrix's name and the time spent reading.
  Record end(const Session& session, Summary summary, RunResult& result, Document document);
  /// What a hook threw, if one did.
  void rethrow() const;

 private:
  void attempt(const std::function<void()>& hook);

  MPI_Comm comm_;
  RunLog::Kind kind_;
  Hooks hooks_;
  RunLog log_;
  const Meter* meter_ = nullptr;
  Stopwatch since_check_;
  std::exception_ptr thrown_;
};

}  // namespace diasolve::python

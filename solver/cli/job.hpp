#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "outputs/output_lock.hpp"
#include "outputs/saved_run.hpp"
#include "outputs/summary.hpp"
#include "solver/cli/command.hpp"
#include "solver/cli/reordering.hpp"
#include "solver/krylov/observer.hpp"
#include "solver/petsc/device_operator.hpp"

namespace diasolve {

/// One run's dealings with its output folder: the lock, the log, checkpoints, stop requests and the
/// result. Every method is collective.
class Job {
 public:
  /// Takes the lock and tries the folder. `inputs` are options whose files the result must not
  /// replace.
  Job(Session& session, std::string command, RunLog::Kind kind, std::span<const Option> inputs);

  const OutputPaths& paths() const { return paths_; }
  Summary& summary() { return summary_; }

  /// Names the system, and the rows that its vectors have here. State is saved in the user's
  /// order and loaded in that of `order`, which must outlive the job's use.
  void identify(std::uint64_t fingerprint, const Share& rows, const Reordering& order);

  struct Resumed {
    std::unique_ptr<SavedRun> state;  // null on a fresh start
    bool from_result = false;
  };
  /// With -resume: the newest sound checkpoint, or else the result. `vouch` may throw an
  /// AgreedError to find a checkpoint unsound.
  Resumed find_saved(const std::function<void(SavedRun&)>& vouch = {});

  /// This rank's device, with the kernel that the saved run had there.
  DeviceChoice device(const Resumed& resumed) const;

  /// The operators whose multiplies count, the main one first. It takes over the saved totals.
  void watch(std::vector<DeviceOperator*> operators, const Resumed& resumed);

  /// Starts the log. `number` is the latest iteration or step that it has already, if any.
  void begin(std::int64_t number = -1);
  void record(const LogEntry& entry);

  /// A point at which the state can be saved, after `record`. Returns whether the job is to stop.
  /// With `keep`, or to stop, it writes a checkpoint.
  bool pause(const OfferState& offer, bool keep);
  /// Called just before each checkpoint, to publish what it will count on and add to it.
  std::function<void(Document&)> before_checkpoint;

  /// Publishes a file of this job, in the -io_mode asked for.
  void write(const Document& document, const std::filesystem::path& path,
             const std::filesystem::path& keep_as = {});

  /// Ends the log, and brings the ranks' figures into the summary.
  void close();
  /// Adds the summary, the log and /restart to `result`, and publishes it.
  void publish_result(Document result, const OfferState& offer, bool keep_checkpoints);
  /// Reports a saved run as it stands, with nothing more done.
  void summarise(const SavedRun& saved);
  /// Prints the summary, and the advice of a run that failed.
  ExitCode end() const;
  ExitCode end_stopped() const;

 private:
  void print_summary() const;
  MultiplyTotals totals() const;
  std::vector<DeviceReport> gather_devices() const;
  std::unique_ptr<SavedRun> open(const std::filesystem::path& path);
  void require_same_system(const SavedRun& saved) const;
  bool exists(const std::filesystem::path& path) const;
  const DeviceReport* saved_report(const Resumed& resumed, const std::string& device) const;
  void checkpoint(const OfferState& offer);

  Session& session_;
  OutputPaths paths_;
  std::optional<OutputLock> lock_;
  RunLog log_;
  RunIdentity identity_;
  Share rows_;
  Renumber to_user_order_;
  Renumber to_solver_order_;
  std::vector<DeviceOperator*> operators_;
  Summary summary_;
  IoMode io_mode_;

  std::int64_t checkpoint_every_;  // 0 for never
  double checkpoint_seconds_;      // infinite for never
  LogEntry latest_;
  std::int64_t checkpointed_at_ = -1;
  bool latest_checkpoint_is_sound_ = true;
  std::int64_t next_exchange_ = 0;
  std::int64_t last_exchange_ = 0;
  Stopwatch since_exchange_;
  Stopwatch since_checkpoint_;
  Stopwatch since_begin_;
};

}  // namespace diasolve

#pragma once

#include <optional>

#include "outputs/output_lock.hpp"
#include "outputs/summary.hpp"
#include "solver/cli/job/pacer.hpp"
#include "solver/cli/job/resume.hpp"
#include "solver/cli/job/timeline.hpp"
#include "solver/run/run.hpp"

namespace diasolve {

/// Follows a run of the library for a command: it keeps the log and the checkpoints, and publishes
/// the result. Collective.
class Job : public RunObserver {
 public:
  /// Takes the lock and tries the folder. `inputs` are options whose files the result must not
  /// replace.
  Job(Session& session, const std::string& command, RunLog::Kind kind,
      std::span<const Option> inputs);

  /// Says that the inputs have been read, and what the matrix is called.
  void has_read(std::string source, std::string assumed = "");
  /// Publishes `document` with the result's state, and prints the summary.
  ExitCode end(const RunResult& result, Document document);

  SavedState recall(std::uint64_t fingerprint, const Share& rows) override;
  bool has_unread_options() override { return session_.line.any_unused(); }
  void prepared(const std::string& solver) override { session_.line.refuse_unused(solver); }
  void begin(std::int64_t latest, const Meter& meter) override;
  void record(const LogEntry& entry) override;
  bool pause(const OfferState& offer, bool keep) override;
  void notice(const std::string& message) override { session_.console.notice(message); }

 protected:
  /// May throw an AgreedError, to find a checkpoint unsound.
  virtual void vouch_for(SavedRun& /*checkpoint*/) {}
  /// Publishes what a checkpoint will count on, and adds to it.
  virtual void add_to_checkpoint(Document&) {}
  void write(const Document& document, const std::filesystem::path& path,
             const std::filesystem::path& keep_as = {});

  Session& session_;
  OutputPaths paths_;
  Resumed resumed_;

 private:
  void checkpoint(const OfferState& offer);
  void publish_result(const RunResult& result, Document document);
  void print_summary() const;

  std::optional<OutputLock> lock_;
  RunLog::Kind kind_;
  RunLog log_;
  RunIdentity identity_;
  Share rows_;
  Summary summary_;
  IoMode io_mode_;
  Pacer pacer_;
  TimelineFile timeline_;
  const Meter* meter_ = nullptr;
  LogEntry latest_;
  Stopwatch watch_;
};

/// Fills in what the result and its flushed log tell, once the summary has its devices.
void complete(Summary& summary, const RunResult& result, const RunLog& log);
/// What every result holds besides its vectors: the log, the summary and the devices' constants.
void add_records(Document& document, const Session& session, const Summary& summary,
                 const RunResult& result, const RunLog& log);

/// For a result. Good for as long as the vectors stay as they are.
Document::Shared as_dataset(const std::string& path, const RunResult& result);

}  // namespace diasolve

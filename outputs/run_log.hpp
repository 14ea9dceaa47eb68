#pragma once

#include <mpi.h>

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "outputs/document.hpp"
#include "outputs/files.hpp"
#include "outputs/spool.hpp"
#include "outputs/stored_file.hpp"
#include "support/run_records.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {

/// The log: one row an iteration or step, kept by the first rank and mirrored in a CSV file. Each
/// rank notes its own share of a row, and `flush` brings them together.
class RunLog {
 public:
  enum class Kind { iterations, steps };

  RunLog(MPI_Comm comm, Kind kind);
  /// A stored run's, on this rank alone.
  explicit RunLog(const StoredFile& file);
  RunLog(const RunLog&) = delete;
  /// Puts back the CSV file that `open` replaced, unless `commit` was called.
  ~RunLog();

  /// Takes over a stored run's rows. On the first rank.
  void load(const StoredFile& file);
  /// Collective. Starts the CSV file with the rows so far, and the next row's clock.
  /// The first row is charged with all modelled cost beyond `earlier`.
  void open(const std::filesystem::path& path, const MultiplyTotals& totals, const Ledger& earlier);
  /// In place of `open`, for a log that stays in memory.
  void start(const MultiplyTotals& totals, const Ledger& earlier = {});
  /// The earlier CSV file is no longer wanted: a file of this run has been published.
  void commit();

  void add(const LogEntry& entry, const MultiplyTotals& totals);
  /// Leaves the time since the last row out of the next.
  void skip_time() { clock_.lap(); }
  /// Collective.
  void flush();

  /// After a flush, on the first rank.
  void add_to(Document& document) const;
  double sum(const std::string& column) const;
  void write_csv(OutputFile& file) const;
  /// Whether this log was loaded, and is of the same run as `earlier`.
  bool continues(const RunLog& earlier) const;

 private:
  /// A rank's share of a row: figures of which the slowest rank's counts, and figures that add up.
  struct Slowest {
    double seconds, multiply_seconds, halo_seconds, multiplies, simulated_seconds;
  };
  struct Summed {
    double multiply_seconds, flops, bytes, joules, link_bytes, event_joules, idle_watts;
  };
  struct Column {
    std::string name;
    bool integers = false;
    double sum = 0;
  };

  void append_row(const LogEntry& entry, const Slowest& slowest, const Summed& summed,
                  const Tally<Component>& modelled, std::vector<double>& values) const;
  void write_rows(OutputFile& file, std::span<const double> values) const;
  void clear_rows();
  void add_up(std::span<const double> values);

  MPI_Comm comm_;
  Kind kind_;
  std::vector<Column> columns_;
  std::optional<Spool> rows_;            // on the first rank
  std::optional<double> first_seconds_;  // of a log that was loaded
  std::filesystem::path path_;
  std::unique_ptr<OutputFile> file_;
  bool committed_ = false;

  Stopwatch clock_;
  Slowest slowest_so_far_{};
  Summed summed_so_far_{};
  Tally<Component> modelled_so_far_;
  std::vector<LogEntry> entries_;
  std::vector<Slowest> slowest_;
  std::vector<Summed> summed_;
  std::vector<Tally<Component>> modelled_;  // the slowest rank's count
};

}  // namespace diasolve

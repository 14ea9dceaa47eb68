#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "outputs/document.hpp"
#include "outputs/output_folder.hpp"
#include "outputs/run_log.hpp"
#include "outputs/stored_file.hpp"
#include "support/records.hpp"
#include "support/state_archive.hpp"

namespace diasolve {

/// Whose state a file holds.
struct RunIdentity {
  std::string command;
  std::uint64_t fingerprint = 0;  // of the system, on any partition
};

/// Collects a run's state for a checkpoint, or for a result's /restart.
class StateWriter final : public StateArchive {
 public:
  explicit StateWriter(const Share& rows) : rows_(rows) {}

  bool loading() const override { return false; }
  void vector(const std::string& name, std::span<double> rows) override;
  void scalar(const std::string& name, double& value) override { scalars_[name] = value; }
  void text(const std::string& name, std::string& value) override { texts_[name] = value; }

  /// Adds /x and /restart. The record lists the document's shared datasets as they are now.
  void add_to(Document& document, const RunIdentity& identity,
              std::span<const DeviceReport> devices) const;

 private:
  Share rows_;
  std::vector<Document::Shared> vectors_;
  std::map<std::string, double> scalars_;
  std::map<std::string, std::string> texts_;
};

/// A checkpoint or result that has been found sound, to load a run's state from. Collective; faults
/// are AgreedErrors.
class SavedRun final : public StateArchive {
 public:
  /// Checks every checksum, and gives the stored rows to `log` if the command is the one asked for.
  SavedRun(MPI_Comm comm, const std::filesystem::path& path, const std::string& command,
           const Share& rows, RunLog& log);

  const RunIdentity& identity() const { return identity_; }
  const std::vector<DeviceReport>& devices() const { return devices_; }
  const StoredFile& file() const { return *file_; }

  bool loading() const override { return true; }
  bool holds(const std::string& name) const override { return scalars_.contains(name); }
  void vector(const std::string& name, std::span<double> rows) override { read(name, 0, rows); }
  void scalar(const std::string& name, double& value) override;
  void text(const std::string& name, std::string& value) override;
  /// One of a stack of vectors.
  void read(const std::string& name, std::int64_t index, std::span<double> rows);

 private:
  std::vector<std::string> read_record();
  [[noreturn]] void lacks(const std::string& name) const;

  MPI_Comm comm_;
  Share rows_;
  std::optional<StoredFile> file_;
  RunIdentity identity_;
  std::vector<DeviceReport> devices_;
  std::map<std::string, double> scalars_;
  std::map<std::string, std::string> texts_;
};

/// Collective. Every rank's report, on the first rank.
std::vector<DeviceReport> gather_reports(MPI_Comm comm, const DeviceReport& mine);

}  // namespace diasolve

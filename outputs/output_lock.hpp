#pragma once

#include <filesystem>
#include <memory>
#include <thread>

#include "outputs/output_folder.hpp"

namespace diasolve {

/// The right to write one run's files, which ends when its process dies.
///
/// Where the file system has no locks, the lock file itself is the lock. It names its process,
/// which a job on the same machine looks up, and is touched all the time, which any other watches.
class OutputLock {
 public:
  /// Also tries the folder. Another job on the same output is an InputError; a folder that cannot
  /// be written is a WriteError.
  explicit OutputLock(const OutputPaths& paths);
  OutputLock(const OutputLock&) = delete;
  ~OutputLock() { release(); }

 private:
  void take(const std::filesystem::path& output);
  void hold_without_lock();
  void release();

  std::filesystem::path path_;
  std::unique_ptr<OutputFile> file_;
  std::jthread heartbeat_;
};

}  // namespace diasolve

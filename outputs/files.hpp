#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/errors.hpp"

namespace diasolve {

// Plain file operations that fail with a WriteError.

/// "could not write PATH: REASON", and the mend.
WriteError write_failure(const std::filesystem::path& path, const std::string& reason);

/// Where a file is written before it is renamed to `path`.
std::filesystem::path partial_path(const std::filesystem::path& path);

class OutputFile {
 public:
  enum class Mode { replace, keep };

  /// `shown` is the name for messages.
  OutputFile(const std::filesystem::path& path, Mode mode, std::filesystem::path shown);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Takes disk space for the whole length now, where the file system can.
  void reserve();
  void sync();
  int descriptor() const { return descriptor_; }
  /// Whether this object made the file. Of several processes that open one name, only one does.
  bool is_new() const { return is_new_; }

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path shown_;
  int descriptor_;
  bool is_new_;
};

void rename_file(const std::filesystem::path& from, const std::filesystem::path& to);
/// Best effort: a file that stays does no harm.
void remove_file(const std::filesystem::path& path);
bool file_exists(const std::filesystem::path& path);

/// Changes to one folder that belong together. Nothing has a new name until `apply`.
class FileChanges {
 public:
  FileChanges() = default;
  FileChanges(const FileChanges&) = delete;
  /// Removes the partial files that are left.
  ~FileChanges();

  /// Writes and syncs a file beside `path`, to be renamed to it.
  void write(const std::filesystem::path& path, const std::function<void(OutputFile&)>& fill);
  void move(const std::filesystem::path& from, const std::filesystem::path& to);

  /// Renames in order. If one fails, those before it are undone, but a file that has been replaced
  /// stays so.
  void apply();

 private:
  using Move = std::pair<std::filesystem::path, std::filesystem::path>;

  std::vector<Move> moves_;
};

/// Writes a small file beside `path`, syncs it and renames it.
void publish_text(const std::filesystem::path& path, std::string_view text);

}  // namespace diasolve

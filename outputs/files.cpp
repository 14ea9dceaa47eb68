#include "outputs/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace diasolve {

namespace fs = std::filesystem;

WriteError write_failure(const fs::path& path, const std::string& reason) {
  return WriteError(
      fmt::format("could not write {}: {}. Earlier files are intact; mend that, or write elsewhere",
                  path.string(), reason));
}

fs::path partial_path(const fs::path& path) { return path.string() + ".partial"; }

OutputFile::OutputFile(const fs::path& path, Mode mode, fs::path shown)
    : shown_(std::move(shown)),
      descriptor_(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666)),
      is_new_(descriptor_ >= 0) {
  const int flags = O_RDWR | O_CREAT | O_CLOEXEC | (mode == Mode::replace ? O_TRUNC : 0);
  if (!is_new_) descriptor_ = open(path.c_str(), flags, 0666);
  if (descriptor_ < 0) fail(errno);
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::fail(int error) const { throw write_failure(shown_, std::strerror(error)); }

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(written);
  }
}

void OutputFile::reserve() {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail(errno);
  if (fallocate(descriptor_, 0, 0, status.st_size) != 0 && errno != EOPNOTSUPP) fail(errno);
}

void OutputFile::sync() {
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
}

void rename_file(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw write_failure(to, std::strerror(errno));
}

void remove_file(const fs::path& path) { unlink(path.c_str()); }

bool file_exists(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

FileChanges::~FileChanges() {
  for (const auto& [from, to] : moves_) {
    if (from == partial_path(to)) remove_file(from);
  }
}

void FileChanges::write(const fs::path& path, const std::function<void(OutputFile&)>& fill) {
  move(partial_path(path), path);
  OutputFile file(partial_path(path), OutputFile::Mode::replace, path);
  fill(file);
  file.sync();
}

void FileChanges::move(const fs::path& from, const fs::path& to) { moves_.emplace_back(from, to); }

void FileChanges::apply() {
  std::vector<const Move*> undoable;
  for (const Move& move : moves_) {
    const bool replaces = file_exists(move.second);
    try {
      rename_file(move.first, move.second);
    } catch (const WriteError&) {
      for (const Move* done : undoable) rename(done->second.c_str(), done->first.c_str());
      throw;
    }
    const bool written = move.first == partial_path(move.second);
    if (!(written && replaces)) undoable.insert(undoable.begin(), &move);
  }
  if (moves_.empty()) return;
  // Makes the renames survive a power cut, where that is possible.
  const fs::path folder = fs::absolute(moves_.back().first).parent_path();
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void publish_text(const fs::path& path, std::string_view text) {
  FileChanges changes;
  changes.write(path, [&](OutputFile& file) { file.write(text); });
  changes.apply();
}

}  // namespace diasolve

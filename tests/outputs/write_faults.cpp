// Preloaded into the program. Counts each call that changes the folder $FAULT_FOLDER, and either
// copies the folder to $FAULT_COPIES/N after call N, or fails call $FAULT_AT. $FAULT_LASTS makes
// every later write fail too, as on a full disk. $FAULT_LOCKS is an errno for every file lock.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>

namespace {

namespace fs = std::filesystem;

int calls = 0;
thread_local bool copying = false;

bool is_watched(const fs::path& path) {
  const char* folder = std::getenv("FAULT_FOLDER");
  std::error_code ignored;
  return folder != nullptr && !copying && fs::absolute(path, ignored).parent_path() == folder;
}

bool is_watched(int descriptor) {
  std::error_code ignored;
  const fs::path target = fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
  // A pipe or a socket has a name, but no path.
  return target.is_absolute() && is_watched(target);
}

void copy_folder() {
  const char* copies = std::getenv("FAULT_COPIES");
  if (copies == nullptr) return;
  const int error = errno;
  copying = true;
  fs::copy(std::getenv("FAULT_FOLDER"), fs::path(copies) / std::to_string(calls));
  copying = false;
  errno = error;
}

bool must_fail() {
  const char* first = std::getenv("FAULT_AT");
  if (first == nullptr) return false;
  return calls == std::atoi(first) || (calls > std::atoi(first) && std::getenv("FAULT_LASTS"));
}

template <class Result, class... Arguments>
Result intercept(const char* name, bool watched, bool needs_space, Arguments... arguments) {
  const auto real = reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name));
  if (!watched) return real(arguments...);
  if (!needs_space && std::getenv("FAULT_AT")) return real(arguments...);
  ++calls;
  if (must_fail()) {
    errno = ENOSPC;
    return -1;
  }
  const Result result = real(arguments...);
  copy_folder();
  return result;
}

}  // namespace

extern "C" {

ssize_t write(int file, const void* bytes, size_t count) {
  return intercept<ssize_t>("write", is_watched(file), true, file, bytes, count);
}

ssize_t pwrite(int file, const void* bytes, size_t count, off_t at) {
  return intercept<ssize_t>("pwrite", is_watched(file), true, file, bytes, count, at);
}

ssize_t pwrite64(int file, const void* bytes, size_t count, off64_t at) {
  return pwrite(file, bytes, count, at);
}

ssize_t pwritev(int file, const iovec* parts, int count, off_t at) {
  return intercept<ssize_t>("pwritev", is_watched(file), true, file, parts, count, at);
}

int ftruncate(int file, off_t length) noexcept {
  return intercept<int>("ftruncate", is_watched(file), true, file, length);
}

int ftruncate64(int file, off64_t length) noexcept { return ftruncate(file, length); }

int fallocate(int file, int mode, off_t at, off_t length) {
  return intercept<int>("fallocate", is_watched(file), true, file, mode, at, length);
}

int fsync(int file) { return intercept<int>("fsync", is_watched(file), true, file); }

int flock(int file, int operation) noexcept {
  const char* error = std::getenv("FAULT_LOCKS");
  if (error == nullptr) return intercept<int>("flock", false, false, file, operation);
  errno = std::atoi(error);
  return -1;
}

// Replacing a name, or removing one, takes no new space.
int rename(const char* from, const char* to) noexcept {
  return intercept<int>("rename", is_watched(to), access(to, F_OK) != 0, from, to);
}

int unlink(const char* path) noexcept {
  return intercept<int>("unlink", is_watched(path) && access(path, F_OK) == 0, false, path);
}
}

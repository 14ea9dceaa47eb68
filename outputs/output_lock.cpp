#include "outputs/output_lock.hpp"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iterator>
#include <utility>
#include <vector>

#include "support/stopwatch.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Ranks outlive a killed launcher by about a second.
constexpr double wait_seconds = 2;
// A job on another machine counts as dead when it has not touched its lock file for this long.
constexpr double silence_seconds = 10;
constexpr auto heartbeat_interval = 250ms;

std::vector<std::string> words_in(const fs::path& path) {
  std::ifstream file(path);
  return {std::istream_iterator<std::string>(file), {}};
}

/// Alike for the processes that can see each other's ids, and for no others.
std::string this_machine() {
  std::error_code ignored;
  const std::vector<std::string> boot = words_in("/proc/sys/kernel/random/boot_id");
  return boot.empty() ? "" : boot[0] + fs::read_symlink("/proc/self/ns/pid", ignored).string();
}

bool is_running(const std::string& process) {
  // A process that has died keeps its folder until it is reaped, but not its memory.
  const std::vector<std::string> pages = words_in("/proc/" + process + "/statm");
  return !pages.empty() && pages[0] != "0" &&
         words_in("/proc/" + process + "/comm") == words_in("/proc/self/comm");
}

struct stat status_of(const OutputFile& file) {
  struct stat status {};
  fstat(file.descriptor(), &status);
  return status;
}

/// False if the file was removed after we opened it.
bool still_named(const OutputFile& file, const fs::path& path) {
  struct stat named {};
  return stat(path.c_str(), &named) == 0 && named.st_ino == status_of(file).st_ino;
}

enum class Holder { alive, dead, unknown };

/// Judges the holder of a lock file over repeated looks, without comparing two machines' clocks.
class Watch {
 public:
  Holder look(const OutputFile& file, const fs::path& path) {
    const std::vector<std::string> holder = words_in(path);
    if (holder.size() == 2 && holder[0] == this_machine()) {
      const bool running = holder[1] != std::to_string(getpid()) && is_running(holder[1]);
      return running ? Holder::alive : Holder::dead;
    }
    const timespec time = status_of(file).st_mtim;
    const std::int64_t touched = time.tv_sec * 1'000'000'000 + time.tv_nsec;
    if (const std::int64_t before = std::exchange(touched_, touched);
        before != 0 && before != touched) {
      silence_ = Stopwatch();
      return Holder::alive;
    }
    return silence_.seconds() > silence_seconds ? Holder::dead : Holder::unknown;
  }

 private:
  std::int64_t touched_ = 0;
  Stopwatch silence_;
};

}  // namespace

OutputLock::OutputLock(const OutputPaths& paths) : path_(paths.with(".lock")) {
  for (const fs::path& path : {paths.output(), paths.result()}) {
    std::error_code ignored;
    const fs::file_status status = fs::status(path, ignored);
    if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
      throw write_failure(path, "it is a folder or a device, not a plain file");
    }
  }
  take(paths.output());
  try {
    // A dead job's lock file can be opened even in a folder that takes no new files.
    const fs::path trial = partial_path(paths.output());
    remove_file(trial);
    OutputFile file(trial, OutputFile::Mode::replace, paths.output());
    remove_file(trial);
    file.write("\n");
  } catch (const WriteError&) {
    release();
    throw;
  }
}

void OutputLock::release() {
  heartbeat_ = {};
  if (still_named(*file_, path_)) remove_file(path_);
}

void OutputLock::take(const fs::path& output) {
  Watch watch;
  for (const Stopwatch waited;; std::this_thread::sleep_for(50ms)) {
    file_ = std::make_unique<OutputFile>(path_, OutputFile::Mode::keep, output);
    Holder holder = Holder::alive;
    if (flock(file_->descriptor(), LOCK_EX | LOCK_NB) == 0) {
      if (still_named(*file_, path_)) return;
    } else if (errno != EWOULDBLOCK) {
      if (file_->is_new()) return hold_without_lock();
      holder = watch.look(*file_, path_);
    }
    if (holder == Holder::dead && still_named(*file_, path_)) remove_file(path_);
    if (holder == Holder::alive && waited.seconds() > wait_seconds) {
      throw InputError(fmt::format(
          "another job is writing {} (it holds {}); wait for it, or choose another -output",
          output.string(), path_.string()));
    }
  }
}

void OutputLock::hold_without_lock() {
  file_->write(fmt::format("{} {}\n", this_machine(), getpid()));
  file_->sync();
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(heartbeat_interval)) {
      futimens(file_->descriptor(), nullptr);
      if (still_named(*file_, path_) || !file_exists(path_)) continue;
      // This job was suspended, and taken for dead. It may not even tidy up.
      fmt::print(stderr, "diasolve: error: another job has taken over {}\n", path_.string());
      _exit(static_cast<int>(ExitCode::bad_input));
    }
  });
}

}  // namespace diasolve

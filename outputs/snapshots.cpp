#include "outputs/snapshots.hpp"

#include <fmt/format.h>

#include "support/agreement.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

const std::string states_path = "/snapshots";
const std::string times_path = "/snapshot_time";
const std::string segments_path = "/restart/segments";

// A segment is written once this many values wait on the average rank.
constexpr std::int64_t waiting_limit = 1 << 20;

std::int64_t segments_of(const StoredFile& checkpoint) {
  return static_cast<std::int64_t>(checkpoint.whole(segments_path).at(0));
}

}  // namespace

void Snapshots::add(double time, std::vector<double> state) {
  times_.push_back(time);
  waiting_.push_back(std::move(state));
  if (std::ssize(waiting_) * rows_.total >= waiting_limit * size_of(comm_)) flush();
}

void Snapshots::flush() {
  if (waiting_.empty()) return;
  publish_({.shared = {{states_path, rows_, {waiting_.begin(), waiting_.end()}, true}}},
           paths_.segment(segments_));
  ++segments_;
  waiting_.clear();
}

void Snapshots::vouch_for(SavedRun& checkpoint) const {
  std::int64_t segments = 0;
  std::int64_t missing = 0;
  agree(comm_, [&] {
    segments = segments_of(checkpoint.file());
    missing = checkpoint.file().shape(times_path).columns;
  });
  for (std::int64_t segment = 0; segment < segments; ++segment) {
    std::optional<StoredFile> file;
    agree(comm_, [&] { missing -= file.emplace(paths_.segment(segment)).shape(states_path).rows; });
    file->verify(comm_, states_path);
  }
  if (missing == 0) return;
  throw AgreedError(ExitCode::bad_input,
                    fmt::format("{} does not match the snapshot files beside it",
                                checkpoint.file().path().string()));
}

void Snapshots::load(SavedRun& saved, bool is_result) {
  agree(comm_, [&] {
    times_ = saved.file().whole(times_path);
    if (!is_result) segments_ = segments_of(saved.file());
  });
  // The result will be replaced, and checkpoints must outlive that.
  if (is_result && !times_.empty()) {
    publish_({.streamed = {copy_of({saved.file().path()})}}, paths_.segment(segments_++));
  }
}

Document::Streamed Snapshots::copy_of(std::vector<fs::path> files) const {
  const auto produce = [files = std::move(files)](const Document::Streamed::Sink& sink) {
    for (const fs::path& path : files) {
      const StoredFile file(path);
      file.verify(MPI_COMM_SELF, states_path);
      hdf5::for_each_chunk(file.shape(states_path).size(), [&](auto first, std::size_t length) {
        std::vector<double> chunk(length);
        file.read(states_path, first, chunk);
        sink(chunk);
      });
    }
  };
  return {states_path, std::ssize(times_), rows_.total, produce};
}

void Snapshots::add_to_checkpoint(Document& checkpoint) {
  flush();
  checkpoint.wholes.push_back({times_path, times_});
  checkpoint.wholes.push_back({segments_path, {static_cast<double>(segments_)}, 0, true});
}

void Snapshots::add_to_result(Document& result) {
  flush();
  std::vector<fs::path> files;
  for (std::int64_t segment = 0; segment < segments_; ++segment)
    files.push_back(paths_.segment(segment));
  result.streamed.push_back(copy_of(std::move(files)));
  result.wholes.push_back({times_path, times_});
}

}  // namespace diasolve

#include "outputs/output_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "outputs/table_file.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

std::int64_t segment_count(const OutputPaths& paths) {
  std::int64_t count = 0;
  while (file_exists(paths.segment(count))) ++count;
  return count;
}

bool has_checkpoint(const OutputPaths& paths) {
  return file_exists(paths.checkpoint()) || file_exists(paths.previous_checkpoint());
}

}  // namespace

OutputPaths::OutputPaths(const fs::path& output, bool named)
    : output_(output), named_(named), table_format_(names_a_table(output) ? output : "") {
  std::error_code ignored;
  constexpr std::array unwritten{".npz",  ".mat", ".xlsx", ".xls", ".tsv",
                                 ".json", ".gz",  ".zip",  ".vtk", ".vtu"};
  if (std::ranges::count(unwritten, output.extension().string()) > 0) {
    throw InputError(fmt::format(
        "-output {}: that format is not written; end the name in .h5, .csv, .txt, .mtx or .npy",
        output.string()));
  }
  // A rename would replace the link, and leave what it points to stale.
  if (fs::is_symlink(output, ignored) && fs::is_regular_file(output, ignored))
    output_ = fs::canonical(output);
  const bool has_ending = output_.extension() == ".h5" || output_.extension() == ".hdf5";
  stem_ = (has_ending ? fs::path(output_).replace_extension() : output_).string();
}

fs::path OutputPaths::segment(std::int64_t number) const {
  return with(fmt::format(".snapshots-{}.h5", number));
}

fs::path move_checkpoints_aside(const OutputPaths& paths) {
  if (!has_checkpoint(paths)) return {};
  for (int number = 1;; ++number) {
    const OutputPaths aside(paths.with(fmt::format(".aside-{}.h5", number)));
    if (has_checkpoint(aside) || file_exists(aside.result())) continue;
    // Segments are linked first and removed last, so a kill leaves a checkpoint with its own.
    for (std::int64_t segment = segment_count(paths) - 1; segment >= 0; --segment) {
      std::error_code failed;
      remove_file(aside.segment(segment));
      fs::create_hard_link(paths.segment(segment), aside.segment(segment), failed);
      if (failed) rename_file(paths.segment(segment), aside.segment(segment));
    }
    for (const auto member : {&OutputPaths::previous_checkpoint, &OutputPaths::checkpoint}) {
      if (file_exists((paths.*member)())) rename_file((paths.*member)(), (aside.*member)());
    }
    remove_checkpoints(paths);
    return aside.result();
  }
}

void remove_checkpoints(const OutputPaths& paths) {
  remove_file(paths.previous_checkpoint());
  remove_file(paths.checkpoint());
  remove_file(partial_path(paths.checkpoint()));
  std::int64_t segment = segment_count(paths);
  remove_file(partial_path(paths.segment(segment)));
  while (segment > 0) remove_file(paths.segment(--segment));
}

}  // namespace diasolve

#include "outputs/result_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "outputs/table_file.hpp"
#include "outputs/xdmf.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

// Kept until the new result is published, so that a failure can put it back.
constexpr const char* outdated_xdmf = ".xdmf.earlier";

void add_table(const StoredFile& result, const OutputPaths& paths, FileChanges& changes) {
  if (paths.table_format().empty()) return;
  changes.write(paths.output(),
                [&](OutputFile& file) { write_table(result, paths.table_format(), file); });
}

void add_xdmf(const StoredFile& result, const OutputPaths& paths, FileChanges& changes) {
  if (!has_geometry(result)) return;
  const std::string name = paths.result().filename();
  changes.write(paths.xdmf(),
                [&](OutputFile& file) { file.write(describe_in_xdmf(result, name)); });
  std::error_code already_there;
  if (name_in_xdmf(name) != name) {
    fs::create_symlink(name, paths.result().replace_filename(name_in_xdmf(name)), already_there);
  }
}

OutputPaths free_paths(const OutputPaths& paths) {
  for (int number = 1;; ++number) {
    OutputPaths free(paths.with(fmt::format("-{}.h5", number)));
    const std::array names{free.result(), free.log(), free.xdmf(), free.checkpoint()};
    if (std::ranges::none_of(names, file_exists)) return free;
  }
}

/// The earlier log has made way for this run's by now, and the XDMF holds the result's old name.
/// So both are written anew, from the result.
fs::path move_earlier_result(const OutputPaths& paths, const RunLog& log, FileChanges& changes) {
  if (paths.is_named() || !file_exists(paths.result())) return {};
  const OutputPaths free = free_paths(paths);
  std::optional<StoredFile> earlier;
  std::optional<RunLog> its_log;
  try {
    its_log.emplace(earlier.emplace(paths.result()));
  } catch (const InputError&) {
    earlier.reset();  // damaged, or not a run's result, and kept all the same
  }
  if (its_log && log.continues(*its_log)) return {};
  changes.move(paths.result(), free.result());
  if (file_exists(paths.xdmf())) {
    const bool rewritten = earlier && has_geometry(*earlier);
    changes.move(paths.xdmf(), rewritten ? paths.with(outdated_xdmf) : free.xdmf());
  }
  if (earlier) {
    changes.write(free.log(), [&](OutputFile& file) { its_log->write_csv(file); });
    add_xdmf(*earlier, free, changes);
  }
  return free.result();
}

}  // namespace

fs::path publish_result_files(MPI_Comm comm, const Document& result, const RunLog& log,
                              const OutputPaths& paths, IoMode mode) {
  fs::path moved_to;
  bool described = true;
  publish(comm, result, paths.result(), mode, [&](FileChanges& changes) {
    moved_to = move_earlier_result(paths, log, changes);
    const StoredFile written(partial_path(paths.result()));
    add_table(written, paths, changes);
    add_xdmf(written, paths, changes);
    described = has_geometry(written);
  });
  // An earlier result's would show this one on the wrong points.
  if (!described) remove_file(paths.xdmf());
  if (!moved_to.empty()) remove_file(paths.with(outdated_xdmf));
  return moved_to;
}

void restore_table(MPI_Comm comm, const OutputPaths& paths) {
  agree(comm, [&] {
    if (rank_in(comm) != 0 || file_exists(paths.output())) return;
    FileChanges changes;
    add_table(StoredFile(paths.result()), paths, changes);
    changes.apply();
  });
}

}  // namespace diasolve

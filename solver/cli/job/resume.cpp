#include "solver/cli/job/resume.hpp"

#include <fmt/core.h>

#include "support/agreement.hpp"

namespace diasolve {
namespace {

void require_same_system(const SavedRun& saved, const RunIdentity& ours) {
  const RunIdentity& theirs = saved.identity();
  if (theirs.command == ours.command && theirs.fingerprint == ours.fingerprint) return;
  const std::string origin =
      theirs.command == ours.command
          ? "another matrix, right-hand side, -nullspace or -reorder, or other inputs"
          : fmt::format("`diasolve {}`", theirs.command);
  throw AgreedError(
      ExitCode::bad_input,
      fmt::format("-resume: {} is from {}; give the same inputs, another -output, or no -resume",
                  saved.file().path().string(), origin));
}

}  // namespace

Resumed find_saved_run(Session& session, const OutputPaths& paths, const RunIdentity& identity,
                       const Share& rows, RunLog& log,
                       const std::function<void(SavedRun&)>& vouch) {
  const MPI_Comm comm = session.comm;
  const auto exists = [&](const std::filesystem::path& path) {
    return on_any_rank(comm, rank_in(comm) == 0 && file_exists(path));
  };
  const auto open = [&](const std::filesystem::path& path) {
    return std::make_unique<SavedRun>(comm, path, identity.command, rows, log);
  };
  std::string faults;
  std::unique_ptr<SavedRun> saved;
  for (const std::filesystem::path& path : {paths.checkpoint(), paths.previous_checkpoint()}) {
    if (!exists(path)) continue;
    try {
      saved = open(path);
      if (saved->identity().command == identity.command) vouch(*saved);
    } catch (const AgreedError& fault) {
      faults += (faults.empty() ? "" : "; ") + std::string(fault.what());
      continue;
    }
    require_same_system(*saved, identity);
    if (!faults.empty())
      session.console.warn(
          fmt::format("{}; using the previous checkpoint, {}", faults, path.string()));
    return {std::move(saved), false, !faults.empty()};
  }
  if (!faults.empty()) {
    throw AgreedError(ExitCode::bad_input,
                      fmt::format("-resume: no checkpoint is sound: {}. Nothing was deleted; run "
                                  "without -resume to start afresh",
                                  faults));
  }
  if (!exists(paths.result())) return {};
  try {
    saved = open(paths.result());
  } catch (const AgreedError& fault) {
    throw AgreedError(fault.code(), fmt::format("-resume: {}; run without -resume to start afresh",
                                                fault.what()));
  }
  require_same_system(*saved, identity);
  return {std::move(saved), true};
}

}  // namespace diasolve

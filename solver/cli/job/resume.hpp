#pragma once

#include <functional>
#include <memory>

#include "outputs/saved_run.hpp"
#include "solver/cli/command.hpp"

namespace diasolve {

struct Resumed {
  std::unique_ptr<SavedRun> run;  // null on a fresh start
  bool is_result = false;
  bool passed_a_damaged_checkpoint = false;
};

/// Collective. The newest sound checkpoint, or else the result, whose rows go to `log`. A file from
/// another system is an AgreedError. `vouch` may throw one, to find a checkpoint unsound.
Resumed find_saved_run(Session& session, const OutputPaths& paths, const RunIdentity& identity,
                       const Share& rows, RunLog& log, const std::function<void(SavedRun&)>& vouch);

}  // namespace diasolve

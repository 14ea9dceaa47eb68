#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "support/records.hpp"

namespace diasolve {

/// All ranks' accounts on one clock. Ranks wait for one another at halos and sums, so each phase
/// takes as long as its slowest rank does, and every machine draws its idle power throughout.
struct JobCost {
  /// The ranks' work on one kind of machine, added up.
  struct Use {
    struct Point {
      double operations = 0;
      double bytes = 0;
      double seconds = 0;
    };
    Roofline roofline;  // of the best placed rank
    double cache_bytes_per_second = 0;
    Tally<SolvePhase, Point> phases;
  };

  Tally<SolvePhase, PhaseCost> phases;  // the slowest rank's seconds, and all ranks' work
  Tally<Resource> seconds;
  Tally<Component> joules;
  Tally<Component> overlapped_seconds;  // the most of any rank
  std::map<std::string, Use> machines;
  bool has_library_work = false;
};

/// Nothing if some rank kept no account.
std::optional<JobCost> cost_of_job(std::span<const DeviceReport> ranks);

}  // namespace diasolve

#pragma once

#include <functional>

#include "devices/tensor/simulator/memory.hpp"
#include "support/cost.hpp"
#include "support/timeline.hpp"

namespace diasolve::tensor {

/// Tasks are dealt out to the cores in turn, and a core finishes one before it starts the next.
/// Code is asked for as each task starts, so a launch of many tasks needs little memory.
struct Launch {
  int tasks = 1;
  std::function<Code(int task)> code;
  /// If set, what a cluster's memory core does beside each group of tasks that fills the cluster.
  std::function<Code(int group)> memory_core_code;
};

/// An instruction that has just had its effect. Times are in cycles from the launch.
struct Step {
  const Instruction& instruction;
  int core;  // the memory cores come after all the others
  double start;
  double finish;
  CoreMemories& memories;
};

using Observer = std::function<void(const Step&)>;

/// An observer that adds each instruction to its pipe's track. Both arguments must outlive it.
Observer tracer(const Machine& machine, Timeline& timeline);

/// Runs the launch. Throws a ProgramError on a broken rule, an unsynchronised hazard or a deadlock.
SimulatedCost run(const Machine& machine, const Launch& launch, const GlobalMemory& global,
                  const Observer& observer = {});

}  // namespace diasolve::tensor

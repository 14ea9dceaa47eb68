#include "devices/tensor/simulator/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <queue>

#include "devices/tensor/simulator/core.hpp"

namespace diasolve::tensor {
namespace {

void check_launch(const Machine& machine, const Launch& launch, const GlobalMemory& global) {
  const bool alone = launch.tasks == 1 && !launch.memory_core_code;
  if (machine.cores_per_cluster > 1 && !alone && launch.tasks % machine.cores() != 0) {
    throw ProgramError(fmt::format("a launch has one task, or a multiple of {}", machine.cores()));
  }
  if (global.bytes() > machine.memories[Space::global].bytes) {
    throw ProgramError(fmt::format("{} bytes do not fit in global memory", global.bytes()));
  }
}

/// Steps the cores in order of time.
class Simulation {
 public:
  Simulation(Chip& chip, const Launch& launch) : chip_(chip), clusters_(chip.machine.clusters) {
    const Machine& machine = chip.machine;
    for (int core = 0; core < std::min(machine.cores(), launch.tasks); ++core) {
      add_core(core, {launch.code, core, machine.cores(), launch.tasks});
    }
    if (!launch.memory_core_code) return;
    const int groups = launch.tasks / machine.cores_per_cluster;
    for (int cluster = 0; cluster < machine.clusters; ++cluster) {
      add_core(machine.cores() + cluster,
               {launch.memory_core_code, cluster, machine.clusters, groups});
    }
  }

  double run_to_end() {
    while (!ready_.empty()) {
      Core& core = *ready_.top().core;
      ready_.pop();
      do {
        core.step();
      } while (core.next_time() < (ready_.empty() ? never : ready_.top().time));
      schedule(core);
      if (core.at_barrier()) try_barrier(clusters_[chip_.cluster_of(core.number())]);
    }
    double end = 0;
    for (const Core& core : cores_) {
      if (!core.done()) {
        throw ProgramError(fmt::format("deadlock: core {} waits for ever at {}", core.number(),
                                       core.at_barrier() ? "a barrier" : "a flag"));
      }
      end = std::max(end, core.idle_time());
    }
    return end;
  }

 private:
  struct Cluster {
    Scratchpad shared;
    std::vector<Core*> cores;
  };
  struct Ready {
    double time;
    Core* core;

    // The queue's top is its greatest. Ties go by number, so that every run is the same.
    bool operator<(const Ready& other) const {
      return time != other.time ? time > other.time : core->number() > other.core->number();
    }
  };

  void add_core(int number, const Core::Tasks& tasks) {
    Cluster& cluster = clusters_[chip_.cluster_of(number)];
    cluster.cores.push_back(&cores_.emplace_back(chip_, number, cluster.shared, tasks));
    schedule(cores_.back());
  }

  void schedule(Core& core) {
    if (core.next_time() != never) ready_.push({core.next_time(), &core});
  }

  void try_barrier(const Cluster& cluster) {
    if (!std::ranges::all_of(cluster.cores, &Core::at_barrier)) return;
    double last = 0;
    for (const Core* core : cluster.cores) last = std::max(last, core->idle_time());
    for (Core* core : cluster.cores) {
      core->leave_barrier(last + chip_.machine.control.barrier_cycles);
      schedule(*core);
    }
  }

  Chip& chip_;
  std::vector<Cluster> clusters_;
  std::deque<Core> cores_;
  std::priority_queue<Ready> ready_;
};

std::string_view name_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::gather) return "gather";
  if (instruction.opcode == Opcode::scatter_add) return "scatter";
  if (instruction.pipe == Pipe::scalar) return "scalar";
  if (instruction.opcode != Opcode::copy) return instruction.function->name;
  if (instruction.source().space == Space::global) return "load";
  return instruction.target().space == Space::global ? "store" : "move";
}

std::string name_of_core(int core, const Machine& machine) {
  if (core < machine.cores()) return fmt::format("core {}", core);
  return fmt::format("memory core {}", core - machine.cores());
}

}  // namespace

Observer tracer(const Machine& machine, Timeline& timeline) {
  timeline.add({.track = timeline.add_track({"chip", "control"}),
                .name = "launch",
                .seconds = machine.control.launch_cycles / machine.hertz});
  using Tracks = std::map<std::pair<int, Pipe>, int>;
  return [&machine, &timeline, tracks = Tracks()](const Step& step) mutable {
    const Instruction& instruction = step.instruction;
    const auto [track, is_new] = tracks.try_emplace({step.core, instruction.pipe});
    if (is_new) {
      track->second = timeline.add_track(
          {name_of_core(step.core, machine), machine.pipe_names[instruction.pipe]});
    }
    timeline.add({.track = track->second,
                  .name = name_of(instruction),
                  .start_seconds = step.start / machine.hertz,
                  .seconds = (step.finish - step.start) / machine.hertz,
                  .bytes = instruction.target().bytes() * instruction.segments});
  };
}

SimulatedCost run(const Machine& machine, const Launch& launch, const GlobalMemory& global,
                  const Observer& observer) {
  check_launch(machine, launch, global);
  Chip chip{machine, global, observer, Timing(machine, global)};
  return chip.timing.cost(Simulation(chip, launch).run_to_end());
}

}  // namespace diasolve::tensor

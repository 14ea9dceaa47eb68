#pragma once

#include <deque>
#include <limits>
#include <vector>

#include "devices/tensor/simulator/execute.hpp"
#include "devices/tensor/simulator/simulator.hpp"
#include "devices/tensor/simulator/timing.hpp"

namespace diasolve::tensor {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What all cores of a running chip have in common.
struct Chip {
  const Machine& machine;
  const GlobalMemory& global;
  const Observer& observer;
  Timing timing;
  Executor executor;
  AccessHistory global_history;

  int cluster_of(int core) const {
    return core < machine.cores() ? core / machine.cores_per_cluster : core - machine.cores();
  }
};

/// One core's pipes, working through its tasks: first_task, first_task + stride, ...
class Core {
 public:
  struct Tasks {
    const std::function<Code(int)>& code;
    int first;
    int stride;
    int end;
  };

  Core(Chip& chip, int number, Scratchpad& shared, Tasks tasks);

  /// When the next step can start; `never` if the core is done, at a barrier, or stuck.
  double next_time() const { return next_.time; }
  void step();

  int number() const { return number_; }
  bool done() const { return done_; }
  bool at_barrier() const { return at_barrier_; }
  /// When all that has started will have finished.
  double idle_time() const;
  void leave_barrier(double time);

 private:
  struct Queued {
    std::size_t position;
    double issued;
  };
  struct Flag {
    bool up = false;
    double changed = 0;
    Knowledge knowledge;
  };
  struct Next {
    double time = never;
    Pipe pipe = Pipe::scalar;
  };

  void find_next();
  double ready_time(const Instruction& instruction, double earliest);
  double scalar_ready_time();
  Flag& flag_of(const Instruction& instruction);
  void issue(double time);
  void perform(std::size_t position, double start);
  void check_hazards(const Instruction& instruction, std::int64_t order);
  void drain(double time);
  void next_task(double time);

  Chip& chip_;
  int number_;
  CoreMemories memories_;
  Tasks tasks_;
  Code code_;
  std::vector<float> variables_;
  std::size_t position_ = 0;  // of the next instruction to issue
  std::int64_t earlier_instructions_ = 0;
  int phase_ = 0;
  bool done_ = false;
  bool at_barrier_ = false;
  Next next_;
  PerPipe<std::deque<Queued>> queues_{};
  PerPipe<double> free_{};  // to take an instruction
  PerPipe<double> finished_{};
  PerPipe<Knowledge> known_{};
  std::vector<Flag> flags_;
  int flags_up_ = 0;
  std::vector<Touch> conflicts_;
};

}  // namespace diasolve::tensor

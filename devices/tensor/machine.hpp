#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace diasolve::tensor {

enum class Space : std::uint8_t {
  none,
  global,       // DDR or HBM
  shared,       // a cluster's SRAM
  local,        // what the vector unit works in: NRAM or UB
  l1,           // on the way to the matrix unit
  left,         // L0A
  right,        // L0B
  accumulator,  // L0C
};
inline constexpr int space_count = 8;

/// Whether each core has its own, with addresses that the compiler assigns.
constexpr bool is_private(Space space) { return space >= Space::local; }

/// The scalar pipe also reads the program, and hands each instruction to its pipe's queue.
enum class Pipe : std::uint8_t { scalar, vector, matrix, move, load, store };
inline constexpr int pipe_count = 6;

/// An array indexed by an enumeration.
template <class Key, class Value, int count>
struct Table : std::array<Value, count> {
  Value& operator[](Key key) { return this->data()[static_cast<int>(key)]; }
  const Value& operator[](Key key) const { return this->data()[static_cast<int>(key)]; }
};
template <class Value>
using PerSpace = Table<Space, Value, space_count>;
template <class Value>
using PerPipe = Table<Pipe, Value, pipe_count>;

inline constexpr std::array all_pipes{Pipe::scalar, Pipe::vector, Pipe::matrix,
                                      Pipe::move,   Pipe::load,   Pipe::store};

struct Memory {
  std::string name;
  std::int64_t bytes = 0;  // 0 where the machine has none
};

/// A path that one copy instruction can take.
struct Route {
  Space from = Space::none;
  Space to = Space::none;
  Pipe pipe = Pipe::move;
  double bytes_per_cycle = 0;
  double start_cycles = 0;
  bool overlaps = false;  // the pipe's next copy may start while this one's data are on their way
};

/// A chip of cores with scratchpads, asynchronous copies and vector pipes.
struct Machine {
  int clusters = 0;
  int cores_per_cluster = 0;
  double hertz = 0;
  PerSpace<Memory> memories{};
  PerPipe<std::string> pipe_names{};  // empty where the machine has none
  std::vector<Route> routes;

  struct Global {
    double bytes_per_cycle = 0;  // shared by all cores
    double core_bytes_per_cycle = 0;
    int granule_bytes = 0;
    std::int64_t cache_bytes = 0;
    double cache_bytes_per_cycle = 0;  // shared by all cores
  } global;

  double shared_bytes_per_cycle = 0;  // of a cluster's memory, for all of its cores

  struct Energy {
    double idle_watts = 0;
    // The rest are in joules.
    double instruction = 0;
    double operation = 0;
    double matrix_operation = 0;
    double cache_byte = 0;
    PerSpace<double> byte{};
  } energy;

  struct Copy {
    int alignment_bytes = 0;  // of a segment's length, and of its address on the chip
    int most_segments = 0;
  } copy;

  struct Vector {
    double bytes_per_cycle = 0;
    double start_cycles = 0;
    int multiple_bytes = 0;  // of an operand's length
    int alignment_bytes = 0;
    std::int64_t most_bytes = 0;
    int reduce_group_bytes = 0;  // a reduction leaves one result in each group's first lane
  } vector;

  struct Control {
    double launch_cycles = 0;
    double task_cycles = 0;  // to start a task on a core
    double issue_cycles = 0;
    double barrier_cycles = 0;
    double local_access_cycles = 0;  // one scalar load or store
    double global_access_cycles = 0;
    int event_ids = 0;  // flags for each ordered pair of pipes
  } control;

  double matrix_product_cycles = 0;  // one multiply-add of the matrix unit

  int cores() const { return clusters * cores_per_cluster; }

  const Route* route(Space from, Space to) const {
    for (const Route& candidate : routes) {
      if (candidate.from == from && candidate.to == to) return &candidate;
    }
    return nullptr;
  }
};

/// A program that is malformed, or that breaks a rule of the hardware.
class ProgramError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

}  // namespace diasolve::tensor

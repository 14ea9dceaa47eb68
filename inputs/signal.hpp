#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>

#include "inputs/read.hpp"

namespace diasolve {

/// u(t) for t >= 0, the same on every rank. Faults are InputErrors on every rank.
class Signal {
 public:
  /// Collective. `source` is step, sine:HZ or ricker:HZ, which drive every input alike, or a table
  /// with the time and then one column for each of `inputs`.
  Signal(MPI_Comm comm, const std::string& source, std::int64_t inputs);

  /// Refuses a table that ends before `time`.
  void require_until(double time) const;

  /// A table is interpolated linearly. Two rows with one time make a jump, and the later holds at
  /// it.
  void evaluate(double time, std::span<double> inputs) const;

  /// The longest step from `time` that cannot miss a feature of the signal; infinite if there is
  /// none.
  double longest_step(double time) const;
  /// The largest |u|.
  double peak() const;

  /// Of the signal up to `time`, so that a resumed run may bring a longer table.
  std::uint64_t fingerprint(double time) const;

 private:
  enum class Shape { step, sine, ricker, table };

  void check_table(std::int64_t inputs) const;
  std::string place(GlobalIndex row) const;

  std::string source_;
  Shape shape_ = Shape::table;
  double hertz_ = 0;
  Table table_;
  std::vector<double> times_;
};

}  // namespace diasolve

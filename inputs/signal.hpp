#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <string>

#include "inputs/read.hpp"
#include "support/input_signal.hpp"

namespace diasolve {

/// u(t) for t >= 0, the same on every rank. Faults are InputErrors on every rank.
class Signal final : public InputSignal {
 public:
  /// Collective. `source` is step, sine:HZ or ricker:HZ, which drive every input alike, or a table
  /// with the time and then one column for each of `inputs`.
  Signal(MPI_Comm comm, const std::string& source, std::int64_t inputs);

  void require_until(double time) const override;
  /// A table is interpolated linearly. Two rows with one time make a jump, and the later holds at
  /// it.
  void evaluate(double time, std::span<double> inputs) const override;
  double longest_step(double time) const override;
  double peak() const override;
  std::uint64_t fingerprint(double time) const override;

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

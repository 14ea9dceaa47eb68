#pragma once

#include <mpi.h>

#include <optional>
#include <string>

#include "inputs/read.hpp"
#include "support/input_signal.hpp"

namespace diasolve {

/// How files are to be taken.
struct SignalOptions {
  std::optional<double> spacing;  // of the rows of a file that has no column of times
  double scale = 1;
  enum class Outside { refused, zero, hold } outside = Outside::refused;
  const Table* table = nullptr;  // to copy in place of reading the file
};

/// A named signal, or a file with a column for each of its inputs. Faults are InputErrors on every
/// rank.
class Waveform final : public InputSignal {
 public:
  /// Collective. `source` is step, sine:HZ or ricker:HZ, which drive `inputs` alike, or a file of
  /// that many.
  Waveform(MPI_Comm comm, const std::string& source, std::int64_t inputs,
           const SignalOptions& options);

  /// Of a file's last row.
  std::optional<double> last_time() const;

  /// A table is interpolated linearly. Two rows with one time make a jump, and the later holds at
  /// it.
  void evaluate(double time, std::span<double> inputs) const override;
  void describe(double start, double end, std::span<Stretch> inputs) const override;
  void require_until(double time) const override;
  double longest_step(double time) const override;
  double hertz() const override { return hertz_; }
  double peak() const override;
  std::uint64_t fingerprint(double time) const override;

 private:
  enum class Shape { step, sine, ricker, table };

  void add_times(std::int64_t inputs);
  void check_table(std::int64_t inputs) const;
  void add_zeros_outside();
  std::string place(GlobalIndex row) const;
  double named_value(double time) const;
  /// On the line that leads to row `later`, or level with the first or last row.
  double table_value(GlobalIndex later, double time, std::size_t input) const;

  std::string source_;
  SignalOptions options_;
  Shape shape_ = Shape::table;
  double hertz_ = 0;
  Table table_;
  std::vector<double> times_;
};

}  // namespace diasolve

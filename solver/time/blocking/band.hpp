#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "devices/host/large_vector.hpp"
#include "support/indices.hpp"

namespace diasolve {

/// A matrix K of a few diagonals, stored so that a leapfrog step can be taken in any range of its
/// rows. A row's bits depend neither on the range, nor on how the row is stored.
class Band {
 public:
  static constexpr Index slice_rows = 8;
  static constexpr std::size_t most_diagonals = 32;

  /// Slices that are all alike, or else each with values of its own.
  struct Run {
    RowRange rows;
    std::size_t values;  // where they start
    bool uniform;
  };

  /// previous = x + carry (x - previous) - push K x. Factors by row take the place of those for
  /// all; there are carries only if there are pushes.
  struct Leap {
    const double* x;
    double* previous;
    double carry;
    double push;
    const double* carries;
    const double* pushes;
  };

  Band(std::vector<Index> offsets, const std::string& instruction_set);

  /// Adds the next slice: 8 values for each diagonal in turn.
  void append(const std::vector<double>& slice);
  std::size_t bytes() const { return sizeof(double) * values_.size() + sizeof(Run) * runs_.size(); }

  /// The run that holds a row.
  std::size_t run_at(Index row) const;
  /// `rows` are whole slices. `run` is at or before their first, and is moved on. x is read up to
  /// the furthest offset beyond them.
  void leap(RowRange rows, std::size_t& run, const Leap& leap) const;

  using Loop = void (*)(const Run*& run, RowRange rows, std::span<const Index> offsets,
                        const double* values, const Leap& leap);

 private:
  std::vector<Index> offsets_;
  Loop loop_;
  std::vector<Run> runs_;
  host::LargeVector<double> values_;
  std::map<std::vector<double>, std::size_t> known_;  // slices, and where their values are
};

}  // namespace diasolve

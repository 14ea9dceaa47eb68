#pragma once

#include <gtest/gtest.h>

#include <map>

#include "solver/run/solve.hpp"

namespace diasolve {

using Values = std::vector<double>;

/// A whole matrix, on every rank, with arithmetic of its own.
struct Whole {
  std::vector<std::map<GlobalIndex, double>> rows;

  GlobalIndex size() const { return std::ssize(rows); }
  RowBlock mine() const;
  Values times(const Values& x) const;
  Values transposed_times(const Values& x) const;
  /// R A C.
  Whole scaled(const Values& by_row, const Values& by_column) const;
  /// This and `other`, with nothing between them.
  Whole beside(const Whole& other) const;
};

Whole dense(const std::vector<Values>& rows);

struct Box {
  std::array<GlobalIndex, 3> sides;
  double leak = 0;    // added to the diagonal
  double drift = 0;   // upwind, along x
  bool walls = true;  // or else nothing flows out
};
Whole diffusion(const Box& box);

/// Seeded, and between -1 and 1.
Values noise(GlobalIndex count, int seed);
Values share_of(const Values& whole);
Values gathered(const Vector& mine);
/// |a - b| / |b|.
double error(const Values& a, const Values& b);

DeviceChoice device_named(const std::string& name);

struct Solved : SolveSummary {
  Values x;
  bool reordered = false;
  std::string storage;
  std::int64_t multiplies = 0;
  std::vector<LogEntry> log;
  std::vector<std::int64_t> link_bytes;  // this rank's so far, at each row of the log
};
Solved solved(LinearSystem system, SolveSettings settings = {});
Solved solved(const Whole& matrix, const Values& b, const SolveSettings& settings = {});

}  // namespace diasolve

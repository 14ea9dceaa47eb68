#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/records.hpp"

// What a whole run tells of itself.
namespace diasolve {

/// What all ranks know alike about one iteration, or one time step.
struct LogEntry {
  Iteration iteration;  // of a step: its number, and its last solve's residual
  double time = 0;
  std::int64_t step_iterations = 0;
  int right_hand_side = 0;  // from 1
};

/// A matrix's structure, the same on any partition.
struct MatrixPortrait {
  static constexpr std::int64_t largest_picture = 96;

  std::string source;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t nonzeros = 0;
  std::int64_t bandwidth = 0;  // the largest |column - row|
  std::int64_t longest_row = 0;
  std::optional<bool> symmetric;
  std::int64_t picture_columns = 0;
  std::vector<double> picture;  // entries in each cell of a grid laid over the matrix, by rows
  std::vector<double> offsets;  // of the fullest diagonals, ascending
  std::vector<double> offset_counts;
};

struct Timings {
  double read = 0;
  double plan = 0;
  double solve = 0;
  double write = 0;
};

/// How `solve` or `evolve` ended.
struct SolveSummary {
  std::string solver;
  std::string preconditioner;
  std::string choice;  // why those two
  std::string grid;    // the sides of the one that was found, if any
  bool converged = false;
  std::string reason;
  std::string advice;  // the cause of a failure, and what to try
  std::int64_t iterations = 0;
  double residual = 0;
  double tolerance = 0;
  std::int64_t resumed_from = 0;
  bool fell_back = false;
};

struct EvolveSummary {
  std::string method;
  std::int64_t steps = 0;
  double time = 0;
  std::optional<double> step;  // if it is fixed
  // Estimates of the relative error that a fixed step causes, and that float32 does.
  std::optional<double> time_error;
  std::optional<double> rounding_error;
};

}  // namespace diasolve

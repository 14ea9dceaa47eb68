#pragma once

#include "inputs/read.hpp"
#include "solver/guest/arrays.hpp"
#include "solver/python/follower.hpp"
#include "solver/run/kept_solver.hpp"

// What the module can do, with no word of Python. Collective; faults are Errors.
namespace diasolve::python {

/// What any call is told.
struct Request {
  std::optional<int> comm;
  std::vector<std::string> words;
};

/// Under the names of the options whose files they stand in for.
struct Arrays {
  std::map<std::string, CsrArrays> matrices;
  std::map<std::string, Table> tables;
};

/// A guest that reads its inputs as the program's commands do, so that an option means the same.
class Call {
 public:
  Call(Request request, const std::string& command, std::vector<Option> options)
      : guest_(request.comm, command, std::move(request.words), std::move(options)) {}

  void close() { guest_.close(); }

 protected:
  Guest guest_;
  Console silent_{false};
  Session session_{guest_.comm(), silent_, guest_.line(), guest_.settings()};
};

class Solver : public Call {
 public:
  Solver(Request request, const CsrArrays& matrix, std::optional<Table> coordinates, double solves);

  /// `tolerances` are options and their values, for this solve alone.
  Record solve(const VectorViews& b, const VectorViews& guesses,
               const std::map<std::string, std::string>& tolerances, Hooks hooks);
  void update(const CsrArrays& matrix);
  void settle(Hooks hooks);
  void precondition(std::span<const double> r, std::span<double> z, bool transposed);

 private:
  KeptSolver* solver_ = nullptr;  // the guest's
  // Of the set-ups since the last result.
  std::vector<std::string> notices_;
  double read_seconds_ = 0;
};

class Product : public Call {
 public:
  Product(Request request, const CsrArrays& matrix);

  /// How many rows of x this rank holds.
  Index own_columns() const { return columns_.size(); }
  void multiply(std::span<const double> x, std::span<double> y, bool transposed);

 private:
  DeviceMatrix* matrix_ = nullptr;  // the guest's
  Share rows_;
  Share columns_;
};

/// /x, /peak and /snapshots hold the rows that this rank gave.
Record evolve(Request request, Arrays arrays, Hooks hooks);

/// What -matrix or -problem names.
MatrixInput read(Request request, bool with_right_hand_sides);

}  // namespace diasolve::python

#pragma once

#include <array>
#include <optional>

#include "solver/krylov/observer.hpp"
#include "solver/krylov/outcome.hpp"
#include "solver/system/operators.hpp"
#include "spmv/grid.hpp"
#include "support/run_records.hpp"

// What the library's entry points share. Vectors come and go in the user's order of the rows.
namespace diasolve {

/// Adds up this rank's multiplies, by all of a run's matrices and by the run that it resumes.
class Meter {
 public:
  /// The first of `operators` gives the report its plan.
  Meter(std::vector<Operators*> operators, const std::optional<DeviceReport>& earlier);

  Operators& main() const { return *operators_.front(); }
  const std::vector<Operators*>& all() const { return operators_; }
  const MultiplyTotals& earlier() const { return earlier_; }
  MultiplyTotals totals() const;
  DeviceReport report() const;
  bool fell_back() const;

 private:
  std::vector<Operators*> operators_;
  MultiplyTotals earlier_;
};

/// An earlier run of the same system, to go on from.
struct SavedState {
  StateArchive* archive = nullptr;  // null if there is none
  bool is_result = false;           // and not a checkpoint
  /// One of a result's solutions.
  std::function<void(std::size_t column, std::span<double> rows)> read_solution;
  std::optional<DeviceReport> device;  // this rank's, if the rank count is the same
};

/// The library neither prints nor writes: it tells an observer, on every rank alike. Any call may
/// throw, to end the run.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// `rows` are this rank's part of every vector from here on.
  virtual SavedState recall(std::uint64_t /*fingerprint*/, const Share& /*rows*/) { return {}; }
  /// Whether options are left that nothing has read. A nested solver may read its own only when it
  /// is first applied, which is then tried.
  virtual bool has_unread_options() { return false; }
  /// The solver of this name has been set up.
  virtual void prepared(const std::string& /*solver*/) {}
  /// `latest` is the last iteration or step of the saved run, or -1. `meter` lasts for the run.
  virtual void begin(std::int64_t /*latest*/, const Meter& /*meter*/) {}
  virtual void record(const LogEntry&) {}
  /// The state may be saved now, and must be if `keep` is set. Returns whether to stop.
  virtual bool pause(const OfferState&, bool /*keep*/) { return false; }
  virtual void notice(const std::string&) {}

  // Of `evolve`.
  virtual void sample(double /*time*/, std::span<const double> /*outputs*/) {}
  // NOLINTNEXTLINE(performance-unnecessary-value-param): those who listen keep it
  virtual void snapshot(double /*time*/, std::vector<double> /*state*/) {}
};

enum class Ordering { automatic, none, rcm };

struct RunSettings {
  DeviceChoice device;
  Ordering ordering = Ordering::automatic;
  /// The most rows plus nonzeros that one rank may gather to reorder.
  std::int64_t reorder_limit = 100'000'000;
  Partition partition = Partition::work;  // of rows that have been reordered
};

struct RunResult {
  MatrixPortrait matrix;
  bool reordered = false;
  Timings seconds;
  DeviceReport device;  // this rank's
  std::optional<SolveSummary> solve;
  std::optional<EvolveSummary> evolve;
  /// The sides of the box that the rows lie on, in the user's order.
  std::optional<std::array<GlobalIndex, 3>> grid;
  bool grid_was_given = false;
  bool was_done_already = false;  // by the saved result, which stands

  Share rows;
  std::vector<Vector> vectors;  // x or y, for each column
  /// What a later run needs to go on from this one.
  OfferState state = [](StateArchive&) {};
};

/// The device, with the kernel that the saved run had there if that was chosen by the clock.
DeviceChoice device_to_resume_on(DeviceChoice choice, const SavedState& saved, const Share& rows);

/// Collective. Notes in the result the grid that is given, or else one that the matrix lies on and
/// that is more than a line.
void note_grid(RunResult& result, const std::optional<std::array<GlobalIndex, 3>>& given,
               const std::function<std::optional<Lattice>()>& find);

class LinearSolver;
/// Sets the solver up, and tells the observer.
void prepare(LinearSolver& solver, RunObserver& observer);
/// The solver's names and the reason for them.
SolveSummary describe(LinearSolver& solver);

}  // namespace diasolve

#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "devices/account/cluster.hpp"
#include "spmv/block_view.hpp"
#include "support/ledger.hpp"

namespace diasolve {

/// A simulated device's running totals, without the figures that are slow to copy.
struct DeviceMeter {
  double seconds = 0;
  double joules = 0;
  double operations = 0;
  double memory_bytes = 0;
  double link_bytes = 0;
  double link_seconds = 0;

  DeviceMeter& operator+=(const SimulatedCost& more);
};

/// The start of a rank's modelled clock, span by span. A run's accounts share one.
struct ClockTrace {
  static constexpr std::size_t most_spans = 5000;

  struct Span {
    Component component;
    SolvePhase phase;
    double start;
    double seconds;
  };
  std::vector<Span> spans;
  double now = 0;
};

enum class VectorOperation {
  combine,
  scale_rows,
  dots,
  advance,
  // The rest ride on a multiply.
  multiply_and_dot,
  turn_and_multiply,
  advance_turn_and_multiply,
  leap
};

/// One of VectorUnit's operations, with all that its cost depends on besides the matrix.
struct VectorCall {
  VectorOperation operation;
  int streams = 0;  // numbers that the host would move for each row, besides a multiply's x and y
  bool off_host = false;
  SolvePhase phase = SolvePhase::vectors;

  auto operator<=>(const VectorCall&) const = default;
};

/// Puts one rank's work on the modelled clock, in the order that it is done. The host's and the
/// network's work is told to it and priced here. The device's is read off a meter.
class Account {
 public:
  /// One that records nothing, for a rank on a real accelerator.
  Account() : Account(Cluster({}, 1, 1, false), 0, {}) { ledger_.machines = {}; }
  Account(const Cluster& cluster, int rank, const Ratings& device);

  /// Work within its life belongs to a phase, unless an outer one has claimed it. All other work
  /// belongs to `vectors`.
  class Scope {
   public:
    Scope(Account& account, SolvePhase phase);
    Scope(const Scope&) = delete;
    ~Scope();

   private:
    Account& account_;
    SolvePhase outer_;
  };

  /// `meter` must last for as long as the account is charged.
  void follow(std::function<DeviceMeter()> meter) { meter_ = std::move(meter); }
  void trace_into(std::shared_ptr<ClockTrace> trace) { trace_ = std::move(trace); }
  void listen(std::function<void(const VectorCall&)> listener) { listener_ = std::move(listener); }
  /// Prices all work from here on as another job's rank, whose every halo and sum cost these.
  void stand_in(const Cluster& cluster, int rank, const Delay& halo, const Delay& sum);
  /// Of the system, for how much of an iteration's data stays in the cache.
  void set_rows(double rows) { rows_ = rows; }

  /// Flops that the method needs, wherever they are done.
  void count_flops(double flops) { work()[Quantity::flops] += flops; }
  /// One pass by the host. A number that is written counts twice, as its line is fetched first.
  /// `matrix_bytes` are the size of what it reads besides vectors.
  void host_pass(double flops, double bytes, double matrix_bytes = 0);
  void vector_work(VectorCall call, int flops_a_row);
  /// What a multiply with x and y in the host's memory costs the host.
  void multiply(const Kernel& kernel, const BlockView& entries);
  /// By PETSc's own method or preconditioner.
  void library_work(double flops);

  Messages messages() const { return {cluster_, rank_}; }
  /// Its first `overlap_seconds` have passed while the rank worked.
  void exchange(const Delay& delay, double overlap_seconds = 0);
  void sum();

  SolvePhase phase() const { return phase_; }
  double now();
  Ledger ledger();
  /// Forgets all work so far.
  void restart();

 private:
  void take_seat();
  Tally<Quantity>& work() { return ledger_.phases[phase_].work; }
  void spend(Resource resource, double seconds);
  void overlap(Component component, double seconds, double start);
  void wait_for(const Delay& delay, double overlap_seconds);
  /// Enters what the device has done since the last reading.
  void read_meter();

  Cluster cluster_;
  int rank_;
  Ratings device_;
  Delay sum_;
  std::optional<Delay> halo_;  // in place of what `exchange` is told
  double cache_bytes_ = 0;     // this rank's share
  double rows_ = 0;
  Tally<SolvePhase> matrix_bytes_;  // in each phase's latest pass
  bool riding_ = false;             // vector work has been charged for the next multiply's x and y
  SolvePhase phase_ = SolvePhase::vectors;
  std::function<DeviceMeter()> meter_;
  DeviceMeter reading_;
  std::function<void(const VectorCall&)> listener_;
  double now_ = 0;
  std::shared_ptr<ClockTrace> trace_;
  Ledger ledger_;
};

}  // namespace diasolve

#pragma once

#include <functional>
#include <memory>

#include "devices/account/cluster.hpp"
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
  /// Of the system, for how much of an iteration's data stays in the cache.
  void set_rows(double rows) { rows_ = rows; }

  /// Flops that the method needs, wherever they are done.
  void count_flops(double flops) { work()[Quantity::flops] += flops; }
  /// One pass by the host. A number that is written counts twice, as its line is fetched first.
  /// `matrix_bytes` are the size of what it reads besides vectors.
  void host_pass(double flops, double bytes, double matrix_bytes = 0);
  /// What a multiply with x and y in the host's memory costs the host.
  void multiply(const Kernel& kernel, const CsrView& entries);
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
  double cache_bytes_;  // this rank's share
  double rows_ = 0;
  Tally<SolvePhase> matrix_bytes_;  // in each phase's latest pass
  SolvePhase phase_ = SolvePhase::vectors;
  std::function<DeviceMeter()> meter_;
  DeviceMeter reading_;
  double now_ = 0;
  std::shared_ptr<ClockTrace> trace_;
  Ledger ledger_;
};

}  // namespace diasolve

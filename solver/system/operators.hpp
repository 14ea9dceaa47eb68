#pragma once

#include <optional>

#include "solver/system/planned_block.hpp"
#include "solver/system/space.hpp"
#include "support/records.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {

/// A System's multiplies by one of the ways to do them. They add to a rank's totals.
class SystemOperator : public Operator {
 public:
  SystemOperator(const System& system, MultiplyTotals& totals, Account& account)
      : system_(system), totals_(totals), account_(account) {}
  virtual void multiply_transpose(const Vector& x, Vector& y) = 0;

 protected:
  const System& system_;
  MultiplyTotals& totals_;
  Account& account_;
};

/// By the System's own plain loops, in double. It checks every answer.
class ExactOperator final : public SystemOperator {
 public:
  using SystemOperator::SystemOperator;
  void multiply(const Vector& x, Vector& y) override;
  void multiply_transpose(const Vector& x, Vector& y) override;

 private:
  void count(const Stopwatch& watch);
};

/// By a device's kernel for the entries in this rank's own columns, while the halo is in flight.
class DeviceOperator final : public SystemOperator {
 public:
  enum class Role { chosen, stand_in };
  DeviceOperator(const System& system, MultiplyTotals& totals, const DeviceChoice& choice,
                 Role role);

  void multiply(const Vector& x, Vector& y) override;
  void multiply_transpose(const Vector& x, Vector& y) override;
  void sweep(const Vector& x, Vector& y, SweepWork& work) override;
  bool single_precision() const override { return single_precision_; }

  /// Plans now, and not at the first multiply. A refusal is an AgreedError.
  Kernel& plan();
  const PlannedBlock& own_block() const { return own_; }
  void put_off_packing(bool put_off) { own_.put_off_packing(put_off); }

 private:
  Kernel& own_kernel();
  /// Null unless the product is to stay on the device.
  ResidentKernel* resident_for(Kernel& kernel, const Vector& y) const;
  /// Runs `own_part` while the halo is in flight, and then adds the rest of the product to y.
  template <class OwnPart>
  void overlap(const Vector& x, Vector& y, OwnPart own_part);
  /// The same on a device that keeps its vectors. `work` may be null.
  void multiply_resident(ResidentKernel& kernel, const Vector& x, Vector& y, SweepWork* work);
  void add_foreign_product(std::span<const double> ghosts, std::span<double> y);
  void count(const PlannedBlock& block, const BlockView& entries, bool with_cost = true);
  void count_multiply();
  void verify(const Vector& x, const Vector& y) const;

  DeviceChoice choice_;
  Role role_;
  bool single_precision_;
  PlannedBlock own_;
  PlannedBlock transposed_;
  PlannedBlock foreign_;
  std::vector<double> foreign_product_;
  std::vector<RowRange> border_;
  std::int64_t border_pattern_ = 0;
  Revision coupled_;  // at which a resident kernel was last given the foreign entries
};

/// A System on this rank's device: its vectors, a fast multiply, and an exact one. Collective.
class Operators {
 public:
  Operators(const System& system, const DeviceChoice& choice);
  Operators(const Operators&) = delete;
  ~Operators();

  const System& system() const { return system_; }
  const DeviceChoice& choice() const { return choice_; }
  Space& space() { return space_; }
  Account& account() const { return *choice_.account; }
  ExactOperator& exact() { return exact_; }
  /// On the device, or on the host once `fall_back` has been called.
  DeviceOperator& fast() { return on_host_ ? *on_host_ : on_device_; }
  /// The quicker of those that are in double.
  SystemOperator& in_double();

  /// Moves every rank's fast multiplies to the host for good.
  void fall_back();
  bool fell_back() const { return on_host_.has_value(); }

  const PlannedBlock& planned() const { return on_device_.own_block(); }
  /// Counts multiplies by this matrix that were done elsewhere.
  void credit(const MultiplyTotals& work) { totals_ += work; }
  void note_panels() { used_panels_ = true; }
  MultiplyTotals totals() const;
  /// Counts from zero again.
  void restart_totals();
  DeviceReport report() const;

 private:
  const System& system_;
  DeviceChoice choice_;
  MultiplyTotals totals_;
  std::int64_t handed_earlier_ = 0;  // of the space's operations, before the totals began
  bool used_panels_ = false;
  Space space_;
  ExactOperator exact_;
  DeviceOperator on_device_;
  std::optional<DeviceOperator> on_host_;
};

}  // namespace diasolve

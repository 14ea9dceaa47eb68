#pragma once

#include <mpi.h>

#include <memory>

#include "devices/device_choice.hpp"
#include "support/state_archive.hpp"

namespace diasolve {

enum class VectorOperation;

/// Something to multiply by: a System on a device, or another program's matrix. Collective.
class Operator : public Multiplier {
 public:
  virtual void multiply(const Vector& x, Vector& y) = 0;
  /// Unless this is overridden, all the rows are one range.
  void sweep(const Vector& x, Vector& y, SweepWork& work) override;
  /// Whether any rank multiplies in float32.
  virtual bool single_precision() const { return false; }
};

/// The vectors of a system: VectorUnit's operations, where the formulas are, with their sums taken
/// over all ranks.
class Space {
 public:
  Space(MPI_Comm comm, const Share& rows, const DeviceChoice& choice);

  MPI_Comm comm() const { return comm_; }
  const Share& rows() const { return rows_; }
  /// Whether this rank's vectors live across a link, so that `on_host` costs a transfer.
  bool off_host() const { return off_host_; }
  Account& account() const { return *account_; }
  /// A simulated device keeps its vectors in float32, which serves the steps of a method and no
  /// more. So this Space works on the host, in double, and that one on the device. Each takes the
  /// other's vectors, across the link. With any other device they are one.
  Space& on_device() { return float32_ ? *float32_ : *this; }
  /// Whether they are two on any rank.
  bool has_float32() const { return has_float32_; }
  /// The one that made the vector.
  Space& holding(const Vector& vector) { return vector.device_rows() ? on_device() : *this; }
  /// How many operations the device has handed to the host.
  std::int64_t handed_to_host() const { return handed_to_host_; }

  Vector zeros() { return unit_->zeros(rows_.size()); }
  Vector copy_of(const Vector& vector);
  Vector copy_of(std::span<const double> rows) { return copy_of(read_only(rows)); }

  void combine(Vector& y, Term a = {}, Term b = {}, Term c = {});
  void scale_rows(Vector& y, RowFactors d, const Vector& x);
  Dots dots(const Vector& a, const Vector& b);
  double dot(const Vector& a, const Vector& b) { return dots(a, b).ab; }
  /// Right even where its square is out of range.
  double norm(const Vector& vector);
  double largest(const Vector& vector);
  double advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r);

  Dots multiply_and_dot(Operator& matrix, const Vector& x, const Vector& a, Vector& b);
  double turn_and_multiply(Operator& matrix, double beta, const Vector& z, Vector& p, Vector& q);
  CgSums advance_turn_and_multiply(Operator& matrix, double alpha, double beta, RowFactors d,
                                   Vector& x, Vector& r, Vector& p, Vector& q);
  double leap(Operator& matrix, RowFactors carry, RowFactors push, const Vector& previous,
              const Vector& x, Vector& next);

 private:
  Space(const Space& on_host, std::unique_ptr<VectorUnit> unit)
      : comm_(on_host.comm_),
        rows_(on_host.rows_),
        off_host_(true),
        account_(on_host.account_),
        unit_(std::move(unit)) {}

  /// Counts one operation of so many flops a row. On the host it moves `streams` numbers a row,
  /// besides a multiply's x and y.
  VectorUnit& unit(VectorOperation operation, int flops, int streams);
  template <class Sums>
  Sums over_ranks(const Sums& mine);

  MPI_Comm comm_;
  Share rows_;
  bool off_host_;
  std::shared_ptr<Account> account_;
  std::unique_ptr<VectorUnit> unit_;
  std::unique_ptr<Space> float32_;
  bool has_float32_ = false;
  bool on_host_instead_ = false;
  std::int64_t handed_to_host_ = 0;
};

/// Collective. The 2-norm of weights[i] * values[i] over all ranks, or of the values alone if there
/// are no weights, without overflow or underflow.
double weighted_norm(MPI_Comm comm, std::span<const double> values,
                     std::span<const double> weights);

inline void exchange(StateArchive& archive, const std::string& name, Vector& vector) {
  if (archive.loading()) return archive.vector(name, vector.on_host());
  // Saving changes nothing, so a device's copy stays good.
  const std::span<const double> rows = std::as_const(vector).on_host();
  archive.vector(name, {const_cast<double*>(rows.data()), rows.size()});
}

}  // namespace diasolve

#pragma once

#include <memory>
#include <span>
#include <utility>

#include "support/indices.hpp"

namespace diasolve {

enum class Access { read, change, overwrite };

/// Rows that live in a device's own memory.
class DeviceRows {
 public:
  virtual ~DeviceRows() = default;
  /// Their copy on the host, brought up to date if `access` needs that. Its address never changes.
  virtual std::span<double> on_host(Access access) = 0;
  // As Vector's.
  virtual void read_rows(std::span<const Index> rows, std::span<double> values) = 0;
  virtual void add_to_rows(std::span<const Index> rows, std::span<const double> values) = 0;
};

/// This rank's rows of a vector. Solvers hand it to a VectorUnit and never look inside; files,
/// PETSc and the checks in double reach it through `on_host`. For a vector on a device that may be
/// a transfer, and what it gives is good only until the next operation on the vector.
class Vector {
 public:
  Vector() = default;
  /// `rows` are kept alive by `memory`, or else by the caller.
  explicit Vector(std::span<double> rows, std::shared_ptr<void> memory = {})
      : size_(static_cast<Index>(rows.size())), rows_(rows.data()), memory_(std::move(memory)) {}
  Vector(Index size, std::shared_ptr<DeviceRows> rows) : size_(size), device_(std::move(rows)) {}
  Vector(Vector&&) noexcept = default;
  Vector& operator=(Vector&&) noexcept = default;

  Index size() const { return size_; }
  std::span<double> on_host() { return on_host(Access::change); }
  std::span<const double> on_host() const { return on_host(Access::read); }
  /// For a caller that sets every row, and reads none first.
  std::span<double> on_host_to_overwrite() { return on_host(Access::overwrite); }

  // These two move no other rows to or from a device.
  void read_rows(std::span<const Index> rows, std::span<double> values) const {
    if (device_) return device_->read_rows(rows, values);
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows_[rows[i]];
  }
  /// No row comes twice.
  void add_to_rows(std::span<const Index> rows, std::span<const double> values) {
    if (device_) return device_->add_to_rows(rows, values);
    for (std::size_t i = 0; i < rows.size(); ++i) rows_[rows[i]] += values[i];
  }

  /// Null for a vector that lives on the host.
  DeviceRows* device_rows() const { return device_.get(); }

 private:
  std::span<double> on_host(Access access) const {
    return device_ ? device_->on_host(access) : std::span(rows_, size_);
  }

  Index size_ = 0;
  double* rows_ = nullptr;
  std::shared_ptr<void> memory_;
  std::shared_ptr<DeviceRows> device_;
};

/// A vector over rows that are only to be read.
inline const Vector read_only(std::span<const double> rows) {
  return Vector({const_cast<double*>(rows.data()), rows.size()});
}

}  // namespace diasolve

#pragma once

#include <memory>
#include <span>
#include <utility>

#include "support/indices.hpp"

namespace diasolve {

/// This rank's rows of a vector. Solvers hand it to a VectorUnit and never look inside; files,
/// PETSc and the checks in double reach it through `on_host`.
class Vector {
 public:
  Vector() = default;
  /// `rows` are kept alive by `memory`, or else by the caller.
  explicit Vector(std::span<double> rows, std::shared_ptr<void> memory = {})
      : rows_(rows), memory_(std::move(memory)) {}
  Vector(Vector&&) noexcept = default;
  Vector& operator=(Vector&&) noexcept = default;

  Index size() const { return static_cast<Index>(rows_.size()); }
  std::span<double> on_host() { return rows_; }
  std::span<const double> on_host() const { return rows_; }

 private:
  std::span<double> rows_;
  std::shared_ptr<void> memory_;
};

/// A vector over rows that are only to be read.
inline const Vector read_only(std::span<const double> rows) {
  return Vector({const_cast<double*>(rows.data()), rows.size()});
}

}  // namespace diasolve

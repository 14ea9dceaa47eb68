#pragma once

#include <memory>
#include <span>

namespace diasolve {

/// Zeros that start on a cache line. If they are many, they lie in huge pages, each of which takes
/// no memory and no time until it is written.
class LazyZeros {
 public:
  /// Arrays that are read side by side should differ in `number`, or they would contend for the
  /// same sets of the cache.
  explicit LazyZeros(std::size_t count, std::size_t number = 0);

  std::span<double> values() const { return values_; }

 private:
  std::shared_ptr<void> memory_;
  std::span<double> values_;
};

}  // namespace diasolve

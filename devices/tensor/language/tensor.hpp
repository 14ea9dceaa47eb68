#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "devices/tensor/machine.hpp"
#include "support/indices.hpp"

namespace diasolve::tensor {

enum class Type : std::uint8_t { float32, float16, int32 };

constexpr std::int64_t bytes_of(Type type) { return type == Type::float16 ? 2 : 4; }

/// Up to five numbers: a shape, its strides, or a coordinate.
class Extents {
 public:
  static constexpr int most = 5;

  Extents() = default;
  Extents(std::initializer_list<Index> values);

  int rank() const { return rank_; }
  Index operator[](int axis) const { return values_[axis]; }
  Index& operator[](int axis) { return values_[axis]; }
  std::int64_t product() const;
  Extents without(int axis) const;
  bool operator==(const Extents&) const = default;

 private:
  std::array<Index, most> values_{};
  int rank_ = 0;
};

/// A view of a buffer. Copying or slicing one moves no data.
struct Tensor {
  Space space = Space::none;
  Type type = Type::float32;
  bool read_only = false;
  int buffer = 0;
  std::int64_t offset = 0;  // in elements, like the strides
  Extents shape;
  Extents strides;

  /// A whole buffer with no gaps.
  static Tensor dense(Space space, Type type, int buffer, const Extents& shape);

  explicit operator bool() const { return space != Space::none; }
  std::int64_t size() const { return shape.product(); }
  bool is_contiguous() const;

  Tensor slice(const Extents& part, const Extents& corner) const;
  /// `count` elements of a one-dimensional tensor.
  Tensor range(Index first, Index count) const { return slice({count}, {first}); }
  /// The slice at `position` along `axis`, without that axis.
  Tensor at(Index position, int axis = 0) const;
  /// Any regular pattern of a contiguous tensor's elements, from element `first`.
  Tensor strided_slice(const Extents& part, const Extents& steps, std::int64_t first) const;
};

}  // namespace diasolve::tensor

#pragma once

#include <cstddef>
#include <span>
#include <type_traits>
#include <vector>

#include "devices/tensor/passes/access_history.hpp"

namespace diasolve::tensor {

/// The device's DDR or HBM. Its buffers are arrays that the caller owns; const ones are read-only.
class GlobalMemory {
 public:
  template <class Element>
  Tensor bind(std::span<Element> data, const Extents& shape) {
    using Plain = std::remove_const_t<Element>;
    static_assert(sizeof(Element) == 2 || sizeof(Element) == 4);
    if (shape.product() != std::ssize(data)) throw ProgramError("a shape does not fit its array");
    const Type word = std::is_same_v<Plain, float> ? Type::float32 : Type::int32;
    Tensor tensor = Tensor::dense(Space::global, sizeof(Element) == 2 ? Type::float16 : word,
                                  static_cast<int>(buffers_.size()), shape);
    tensor.read_only = std::is_const_v<Element>;
    // The simulator refuses to write through a read-only tensor.
    buffers_.push_back(
        std::as_writable_bytes(std::span(const_cast<Plain*>(data.data()), data.size())));
    return tensor;
  }

  template <class Element>
  Tensor bind(std::span<Element> data) {
    return bind(data, {static_cast<Index>(data.size())});
  }

  const std::vector<std::span<std::byte>>& buffers() const { return buffers_; }
  std::int64_t bytes() const {
    std::int64_t total = 0;
    for (const auto buffer : buffers_) total += std::ssize(buffer);
    return total;
  }

 private:
  std::vector<std::span<std::byte>> buffers_;
};

/// One memory on the chip. It starts out full of NaNs.
struct Scratchpad {
  std::vector<std::byte> bytes;  // empty until its first use
  AccessHistory history;
};

/// The memories that one core can reach.
class CoreMemories {
 public:
  CoreMemories(const Machine& machine, const GlobalMemory& global, AccessHistory& global_history,
               Scratchpad& shared);

  /// Throws if the segment is not all inside its memory.
  std::span<std::byte> bytes(const Operand& operand, Index segment = 0);
  AccessHistory& history(Space space);

 private:
  Scratchpad& scratchpad(Space space) { return space == Space::shared ? shared_ : own_[space]; }

  const Machine& machine_;
  const GlobalMemory& global_;
  AccessHistory& global_history_;
  Scratchpad& shared_;
  PerSpace<Scratchpad> own_{};
};

}  // namespace diasolve::tensor

#include "devices/gpu/runtime/link.hpp"

#include "support/errors.hpp"
#include "support/indices.hpp"

namespace diasolve::gpu {

Handle Link::allocate(std::size_t bytes) const {
  if (bytes == 0) return nullptr;
  // OpenCL may promise memory that it has not got, and fail at some later launch.
  const std::int64_t needed = card_->allocated + static_cast<std::int64_t>(bytes);
  if (needed > capacity_) {
    constexpr std::int64_t mib = 1 << 20;
    throw InputError("the GPU has too little memory: this rank needs at least " +
                     std::to_string(divide_up(needed, mib)) + " MiB, and may use " +
                     std::to_string(capacity_ / mib) + " MiB; use more GPUs, or -dia_device host");
  }
  const Handle memory = queue().allocate(bytes);
  card_->allocated = needed;
  return memory;
}

void Link::release(Handle memory, std::size_t bytes) const noexcept {
  queue().release(memory);
  card_->allocated -= static_cast<std::int64_t>(bytes);
}

void Link::write(Handle memory, std::span<const std::byte> bytes) const {
  if (bytes.empty()) return;
  queue().write(memory, bytes);
  if (bytes_moved_) *bytes_moved_ += std::ssize(bytes);
}

void Link::read(Handle memory, std::span<std::byte> bytes) const {
  if (bytes.empty()) return;
  queue().read(memory, bytes);
  if (bytes_moved_) *bytes_moved_ += std::ssize(bytes);
}

}  // namespace diasolve::gpu

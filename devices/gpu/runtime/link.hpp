#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "devices/gpu/runtime/queue.hpp"

namespace diasolve::gpu {

/// A card that is open, and how much of its memory this process holds.
struct OpenCard {
  std::unique_ptr<Queue> queue;
  std::int64_t allocated = 0;
};

/// One user's way to a card. It counts the bytes that cross, and its copies share the count.
class Link {
 public:
  Link() = default;
  /// The card must outlive it. Nothing is allocated beyond `capacity` bytes.
  Link(OpenCard& card, std::int64_t capacity, std::shared_ptr<std::int64_t> bytes_moved)
      : card_(&card), capacity_(capacity), bytes_moved_(std::move(bytes_moved)) {}

  Queue& queue() const { return *card_->queue; }
  bool reaches_card_of(const Link& other) const { return card_ == other.card_; }

  /// Throws an InputError if there is no room. No bytes give a null handle.
  Handle allocate(std::size_t bytes) const;
  void release(Handle memory, std::size_t bytes) const noexcept;
  void write(Handle memory, std::span<const std::byte> bytes) const;
  void read(Handle memory, std::span<std::byte> bytes) const;

  /// `kernel` is a literal. The arguments have the very types of its parameters.
  template <class... Value>
  void launch(const char* kernel, std::int64_t blocks, Value... values) const {
    static_assert(((std::is_same_v<Value, int> || std::is_same_v<Value, double> ||
                    std::is_same_v<Value, Handle>)&&...));
    const std::array arguments{Argument{&values, sizeof(Value)}...};
    if (blocks > 0) queue().launch(kernel, blocks, arguments);
  }

 private:
  OpenCard* card_ = nullptr;
  std::int64_t capacity_ = 0;
  std::shared_ptr<std::int64_t> bytes_moved_;  // may be null
};

/// An array on a card.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  /// With no values yet.
  Buffer(const Link& link, std::size_t size)
      : link_(link), size_(size), handle_(link.allocate(size * sizeof(T))) {}
  Buffer(const Link& link, std::span<const T> values) : Buffer(link, values.size()) {
    write(values);
  }
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(link_, other.link_);
    std::swap(size_, other.size_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Buffer() {
    if (handle_) link_.release(handle_, size_ * sizeof(T));
  }

  const Link& link() const { return link_; }
  Handle handle() const { return handle_; }
  std::size_t size() const { return size_; }
  /// For a kernel's argument.
  int count() const { return static_cast<int>(size_); }

  void write(std::span<const T> values) { link_.write(handle_, std::as_bytes(values)); }
  void read(std::span<T> values) const { link_.read(handle_, std::as_writable_bytes(values)); }

 private:
  Link link_;
  std::size_t size_ = 0;
  Handle handle_ = nullptr;
};

}  // namespace diasolve::gpu

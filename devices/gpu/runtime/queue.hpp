#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace diasolve::gpu {

/// Names memory on a card. Null is no memory, which a kernel sees as a null pointer.
using Handle = void*;

struct Argument {
  const void* value;
  std::size_t bytes;
};

/// A card with our kernels built for it. Work runs in the order in which it is given. A driver's
/// failure is an Error.
class Queue {
 public:
  virtual ~Queue() = default;

  virtual Handle allocate(std::size_t bytes) = 0;
  virtual void release(Handle memory) noexcept = 0;
  /// These two return once the host's bytes may be used again.
  virtual void write(Handle memory, std::span<const std::byte> bytes) = 0;
  virtual void read(Handle memory, std::span<std::byte> bytes) = 0;

  virtual void launch(const char* kernel, std::size_t blocks, std::span<const Argument> given) = 0;
  /// Makes sure that the card starts on what has been launched.
  virtual void flush() = 0;
  virtual void wait() = 0;
};

/// Something that could run the kernels.
struct Card {
  std::string name;
  std::string api;  // "opencl" or "cuda"
  std::string platform;
  bool is_processor = false;
  bool has_double = true;
  bool shares_host_memory = false;
  std::int64_t memory = 0;
  std::function<std::unique_ptr<Queue>()> open;
};

/// Each is empty where its driver is not installed.
std::vector<Card> opencl_cards();
std::vector<Card> cuda_cards();

/// The text of all the kernels.
const char* kernel_source();

/// Throws the Error for a driver's call that has failed.
[[noreturn]] void fail(const std::string& call, int code, bool out_of_memory,
                       const std::string& details = "");

}  // namespace diasolve::gpu

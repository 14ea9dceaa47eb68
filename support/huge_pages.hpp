#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <span>
#include <vector>

namespace diasolve {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t cache_line = 64;

/// For room that is about to be filled. Touching it first in small pages takes longer than filling
/// it. The system may decline.
inline void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(memory) % huge_page;
  if (bytes < head + huge_page) return;
  madvise(static_cast<char*>(memory) + head, (bytes - head) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

template <class T>
void reserve_large(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
  ask_for_huge_pages(values.data(), count * sizeof(T));
}

template <class T>
std::vector<T> large_zeros(std::size_t count) {
  std::vector<T> values;
  reserve_large(values, count);
  values.resize(count);
  return values;
}

/// Zeros that start on a cache line. If they are many, a page takes no memory and no time until it
/// is written.
class LazyZeros {
 public:
  /// Arrays that are read side by side should differ in `number`, or they would contend for the
  /// same sets of the cache.
  explicit LazyZeros(std::size_t count, std::size_t number = 0) {
    constexpr std::size_t page = 4096;
    const std::size_t bytes = count * sizeof(double);
    memory_.reset(static_cast<char*>(std::calloc(bytes + page, 1)));
    if (!memory_) throw std::bad_alloc();
    ask_for_huge_pages(memory_.get(), bytes);
    const std::size_t skip =
        (9 * cache_line * number - reinterpret_cast<std::uintptr_t>(memory_.get())) % page;
    values_ = {reinterpret_cast<double*>(memory_.get() + skip), count};
  }

  std::span<double> values() const { return values_; }

 private:
  struct Free {
    void operator()(char* memory) const { std::free(memory); }
  };
  std::unique_ptr<char, Free> memory_;
  std::span<double> values_;
};

}  // namespace diasolve

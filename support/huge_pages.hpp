#pragma once

#include <sys/mman.h>

#include <cstdint>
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

}  // namespace diasolve

#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

namespace diasolve {

constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Reserves room that is about to be filled. Touching it first in small pages takes longer than
/// filling it, so huge ones are asked for; the system may decline.
template <class T>
void reserve_large(std::vector<T>& values, std::size_t count) {
  values.reserve(count);
#ifdef MADV_HUGEPAGE
  auto* const bytes = reinterpret_cast<char*>(values.data());
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(bytes) % huge_page;
  if (const std::size_t size = count * sizeof(T); size >= head + huge_page)
    madvise(bytes + head, (size - head) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

template <class T>
std::vector<T> large_zeros(std::size_t count) {
  std::vector<T> values;
  reserve_large(values, count);
  values.resize(count);
  return values;
}

}  // namespace diasolve

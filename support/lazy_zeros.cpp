#include "support/lazy_zeros.hpp"

#include <cstdlib>
#include <new>

#include "support/huge_pages.hpp"
#include "support/indices.hpp"

namespace diasolve {

LazyZeros::LazyZeros(std::size_t count, std::size_t number) {
  const bool large = count * sizeof(double) >= huge_page / 2;
  const std::size_t alignment = large ? huge_page : cache_line;
  const std::size_t skip = 73 * cache_line * number % (large ? 1 << 18 : 1 << 12);
  const std::size_t used = skip + count * sizeof(double);
  const std::size_t bytes = round_up(used, alignment) + alignment;
  if (large) {
    void* mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped != MAP_FAILED) memory_.reset(mapped, [bytes](void* held) { munmap(held, bytes); });
  } else {
    memory_.reset(std::calloc(bytes, 1), [](void* held) { std::free(held); });
  }
  if (!memory_) throw std::bad_alloc();
  char* const start = static_cast<char*>(memory_.get()) +
                      -reinterpret_cast<std::uintptr_t>(memory_.get()) % alignment;
  if (large)
    ask_for_huge_pages(start, used + huge_page / 2);  // a last page that is half full is worth it
  values_ = {reinterpret_cast<double*>(start + skip), count};
}

}  // namespace diasolve

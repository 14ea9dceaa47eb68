#include "devices/host/large_vector.hpp"

#include <sys/mman.h>

#include <new>

#include "support/huge_pages.hpp"
#include "support/indices.hpp"

namespace diasolve::host {
namespace {

std::size_t alignment_for(std::size_t bytes) {
  return bytes >= huge_page / 2 ? huge_page : cache_line;
}

}  // namespace

void* allocate_large(std::size_t bytes) {
  const std::size_t alignment = alignment_for(bytes);
  const std::size_t rounded = round_up(bytes, alignment);
  void* memory = ::operator new (rounded, std::align_val_t{alignment});
#ifdef MADV_HUGEPAGE
  // Only advice: where it is declined, small pages give the same answers. Memory that malloc is
  // reusing has small pages already, and keeps them unless they are dropped.
  if (alignment == huge_page) {
    madvise(memory, rounded, MADV_HUGEPAGE);
    madvise(memory, rounded, MADV_DONTNEED);
  }
#endif
  return memory;
}

void free_large(void* memory, std::size_t bytes) noexcept {
  ::operator delete (memory, std::align_val_t{alignment_for(bytes)});
}

}  // namespace diasolve::host

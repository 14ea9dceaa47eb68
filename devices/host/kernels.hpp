#pragma once

#include <cstdint>
#include <memory>

#include "devices/device.hpp"
#include "devices/host/simd.hpp"
#include "spmv/layout.hpp"

namespace diasolve::host {

/// How a kernel is to run.
struct Execution {
  InstructionSet instructions;
  int threads = 1;
  std::int64_t cache_bytes = 0;  // of one core's own cache
};

Execution execution_for(const KernelRequest& request);

/// After so much traffic y would be gone from the shared cache too, so fetching it is waste.
inline Stores stores_after(std::int64_t traffic, const Execution& execution) {
  return traffic > 32 * execution.cache_bytes ? Stores::past_cache : Stores::cached;
}

/// The kernel of every diagonal format. The layout's cuts must fall between slices.
std::unique_ptr<Kernel> make_sliced_kernel(const CsrView& matrix, Layout layout, Plan plan,
                                           const Execution& execution);

/// Whole diagonals, where they lie.
std::unique_ptr<Kernel> make_stencil_kernel(const Diagonals& matrix, Plan plan,
                                            const Execution& execution);
/// The same on a copy, of rows that suit Diagonals.
std::unique_ptr<Kernel> make_stencil_kernel(const CsrView& matrix, Plan plan,
                                            const Execution& execution);

std::unique_ptr<Kernel> make_block_kernel(const CsrView& matrix, Plan plan,
                                          const Execution& execution);

/// Merge-path CSR, on the caller's own arrays.
std::unique_ptr<Kernel> make_merge_kernel(const CsrView& matrix, Plan plan,
                                          const Execution& execution);

std::unique_ptr<VectorUnit> make_vector_unit(const Execution& execution);

}  // namespace diasolve::host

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

/// The kernel of every diagonal format. The layout's cuts must fall between slices.
std::unique_ptr<Kernel> make_sliced_kernel(const CsrView& matrix, Layout layout, Plan plan,
                                           const Execution& execution);

/// Merge-path CSR, on the caller's own arrays.
std::unique_ptr<Kernel> make_merge_kernel(const CsrView& matrix, Plan plan,
                                          const Execution& execution);

std::unique_ptr<VectorUnit> make_vector_unit(const Execution& execution);

}  // namespace diasolve::host

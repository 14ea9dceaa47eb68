#pragma once

#include "devices/device.hpp"
#include "devices/gpu/matrices.hpp"

namespace diasolve::gpu {

std::unique_ptr<Kernel> make_diagonal_kernel(const Link& link, Plan plan, Layout layout,
                                             const PackedDiagonals& packed);
std::unique_ptr<Kernel> make_merge_kernel(const Link& link, Plan plan, const CsrView& matrix);

}  // namespace diasolve::gpu

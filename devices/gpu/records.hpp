#pragma once

namespace diasolve::gpu {

static_assert(sizeof(long) == 8, "as it is in the kernels");

#include "devices/gpu/kernels/records.h"

}  // namespace diasolve::gpu

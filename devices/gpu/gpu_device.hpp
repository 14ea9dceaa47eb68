#pragma once

#include "devices/device.hpp"
#include "devices/gpu/runtime/link.hpp"

namespace diasolve {

const Device& gpu_device();

/// To this rank's card, which is opened the first time. Throws an InputError if there is none.
gpu::Link gpu_link(const KernelRequest& request);

}  // namespace diasolve

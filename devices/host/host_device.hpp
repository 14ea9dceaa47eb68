#pragma once

#include "devices/device.hpp"

namespace diasolve {

/// The processor's own vector units, in double precision.
const Device& host_device();

/// The name of the vector instructions that host code is to use.
std::string instruction_set_for(const KernelRequest& request);

}  // namespace diasolve

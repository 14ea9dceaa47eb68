#pragma once

#include "devices/device.hpp"
#include "solver/multigrid/multigrid.hpp"

namespace diasolve {

/// For vectors that are on GPUs, one to each rank. It is set up on the host, and then only halos
/// cross the link.
std::unique_ptr<Multigrid> multigrid_on_gpu(const KernelRequest& request, const GridSystem& system);

}  // namespace diasolve

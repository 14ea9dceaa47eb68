#pragma once

#include "devices/device_choice.hpp"
#include "solver/multigrid/multigrid.hpp"

namespace diasolve {

bool speaks_tensor_language(const DeviceChoice& choice);

/// For such devices, one to each rank. It is set up on the host, and then only halos cross the
/// link. The cost goes to the request's `resident_cost`.
std::unique_ptr<Multigrid> multigrid_on_tensor_device(const DeviceChoice& choice,
                                                      const GridSystem& system);

}  // namespace diasolve

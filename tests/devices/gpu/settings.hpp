#pragma once

#include <cstdlib>

#include "devices/gpu/gpu_device.hpp"

namespace diasolve {

/// The tests run the GPU's kernels on PoCL, or with DIASOLVE_TEST_GPU_TYPE=gpu on a real card.
inline Settings gpu_settings() {
  const char* type = std::getenv("DIASOLVE_TEST_GPU_TYPE");
  Settings settings;
  settings.set(gpu_device().info().options.front(), type ? type : "cpu");
  return settings;
}

}  // namespace diasolve

#pragma once

#include <cstddef>
#include <string>

// The few calls of NVIDIA's driver and run-time compiler that we make, so that a build needs no
// CUDA toolkit. tests/benchmarks/gpu/nvidia_peers.cu checks them against NVIDIA's headers.
// CALL(symbol, parameters...): each returns 0 or a code. Objects and addresses are all void*.

#define DIASOLVE_CUDA_CALLS(CALL)                                                         \
  CALL(cuInit, unsigned)                                                                  \
  CALL(cuDeviceGetCount, int*)                                                            \
  CALL(cuDeviceGet, int*, int)                                                            \
  CALL(cuDeviceGetName, char*, int, int)                                                  \
  CALL(cuDeviceTotalMem_v2, std::size_t*, int)                                            \
  CALL(cuDeviceGetAttribute, int*, int, int)                                              \
  CALL(cuDevicePrimaryCtxRetain, void**, int)                                             \
  CALL(cuCtxPushCurrent_v2, void*)                                                        \
  CALL(cuCtxPopCurrent_v2, void**)                                                        \
  CALL(cuStreamSynchronize, void*)                                                        \
  CALL(cuModuleLoadData, void**, const void*)                                             \
  CALL(cuModuleGetFunction, void**, void*, const char*)                                   \
  CALL(cuMemAlloc_v2, void**, std::size_t)                                                \
  CALL(cuMemFree_v2, void*)                                                               \
  CALL(cuMemcpyHtoD_v2, void*, const void*, std::size_t)                                  \
  CALL(cuMemcpyDtoH_v2, void*, void*, std::size_t)                                        \
  CALL(cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
       unsigned, void*, void**, void**)

#define DIASOLVE_NVRTC_CALLS(CALL)                                                    \
  CALL(nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, \
       const char* const*)                                                            \
  CALL(nvrtcCompileProgram, void*, int, const char* const*)                           \
  CALL(nvrtcGetProgramLogSize, void*, std::size_t*)                                   \
  CALL(nvrtcGetProgramLog, void*, char*)                                              \
  CALL(nvrtcGetCUBINSize, void*, std::size_t*)                                        \
  CALL(nvrtcGetCUBIN, void*, char*)                                                   \
  CALL(nvrtcDestroyProgram, void**)

namespace diasolve::gpu {

constexpr int cuda_out_of_memory = 2;
constexpr int cuda_major_attribute = 75;
constexpr int cuda_minor_attribute = 76;

/// The kernels' machine code for a compute capability, such as 90. Needs no card. Throws an
/// InputError if NVIDIA's run-time compiler is not installed.
std::string compile_for_cuda(int capability);

}  // namespace diasolve::gpu

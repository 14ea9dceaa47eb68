// All that differs between OpenCL C and CUDA.

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ __launch_bounds__(block_threads) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define LOCAL_ARRAY __shared__
#define RESTRICT __restrict__
#define THREAD ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
#define BARRIER() __syncthreads()
#define COUNT_BITS(word) __popc(word)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL __kernel __attribute__((reqd_work_group_size(block_threads, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_ARRAY __local
#define RESTRICT restrict
#define THREAD ((int)get_local_id(0))
#define BLOCK ((int)get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT_BITS(word) popcount(word)
#endif

/// An array that the kernel does not write under any name, so that it may take the read-only path.
#define INPUT(type) GLOBAL const type* RESTRICT
#define UNROLL _Pragma("unroll")

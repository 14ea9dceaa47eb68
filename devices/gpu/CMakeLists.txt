diasolve_library(gpu
  SOURCES diagonal_packing.cpp gpu_device.cpp gpu_kernel.cpp matrices.cpp operations.cpp vectors.cpp
          runtime/cards.cpp runtime/cuda.cpp runtime/link.cpp runtime/opencl.cpp runtime/queue.cpp
  USES diasolve_spmv ${CMAKE_DL_LIBS})
target_include_directories(diasolve_gpu SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
file(GLOB embedded kernels/*)
set_source_files_properties(runtime/queue.cpp PROPERTIES OBJECT_DEPENDS "${embedded}")

diasolve_library(tensor
  SOURCES language/task.cpp language/tensor.cpp
          passes/access_history.cpp passes/buffers.cpp passes/lower.cpp passes/synchronise.cpp
          simulator/core.cpp simulator/execute.cpp simulator/rules.cpp simulator/simulator.cpp
          simulator/timing.cpp
  USES diasolve_support)

diasolve_library(tensor_kernels
  SOURCES kernels/card.cpp kernels/card_vector.cpp kernels/formula.cpp kernels/packed_matrix.cpp
          kernels/product_program.cpp kernels/result_path.cpp kernels/row_code.cpp
          kernels/tensor_device.cpp kernels/tensor_kernel.cpp kernels/tiling.cpp
          kernels/vector_kernels.cpp
  USES diasolve_tensor diasolve_simulated diasolve_spmv)
target_compile_options(diasolve_tensor_kernels PRIVATE -fopenmp-simd)

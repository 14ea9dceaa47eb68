diasolve_library(ascend SOURCES ascend910.cpp USES diasolve_tensor_kernels)

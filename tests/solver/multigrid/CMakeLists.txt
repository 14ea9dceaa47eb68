diasolve_library(multigrid_checks SOURCES models.cpp shared_matrix.cpp USES diasolve_multigrid)
diasolve_test(multigrid SOURCES cycle_test.cpp find_grid_test.cpp galerkin_test.cpp
              USES diasolve_multigrid_checks RANKS 1 3)
diasolve_test(gpu_multigrid SOURCES gpu_cycle_test.cpp
              USES diasolve_multigrid_checks diasolve_gpu_multigrid diasolve_tensor_multigrid
              RANKS 1 3)

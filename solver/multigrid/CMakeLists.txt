diasolve_library(multigrid
  SOURCES coarsening.cpp cycle_cost.cpp factors.cpp field.cpp find_grid.cpp galerkin.cpp
          grid_operator.cpp grid_rows.cpp intake.cpp kernels.cpp level.cpp lines.cpp multigrid.cpp
          placement.cpp points.cpp row_scaling.cpp slab.cpp smoother.cpp strength.cpp survey.cpp
          transfer.cpp
  USES diasolve_host diasolve_agreement)
# No simulator replays these kernels, and they are written with plain operators.
set_source_files_properties(kernels.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

diasolve_library(gpu_multigrid
  SOURCES gpu/card_level.cpp gpu/card_transfer.cpp gpu/gpu_multigrid.cpp gpu/shuffle.cpp
          gpu/storage.cpp
  USES diasolve_multigrid diasolve_system)

diasolve_library(tensor_multigrid
  SOURCES tensor/level_matrices.cpp tensor/tensor_level.cpp tensor/tensor_multigrid.cpp
  USES diasolve_multigrid diasolve_system)

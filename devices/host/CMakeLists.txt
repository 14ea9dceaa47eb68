diasolve_library(host
  SOURCES bids.cpp block_kernel.cpp column_blocks.cpp folding.cpp host_device.cpp large_vector.cpp
          measure.cpp merge_kernel.cpp panel.cpp remainder_packer.cpp schedule.cpp simd.cpp
          slice_packer.cpp slice_reader.cpp sliced_kernel.cpp stencil.cpp stencil_kernel.cpp
          value_survey.cpp vector_loops.cpp vector_unit.cpp
  USES diasolve_account diasolve_spmv PkgConfig::Highway)

diasolve_library(asap3
  SOURCES machine.cpp assembler.cpp placement.cpp core.cpp array.cpp
          mapping.cpp panels.cpp preprocessing.cpp phases.cpp ordered_sums.cpp
          thesis_mapping.cpp stretches.cpp diagonal_mapping.cpp choice.cpp asap3_device.cpp
  USES diasolve_simulated diasolve_spmv diasolve_support)
target_compile_options(diasolve_asap3 PRIVATE -fopenmp-simd)

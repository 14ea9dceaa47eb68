# The papers' studies, run by hand: see docs/devices/studies.md.

diasolve_library(paper_programs SOURCES dense_programs.cpp paper_matrices.cpp paper_operations.cpp
                 USES diasolve_tensor diasolve_device_checks)

add_executable(accelerator_studies accelerator_studies.cpp)
target_link_libraries(accelerator_studies PRIVATE
  diasolve_device_checks diasolve_devices diasolve_inputs diasolve_paper_programs)

add_executable(asap3_benchmark asap3_benchmark.cpp)
target_link_libraries(asap3_benchmark PRIVATE diasolve_asap3 diasolve_inputs diasolve_paper_programs)
target_compile_options(asap3_benchmark PRIVATE -O0)

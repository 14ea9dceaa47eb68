# Benchmarks are built with the tests and run by figures.py: see docs/performance.md.

add_library(petsc_peers OBJECT petsc_peers.cpp)
target_link_libraries(petsc_peers PUBLIC diasolve_settings PkgConfig::PETSc MPI::MPI_C)

add_executable(multiply_benchmark multiply_benchmark.cpp mkl_peers.cpp)
target_link_libraries(multiply_benchmark PRIVATE
  petsc_peers diasolve_device_checks diasolve_devices diasolve_inputs)

set(DIASOLVE_MKL_ROOT "$ENV{MKLROOT}" CACHE PATH "Intel MKL, for the multiply benchmark only")
if(DIASOLVE_MKL_ROOT)
  # MKL's three libraries need one another, though none says so.
  target_link_libraries(multiply_benchmark PRIVATE
    -L${DIASOLVE_MKL_ROOT}/lib -Wl,-rpath,${DIASOLVE_MKL_ROOT}/lib -Wl,--push-state,--no-as-needed
    -lmkl_intel_lp64 -lmkl_sequential -lmkl_core -Wl,--pop-state)
  set_source_files_properties(mkl_peers.cpp PROPERTIES
    COMPILE_DEFINITIONS DIASOLVE_HAS_MKL COMPILE_OPTIONS "-isystem;${DIASOLVE_MKL_ROOT}/include")
  set_target_properties(multiply_benchmark PROPERTIES ENABLE_EXPORTS ON)
endif()

# diasolve_driver(NAME LIBRARY...): a program whose timed work is all inside its libraries, so that
# optimising it would only cost build time.
function(diasolve_driver name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE diasolve_settings ${ARGN})
  target_compile_options(${name} PRIVATE -O0)
endfunction()

diasolve_driver(replay_benchmark petsc_peers diasolve_device_checks diasolve_devices diasolve_inputs)
diasolve_driver(merge_benchmark diasolve_device_checks diasolve_host)
diasolve_driver(read_benchmark diasolve_inputs)
diasolve_driver(solver_benchmark diasolve::diasolve diasolve_inputs)
target_compile_options(solver_benchmark PRIVATE -O3)  # for its triad
diasolve_driver(stock_stepping diasolve_inputs PkgConfig::PETSc)

# hypre's own interface must be that of the library that PETSc links.
find_path(HYPRE_INCLUDE_DIR HYPRE_struct_ls.h HINTS ${PETSc_INCLUDE_DIRS} PATH_SUFFIXES hypre)
find_library(HYPRE_LIBRARY HYPRE HINTS ${PETSc_STATIC_LIBRARY_DIRS})
if(HYPRE_INCLUDE_DIR AND HYPRE_LIBRARY AND HYPRE IN_LIST PETSc_STATIC_LIBRARIES)
  diasolve_driver(peers_benchmark PkgConfig::PETSc MPI::MPI_C ${HYPRE_LIBRARY})
  target_compile_options(peers_benchmark PRIVATE -O1)
  target_include_directories(peers_benchmark SYSTEM PRIVATE ${HYPRE_INCLUDE_DIR})
endif()

add_executable(multigrid_benchmark multigrid_benchmark.cpp)
target_link_libraries(multigrid_benchmark PRIVATE diasolve_multigrid_checks diasolve_inputs)

diasolve_python_test(benchmarks)

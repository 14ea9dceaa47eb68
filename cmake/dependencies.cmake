include(${CMAKE_CURRENT_LIST_DIR}/petsc.cmake)

find_package(MPI REQUIRED COMPONENTS C)

# Debian installs a serial HDF5 beside the parallel one that PETSc links.
set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 REQUIRED COMPONENTS C)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(fmt REQUIRED)
# fmt/core.h, which is the quick one to compile in older versions, now has fmt::format on request.
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  add_compile_definitions(FMT_DEPRECATED_HEAVY_CORE)
endif()
find_package(nlohmann_json 3 REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
# The headers alone: the library is looked for at run time.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)

# Optional, since conda-forge has no matio for HDF5 2. Its pkg-config file is not used: Debian's
# would put the serial HDF5 ahead of the parallel one.
find_path(MATIO_INCLUDE_DIR matio.h)
find_library(MATIO_LIBRARY matio)
include(CMakeDependentOption)
cmake_dependent_option(DIASOLVE_MATIO "Read MATLAB files of version 5 to 7, through matio" ON
                       "MATIO_INCLUDE_DIR;MATIO_LIBRARY" OFF)
pkg_check_modules(Highway REQUIRED IMPORTED_TARGET libhwy>=1.0.3)

# Optional: `diasolve sweep` has it time the messages of a large job.
pkg_check_modules(SimGrid IMPORTED_TARGET simgrid>=3.32)
cmake_dependent_option(DIASOLVE_SIMGRID "Simulate the network with SimGrid" ON SimGrid_FOUND OFF)

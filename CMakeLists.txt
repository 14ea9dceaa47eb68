cmake_minimum_required(VERSION 3.25)
project(diasolve VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Sparse solver on diagonal-adaptive kernels, for PETSc and MPI")

option(DIASOLVE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(DIASOLVE_INSTALL "Make the install rules" ${PROJECT_IS_TOP_LEVEL})
option(DIASOLVE_WERROR "Treat compiler warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  set(DIASOLVE_MODULE AUTO CACHE STRING "Build the Python module: ON, OFF, or AUTO if it can be")
endif()
option(DIASOLVE_UNITY "Compile the sources of a folder as one file" ON)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  # A parent project that chose no build type still wants fast kernels.
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ")
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

include(cmake/dependencies.cmake)
include(cmake/python.cmake)
include(cmake/targets.cmake)

add_subdirectory(support)
add_subdirectory(spmv)
add_subdirectory(devices)
add_subdirectory(inputs)
add_subdirectory(outputs)
add_subdirectory(solver)

# All that users run. To Ninja, the library's target name `diasolve` means bin/diasolve.
add_custom_target(diasolve_product)
add_dependencies(diasolve_product diasolve_program diasolve)
if(DIASOLVE_MODULE)
  add_dependencies(diasolve_product diasolve_module)
endif()

if(DIASOLVE_INSTALL)
  include(cmake/install.cmake)
endif()

if(DIASOLVE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

# Of ours, these link the shared library alone.
diasolve_test(c_api SOURCES aijdia_test.cpp diamg_test.cpp solvers_test.cpp
  USES diasolve::diasolve RANKS 1 2)
diasolve_test(csr SOURCES csr_test.cpp USES diasolve::diasolve RANKS 3)
diasolve_test(differential
  SOURCES differential/trial.cpp differential/matrix_cases.cpp differential/nested_cases.cpp
          differential/interface_cases.cpp differential/operator_cases.cpp
          differential/stopping_cases.cpp
  USES diasolve::diasolve RANKS 1 3)

# The examples link nothing of ours.
foreach(example poisson heat)
  add_executable(${example}_example ${PROJECT_SOURCE_DIR}/examples/${example}.c)
  target_link_libraries(${example}_example PRIVATE PkgConfig::PETSc MPI::MPI_C)
endforeach()

diasolve_python_test(examples)
set_property(TEST examples APPEND PROPERTY ENVIRONMENT DIASOLVE_PETSC_PREFIX=${PETSc_PREFIX})

if(DIASOLVE_INSTALL)
  diasolve_python_test(install)
  set_property(TEST install APPEND PROPERTY ENVIRONMENT
    "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}" "CFLAGS=${CMAKE_C_FLAGS}"
    "DIASOLVE_CMAKE=${CMAKE_COMMAND}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
    DIASOLVE_PETSC_PREFIX=${PETSc_PREFIX})
endif()

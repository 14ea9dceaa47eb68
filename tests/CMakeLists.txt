find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# Lets Open MPI run as root and on few cores, and start quickly. hwloc's plugins look for graphics
# cards, which is a third of a launch. Other MPIs ignore these.
set(DIASOLVE_TEST_ENVIRONMENT
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_ess_singleton_isolated=1
  OMPI_MCA_odls_base_sigkill_timeout=0
  HWLOC_PLUGINS_PATH=/nonexistent OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive
  RC_PARAMS=seed=1 PYTHONDONTWRITEBYTECODE=1
  DIASOLVE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY} DIASOLVE_MPIEXEC=${MPIEXEC_EXECUTABLE})

# Tests run side by side, and Open MPI runs that share a folder race to make it.
function(diasolve_set_up_test name)
  set(own_folder ${PROJECT_BINARY_DIR}/tests/mpi/${name})
  file(MAKE_DIRECTORY ${own_folder})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT "${DIASOLVE_TEST_ENVIRONMENT};OMPI_MCA_orte_tmpdir_base=${own_folder}")
endfunction()

add_library(diasolve_mpi_test_main OBJECT mpi_test_main.cpp)
target_link_libraries(diasolve_mpi_test_main PUBLIC diasolve_settings GTest::gtest MPI::MPI_C)

# diasolve_test(NAME SOURCES ... USES ... [RANKS 1 3]): a GoogleTest program. With RANKS it runs
# under MPI, once for each rank count.
function(diasolve_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;RANKS" ${ARGN})
  add_executable(${name}_test ${ARG_SOURCES})
  target_link_libraries(${name}_test PRIVATE diasolve_settings ${ARG_USES})
  diasolve_group_by_folder(${name}_test)
  # Optimising test bodies costs more time than it saves.
  target_compile_options(${name}_test PRIVATE -O0)
  if(ARG_RANKS)
    target_link_libraries(${name}_test PRIVATE diasolve_mpi_test_main)
    foreach(ranks ${ARG_RANKS})
      add_test(NAME ${name}_on_${ranks}
               COMMAND ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:${name}_test>)
      diasolve_set_up_test(${name}_on_${ranks})
      # Ranks that wait for one another crawl beside a busy test.
      set_tests_properties(${name}_on_${ranks} PROPERTIES PROCESSORS ${ranks})
    endforeach()
  else()
    target_link_libraries(${name}_test PRIVATE GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name}_test)
    diasolve_set_up_test(${name})
  endif()
endfunction()

# diasolve_python_test(NAME): runs test_NAME.py with pytest. A file that skips all of its tests
# shows as skipped. One with tests on outside data has the label outside_data.
function(diasolve_python_test name)
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py)
  add_test(NAME ${name} COMMAND ${DIASOLVE_PYTHON} -m pytest -q ${file}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  diasolve_set_up_test(${name})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in ")
  file(STRINGS ${file} marks REGEX needs_data)
  if(marks)
    set_tests_properties(${name} PROPERTIES LABELS outside_data)
  endif()
endfunction()

add_subdirectory(support)
add_subdirectory(spmv)
add_subdirectory(devices)
add_subdirectory(inputs)
add_subdirectory(outputs)
add_subdirectory(cli)
add_subdirectory(time)
add_subdirectory(docs)
add_subdirectory(regression)
add_subdirectory(solver/library)
add_subdirectory(solver/multigrid)
add_subdirectory(solver/plugin)
if(DIASOLVE_MODULE)
  add_subdirectory(solver/python)
endif()
add_subdirectory(benchmarks)
add_subdirectory(studies)

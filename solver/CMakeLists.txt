add_subdirectory(multigrid)

diasolve_library(petsc
  SOURCES petsc/aij_blocks.cpp petsc/aij_operations.cpp petsc/aijdia.cpp
          petsc/closing.cpp petsc/lazy_block.cpp
          petsc/device_operator.cpp petsc/device_options.cpp petsc/events.cpp
          petsc/failure.cpp petsc/halo.cpp petsc/handles.cpp petsc/matrix_facts.cpp
          petsc/messages.cpp petsc/planned_block.cpp petsc/row_scales.cpp petsc/shell.cpp
          petsc/work_vectors.cpp
  USES diasolve_devices diasolve_agreement PkgConfig::PETSc)

diasolve_library(krylov
  SOURCES krylov/cg_kernels.cpp krylov/cg_state.cpp krylov/cg_steps.cpp krylov/cg_supervisor.cpp
          krylov/diacg.cpp krylov/diarefine.cpp krylov/linear_solver.cpp krylov/linear_system.cpp
          krylov/method.cpp krylov/outcome.cpp krylov/own_shell.cpp krylov/pointwise.cpp
  USES diasolve_petsc PkgConfig::Highway OpenMP::OpenMP_CXX)

diasolve_library(time
  SOURCES time/guess_history.cpp time/implicit_ts.cpp time/leapfrog.cpp time/leapfrog_kernel.cpp
          time/newmark.cpp time/runge_kutta.cpp time/spectrum.cpp time/step_clock.cpp
          time/step_solver.cpp time/stepper.cpp time/time_system.cpp time/ts_stepper.cpp
  USES diasolve_krylov)

diasolve_library(cli
  SOURCES cli/advice.cpp cli/assembly.cpp cli/command_line.cpp cli/devices_command.cpp cli/help.cpp
          cli/inspect_command.cpp cli/job.cpp cli/last_words.cpp cli/loading.cpp
          cli/multiply_command.cpp cli/options.cpp cli/petsc_names.cpp cli/portrait.cpp
          cli/reordering.cpp cli/solve_command.cpp cli/stop_signals.cpp cli/timeline.cpp
          cli/compare_command.cpp cli/forecast.cpp cli/report_command.cpp cli/trial.cpp
          cli/evolve_command.cpp cli/evolve_input.cpp cli/evolve_options.cpp cli/trajectory.cpp
  USES diasolve_time diasolve_inputs diasolve_outputs)

add_executable(diasolve_program cli/main.cpp)
target_link_libraries(diasolve_program PRIVATE diasolve_cli)
set_target_properties(diasolve_program PROPERTIES OUTPUT_NAME diasolve)

add_library(diasolve SHARED library.cpp)
add_library(diasolve::diasolve ALIAS diasolve)
target_link_libraries(diasolve PRIVATE diasolve_krylov
                      PUBLIC $<BUILD_INTERFACE:PkgConfig::PETSc> $<BUILD_INTERFACE:MPI::MPI_C>)
target_include_directories(diasolve PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
# A C++ program would otherwise need MPI's withdrawn C++ library.
target_compile_definitions(diasolve INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# The map hides the standard library's templates too. The library stays loaded after PETSc lets go
# of it, since OpenMP's threads and the matrices that a program still holds point into it.
set(export_map ${CMAKE_CURRENT_SOURCE_DIR}/library.map)
target_link_options(diasolve PRIVATE LINKER:--version-script=${export_map} LINKER:-z,nodelete)
set_target_properties(diasolve PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${export_map}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

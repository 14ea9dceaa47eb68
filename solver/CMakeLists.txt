# Each library uses only those above it.

diasolve_library(system
  SOURCES system/balance.cpp system/graph.cpp system/halo.cpp system/operators.cpp
          system/panel_operator.cpp system/parts.cpp system/planned_block.cpp system/reordering.cpp
          system/space.cpp system/subspace.cpp system/symmetry.cpp system/system.cpp
          system/traits.cpp
  USES diasolve_devices diasolve_agreement)

diasolve_library(krylov
  SOURCES krylov/bicgstab.cpp krylov/cg.cpp krylov/criterion.cpp krylov/joint_cg.cpp
          krylov/monitor.cpp krylov/recurrence.cpp krylov/refinement.cpp
  USES diasolve_system)

add_subdirectory(multigrid)

diasolve_library(petsc
  SOURCES petsc/aij.cpp petsc/aij_blocks.cpp petsc/aij_follower.cpp petsc/aij_operations.cpp
          petsc/aijdia.cpp petsc/closing.cpp petsc/device_matrix.cpp petsc/events.cpp
          petsc/failure.cpp petsc/handles.cpp petsc/internals.cpp petsc/lazy_block.cpp
          petsc/machine_file.cpp petsc/messages.cpp petsc/options.cpp petsc/shell.cpp
          petsc/vec_window.cpp
          petsc/diacg.cpp petsc/diamg.cpp petsc/diarefine.cpp petsc/inner_ksp.cpp
          petsc/ksp_adapter.cpp petsc/ksp_operator.cpp petsc/ksp_preconditioner.cpp
          petsc/ksp_reasons.cpp
  USES diasolve_krylov diasolve_gpu_multigrid diasolve_tensor_multigrid PkgConfig::PETSc)
target_link_libraries(diasolve_petsc PRIVATE nlohmann_json::nlohmann_json)

diasolve_library(choice
  SOURCES choice/advice.cpp choice/ladder.cpp choice/linear_solver.cpp choice/preconditioners.cpp
          choice/rung_solver.cpp choice/together.cpp
  USES diasolve_petsc)

diasolve_library(time
  SOURCES time/error_gauge.cpp time/guess_history.cpp time/spectrum.cpp time/step_choice.cpp
          time/step_clock.cpp time/step_control.cpp time/step_solver.cpp time/stepper.cpp
          time/time_system.cpp time/blocking/band.cpp time/blocking/leap_blocks.cpp
          time/methods/implicit_ts.cpp time/methods/leapfrog.cpp time/methods/newmark.cpp
          time/methods/runge_kutta.cpp time/methods/sdirk.cpp time/methods/ts_stepper.cpp
  USES diasolve_choice)

diasolve_library(run
  SOURCES run/arrangement.cpp run/assembled_model.cpp run/columns.cpp run/evolve.cpp
          run/kept_solver.cpp run/multiply.cpp run/ordering.cpp run/portrait.cpp run/receivers.cpp
          run/recorder.cpp run/run.cpp run/solve.cpp run/step_wording.cpp
  USES diasolve_time)

add_subdirectory(scaling)

diasolve_library(options
  SOURCES options/command_line.cpp options/evolve_options.cpp options/options.cpp
          options/petsc_names.cpp options/solver_options.cpp
  USES diasolve_run)

diasolve_library(guest SOURCES guest/arrays.cpp guest/guest.cpp guest/startup.cpp
  USES diasolve_options)

diasolve_library(cli
  SOURCES cli/help.cpp cli/last_words.cpp
          cli/commands/compare_command.cpp cli/commands/devices_command.cpp
          cli/commands/evolve_command.cpp cli/commands/evolve_input.cpp
          cli/commands/evolve_loads.cpp cli/commands/forecast.cpp
          cli/commands/inspect_command.cpp cli/commands/layout.cpp cli/commands/loading.cpp
          cli/commands/multiply_command.cpp cli/commands/report_command.cpp
          cli/commands/solve_command.cpp cli/commands/trial.cpp
          cli/sweep/sweep_command.cpp cli/sweep/variations.cpp
          cli/job/job.cpp cli/job/resume.cpp cli/job/stop_signals.cpp cli/job/timeline.cpp
  USES diasolve_options diasolve_scaling diasolve_inputs diasolve_outputs)

add_executable(diasolve_program cli/main.cpp)
target_link_libraries(diasolve_program PRIVATE diasolve_cli)
set_target_properties(diasolve_program PROPERTIES OUTPUT_NAME diasolve)
if(DIASOLVE_SIMGRID)
  add_dependencies(diasolve_program diasolve_network)
endif()

add_subdirectory(python)

add_library(diasolve SHARED csr_api.cpp library.cpp)
add_library(diasolve::diasolve ALIAS diasolve)
target_link_libraries(diasolve PRIVATE diasolve_guest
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

diasolve_library(scaling SOURCES network.cpp prediction.cpp split.cpp USES diasolve_run)

if(DIASOLVE_SIMGRID)
  add_executable(diasolve_network simgrid/main.cpp)
  target_link_libraries(diasolve_network PRIVATE diasolve_settings PkgConfig::SimGrid)
  set_target_properties(diasolve_network PROPERTIES
    OUTPUT_NAME diasolve-network INSTALL_RPATH_USE_LINK_PATH ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/diasolve)
else()
  message(STATUS "Building without SimGrid: `diasolve sweep` will price messages by a formula")
endif()

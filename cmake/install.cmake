# What `cmake --install` and CPack deliver. Nothing installed names the prefix, so it can be moved.

# Users type PREFIX/lib/libdiasolve.so, so that is the default on every system.
set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Libraries, under the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# A PETSc from a module or a conda environment is on no default search path.
set_target_properties(diasolve diasolve_program PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS diasolve_program DESTINATION bin)
if(DIASOLVE_SIMGRID)
  install(TARGETS diasolve_network DESTINATION libexec/diasolve)
endif()
install(TARGETS diasolve EXPORT diasolve_targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY solver/include/diasolve TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE)

# Where pip would put the package, and so where the program looks for the report's code.
if(DIASOLVE_MODULE)
  set(python_folder lib/python${DIASOLVE_PYTHON_VERSION}/site-packages)
  set_target_properties(diasolve_module PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS diasolve_module DESTINATION ${python_folder}/diasolve)
else()
  set(python_folder lib/python3/site-packages)
endif()
install(DIRECTORY solver/python/diasolve DESTINATION ${python_folder} PATTERN __pycache__ EXCLUDE)

# The library works only with the PETSc and MPI that it was built against. So both package files
# name those outright, where a new search might find others.
set(DIASOLVE_STACK_INCLUDES ${PETSc_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
set(DIASOLVE_STACK_LIBRARIES ${PETSc_LINK_LIBRARIES} ${MPI_C_LIBRARIES})
list(REMOVE_DUPLICATES DIASOLVE_STACK_INCLUDES)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/diasolve)
install(EXPORT diasolve_targets NAMESPACE diasolve:: FILE diasolveTargets.cmake
        DESTINATION ${package_folder})
configure_file(cmake/diasolveConfig.cmake.in package/diasolveConfig.cmake @ONLY)
write_basic_package_version_file(package/diasolveConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/diasolveConfig.cmake
              ${PROJECT_BINARY_DIR}/package/diasolveConfigVersion.cmake
        DESTINATION ${package_folder})

block()
  file(RELATIVE_PATH includes_from_libraries
       ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(TRANSFORM DIASOLVE_STACK_INCLUDES PREPEND -I)
  list(JOIN DIASOLVE_STACK_INCLUDES " " stack_flags)
  list(JOIN DIASOLVE_STACK_LIBRARIES " " stack_libraries)
  configure_file(cmake/diasolve.pc.in package/diasolve.pc @ONLY)
endblock()
install(FILES ${PROJECT_BINARY_DIR}/package/diasolve.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The diasolve authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
      "A program that solves sparse linear systems and steps them in time, its\nPython module, and a library that is also a plugin for existing PETSc programs.")
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The libraries come from what is linked. MPI also needs its launcher, even for one rank.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(MPI_C_LIBRARIES MATCHES "mpich")
    set(CPACK_DEBIAN_PACKAGE_DEPENDS mpich)
  else()
    set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
  endif()
  set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_python.cmake)
  # For the module and `diasolve report`, and for building against the header.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "python3-h5py, python3-matplotlib, python3-scipy")
  if(PETSc_LIBRARIES MATCHES "petsc64")
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpetsc64-real-dev)
  else()
    set(CPACK_DEBIAN_PACKAGE_SUGGESTS libpetsc-real-dev)
  endif()
  include(CPack)
endif()

set(package ${PROJECT_BINARY_DIR}/python/diasolve)

# The build tree's package is links to the sources. `diasolve report` needs no more of it.
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS diasolve/*.py diasolve/*.pyi diasolve/py.typed
     diasolve/report)
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
if(NOT DIASOLVE_MODULE)
  return()
endif()

# For ./quickstart to name.
file(WRITE ${PROJECT_BINARY_DIR}/python/interpreter ${DIASOLVE_PYTHON})

add_library(diasolve_module MODULE calls.cpp follower.cpp module.cpp)
target_link_libraries(diasolve_module PRIVATE diasolve_cli diasolve_guest)
target_include_directories(diasolve_module SYSTEM PRIVATE ${DIASOLVE_MODULE_INCLUDES})
# No loop of the binding is worth the time that optimising pybind11's templates takes.
target_compile_options(diasolve_module PRIVATE -O1)
target_link_options(diasolve_module PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(diasolve_module PROPERTIES
  PREFIX "" OUTPUT_NAME _core SUFFIX ${DIASOLVE_MODULE_SUFFIX} LIBRARY_OUTPUT_DIRECTORY ${package}
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
diasolve_group_by_folder(diasolve_module)

# The language level, warnings and include root of every target of ours.
add_library(diasolve_settings INTERFACE)
target_compile_features(diasolve_settings INTERFACE cxx_std_20)
target_include_directories(diasolve_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(diasolve_settings INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
# A multiply and an add are fused only where the code says so: a simulator and its replay must
# round alike. Records are built with designated initialisers that leave defaults unnamed.
target_compile_options(diasolve_settings INTERFACE
  -ffp-contract=off -Wall -Wextra -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${DIASOLVE_WERROR}>:-Werror>)

# A target's sources that share a folder compile as one file, so their private names must differ.
# That halves a build and a lint, which mostly read headers. Highway's files include themselves
# once for each instruction set, and stay apart.
function(diasolve_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${DIASOLVE_UNITY} UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    file(STRINGS ${source} includes_itself REGEX "hwy/foreach_target.h")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "in/${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# diasolve_library(NAME SOURCES ... USES ...): the internal static library diasolve_NAME.
function(diasolve_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(diasolve_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(diasolve_${name} PUBLIC diasolve_settings ${ARG_USES})
  set_target_properties(diasolve_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  diasolve_group_by_folder(diasolve_${name})
endfunction()

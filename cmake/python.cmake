# Finds the Python that the module is built for and the tests run on, and what the module needs.

function(diasolve_has_modules result candidate)
  execute_process(COMMAND ${candidate} -c "import ${wanted_modules}"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# The first python3 on the path is often a private one without the system's modules. A
# DIASOLVE_PYTHON that the user has set ends each search before it starts.
if(DIASOLVE_TESTS)
  set(wanted_modules "h5py, pytest, scipy")
  find_program(DIASOLVE_PYTHON python3 VALIDATOR diasolve_has_modules NO_CACHE REQUIRED)
elseif(DIASOLVE_MODULE)
  foreach(wanted_modules "h5py, scipy" scipy)
    find_program(DIASOLVE_PYTHON python3 VALIDATOR diasolve_has_modules NO_CACHE)
  endforeach()
endif()
if(NOT DIASOLVE_MODULE)
  return()
endif()

function(diasolve_ask_python result statement)
  execute_process(COMMAND ${DIASOLVE_PYTHON} -c "import sysconfig; ${statement}"
                  OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${result} ${answer} PARENT_SCOPE)
endfunction()

if(DIASOLVE_PYTHON)
  diasolve_ask_python(DIASOLVE_PYTHON_VERSION "print(sysconfig.get_python_version())")
  diasolve_ask_python(DIASOLVE_MODULE_SUFFIX "print(sysconfig.get_config_var('EXT_SUFFIX'))")
  diasolve_ask_python(python_headers "print(sysconfig.get_config_var('INCLUDEPY'))")
  diasolve_ask_python(pybind11_hint "import pybind11; print(pybind11.get_include())")
  find_path(pybind11_headers pybind11/pybind11.h HINTS ${pybind11_hint} NO_CACHE)
endif()
if(DIASOLVE_PYTHON_VERSION VERSION_GREATER_EQUAL 3.10 AND EXISTS "${python_headers}/Python.h"
   AND pybind11_headers)
  set(DIASOLVE_MODULE_INCLUDES ${python_headers} ${pybind11_headers})
  return()
endif()

string(CONCAT lack "The Python module needs Python 3.10 or later with its headers and SciPy, and "
       "pybind11. On Debian: apt install python3-dev python3-scipy pybind11-dev")
if(NOT DIASOLVE_MODULE STREQUAL "AUTO")
  message(FATAL_ERROR ${lack})
endif()
message(NOTICE "${lack}. Building without it.")
set(DIASOLVE_MODULE OFF)

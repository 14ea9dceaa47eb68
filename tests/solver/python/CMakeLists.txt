# A plain interpreter cannot load a sanitized module.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# One process for the folder, since the imports take longer than most of the tests.
add_test(NAME python_module COMMAND ${DIASOLVE_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
diasolve_set_up_test(python_module)
set_property(TEST python_module APPEND PROPERTY ENVIRONMENT DIASOLVE_PETSC_PREFIX=${PETSc_PREFIX})
set_property(TEST python_module PROPERTY ENVIRONMENT_MODIFICATION
             PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
             PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/time)

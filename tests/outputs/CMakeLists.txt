add_library(write_faults MODULE write_faults.cpp)
target_link_libraries(write_faults PRIVATE diasolve_settings ${CMAKE_DL_LIBS})
# A sanitiser's runtime must come first among preloaded libraries, so this one goes without.
target_compile_options(write_faults PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(write_faults PRIVATE -fno-sanitize=all)

diasolve_python_test(resume)
diasolve_python_test(damage)
diasolve_python_test(result_files)
diasolve_python_test(report)
diasolve_python_test(evolve_resume)

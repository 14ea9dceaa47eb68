add_subdirectory(host)
add_subdirectory(simulated)
add_subdirectory(asap3)

# A library, so that the checks are optimised and every device's own tests can use them.
diasolve_library(device_checks SOURCES checks.cpp shapes.cpp USES diasolve_spmv)
diasolve_test(conformance SOURCES conformance_test.cpp vector_conformance_test.cpp
              USES diasolve_device_checks diasolve_devices rapidcheck)
add_subdirectory(account)
add_subdirectory(gpu)
add_subdirectory(tensor)
add_subdirectory(fpga)

diasolve_python_test(accelerators)
diasolve_python_test(accelerators_on_real_matrices)

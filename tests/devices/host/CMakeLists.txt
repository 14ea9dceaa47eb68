diasolve_test(host SOURCES host_test.cpp stencil_test.cpp USES diasolve_device_checks diasolve_host)

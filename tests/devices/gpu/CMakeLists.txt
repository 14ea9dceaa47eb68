diasolve_test(gpu SOURCES gpu_test.cpp USES diasolve_device_checks diasolve_devices)
diasolve_python_test(gpu_runs)

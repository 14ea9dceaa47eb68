diasolve_test(account SOURCES account_test.cpp
              USES diasolve_device_checks diasolve_devices rapidcheck)
diasolve_python_test(modelled)

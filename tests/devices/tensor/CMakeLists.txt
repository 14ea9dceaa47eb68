diasolve_test(tensor SOURCES kernels_test.cpp language_test.cpp resident_test.cpp
              USES diasolve_device_checks diasolve_mlu diasolve_ascend diasolve_paper_programs)

diasolve_library(spmv SOURCES csr.cpp grid.cpp layout.cpp planner.cpp structure.cpp
                 USES diasolve_support)

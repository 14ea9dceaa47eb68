diasolve_test(spmv SOURCES held_rows_test.cpp spmv_test.cpp USES diasolve_spmv)

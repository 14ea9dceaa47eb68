diasolve_library(spmv
  SOURCES block_view.cpp csr.cpp diagonals.cpp grid.cpp held_rows.cpp layout.cpp planner.cpp
          rows_view.cpp structure.cpp
  USES diasolve_support diasolve_threads)

diasolve_test(library
  SOURCES choice_test.cpp fixtures.cpp gpu_test.cpp krylov_test.cpp methods_test.cpp system_test.cpp
          time_test.cpp together_test.cpp units_test.cpp
  USES diasolve_run RANKS 1 3)

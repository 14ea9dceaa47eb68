diasolve_library(account SOURCES account.cpp cluster.cpp USES diasolve_simulated)

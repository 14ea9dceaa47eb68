add_subdirectory(simulated)
add_subdirectory(account)
add_subdirectory(asap3)
add_subdirectory(host)
add_subdirectory(gpu)
add_subdirectory(tensor)
add_subdirectory(mlu)
add_subdirectory(ascend)
add_subdirectory(fpga)

diasolve_library(devices SOURCES device_choice.cpp device_list.cpp USES
  diasolve_host
  diasolve_gpu
  diasolve_asap3
  diasolve_mlu
  diasolve_ascend
  diasolve_fpga
)

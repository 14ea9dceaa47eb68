# Compiled in every build, so that it keeps up with the parsers.
add_library(fuzz_parser OBJECT fuzz_parser.cpp)
target_link_libraries(fuzz_parser PUBLIC diasolve_formats)

option(DIASOLVE_FUZZ "Build the parsers' libFuzzer targets under ASan and UBSan (needs Clang)" OFF)
if(NOT DIASOLVE_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "DIASOLVE_FUZZ needs Clang: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

set(sanitizers -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
target_compile_options(diasolve_formats PUBLIC -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS
                       ${sanitizers})
target_link_options(diasolve_formats PUBLIC ${sanitizers})

add_custom_target(fuzzers)
foreach(parser matrix_market harwell_boeing text hypre petsc npy matlab4 matlab5 packed problem)
  add_executable(fuzz_${parser})
  target_link_libraries(fuzz_${parser} PRIVATE fuzz_parser)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${parser})
endforeach()

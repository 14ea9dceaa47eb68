diasolve_test(inputs SOURCES assemble_test.cpp inputs_test.cpp USES diasolve_inputs RANKS 1 3)

add_executable(read_probe read_probe.cpp)
target_link_libraries(read_probe PRIVATE diasolve_inputs nlohmann_json::nlohmann_json)
target_compile_options(read_probe PRIVATE -O0)
diasolve_python_test(commands)
diasolve_python_test(formats)
diasolve_python_test(public_files)

add_subdirectory(fuzz)

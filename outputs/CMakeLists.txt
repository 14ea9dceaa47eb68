find_package(Threads REQUIRED)

diasolve_library(outputs
  SOURCES comparison.cpp pattern.cpp sweep.cpp
          console.cpp file_layout.cpp files.cpp json.cpp output_folder.cpp publish.cpp
          run_log.cpp saved_run.cpp spool.cpp stored_file.cpp summary.cpp summary_table.cpp
          output_lock.cpp result_files.cpp snapshots.cpp table_file.cpp timeline.cpp xdmf.cpp
  USES diasolve_agreement diasolve_hdf5 nlohmann_json::nlohmann_json Threads::Threads)

diasolve_library(support
  SOURCES child.cpp cost.cpp job_cost.cpp lazy_zeros.cpp ledger.cpp names.cpp options.cpp
          version.cpp
  USES fmt::fmt)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS DIASOLVE_VERSION="${PROJECT_VERSION}")
diasolve_library(threads SOURCES threads.cpp USES OpenMP::OpenMP_CXX)
diasolve_library(agreement SOURCES agreement.cpp USES diasolve_support MPI::MPI_C)
# A parallel HDF5 needs MPI's header and library, even where nothing calls MPI.
diasolve_library(hdf5 SOURCES hdf5.cpp USES HDF5::HDF5 MPI::MPI_C)

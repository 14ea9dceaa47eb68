# The parsers make no MPI calls, so the fuzzers can run them alone.
find_package(Iconv REQUIRED)
diasolve_library(formats
  SOURCES bytes.cpp entries.cpp grid.cpp lines.cpp unpack.cpp words.cpp
          formats/arrays.cpp formats/bundle.cpp formats/fortran_fields.cpp
          formats/harwell_boeing.cpp formats/hdf5.cpp formats/hypre.cpp formats/matlab4.cpp
          formats/matlab_framing.cpp formats/matrix_market.cpp formats/numpy.cpp
          formats/peer_record.cpp formats/petsc_binary.cpp formats/recognise.cpp
          formats/text_dialect.cpp formats/text_rows.cpp formats/text_table.cpp
          formats/variables.cpp
  USES diasolve_support diasolve_hdf5 Iconv::Iconv LibArchive::LibArchive ZLIB::ZLIB)

if(DIASOLVE_MATIO)
  target_sources(diasolve_formats PRIVATE formats/matlab.cpp)
  target_include_directories(diasolve_formats SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
  target_link_libraries(diasolve_formats PRIVATE ${MATIO_LIBRARY})
  set_source_files_properties(formats/recognise.cpp PROPERTIES COMPILE_DEFINITIONS DIASOLVE_MATIO)
else()
  message(STATUS "Building without matio: MATLAB files of version 5 to 7 will be refused")
endif()

diasolve_library(inputs
  SOURCES assemble.cpp distribute.cpp load.cpp problems.cpp read.cpp shares.cpp signal.cpp
          stored_chunk.cpp time_problems.cpp waveform.cpp
  USES diasolve_agreement diasolve_formats diasolve_spmv)

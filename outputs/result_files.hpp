#pragma once

#include <mpi.h>

#include "outputs/document.hpp"
#include "outputs/output_folder.hpp"
#include "outputs/run_log.hpp"

namespace diasolve {

/// Collective. Publishes a result, with the table that -output names and, if it has a geometry, the
/// XDMF. All are written before any is renamed, so a failure leaves the earlier files together.
///
/// Where the user named no output, an earlier result that `log` does not continue is first moved
/// to a free name. That name is returned on the first rank; otherwise nothing is.
std::filesystem::path publish_result_files(MPI_Comm comm, const Document& result, const RunLog& log,
                                           const OutputPaths& paths, IoMode mode);

/// Collective. For a -resume with nothing left to do: writes the table again if it is gone.
void restore_table(MPI_Comm comm, const OutputPaths& paths);

}  // namespace diasolve

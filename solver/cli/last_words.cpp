#include "solver/cli/last_words.hpp"

#include <cmath>
#include <thread>

#include "solver/petsc/failure.hpp"
#include "support/agreement.hpp"
#include "support/stopwatch.hpp"

namespace diasolve {
namespace {

/// Whether every rank comes here soon. Lower ranks give up first, so that only one speaks.
bool all_ranks_failed(MPI_Comm spare) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Ibarrier(spare, &request);
  const double patience = 3 + std::log2(1 + rank_in(spare)) * 2;
  for (const Stopwatch waited; waited.seconds() < patience;) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

}  // namespace

ExitCode report_failure(MPI_Comm spare, Console& console) {
  const Error error = current_error();
  int code = static_cast<int>(error.code());
  if (!all_ranks_failed(spare)) {
    Console(true).error(error.what());
    MPI_Abort(MPI_COMM_WORLD, code);
  }
  console.error(error.what());
  MPI_Bcast(&code, 1, MPI_INT, 0, spare);
  return static_cast<ExitCode>(code);
}

}  // namespace diasolve

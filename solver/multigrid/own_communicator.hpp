#pragma once

#include <mpi.h>

namespace diasolve::multigrid {

/// A copy of the caller's communicator, which keeps our messages apart from theirs.
class OwnCommunicator {
 public:
  explicit OwnCommunicator(MPI_Comm comm) { MPI_Comm_dup(comm, &comm_); }
  OwnCommunicator(const OwnCommunicator&) = delete;
  OwnCommunicator& operator=(const OwnCommunicator&) = delete;
  ~OwnCommunicator() {
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&comm_);
  }

  MPI_Comm get() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

}  // namespace diasolve::multigrid

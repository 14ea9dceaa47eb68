#include "support/agreement.hpp"

#include <fmt/core.h>

#include <new>

namespace diasolve {

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

bool on_any_rank(MPI_Comm comm, bool condition) {
  int any = condition ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, comm);
  return any != 0;
}

void broadcast(MPI_Comm comm, std::string& text, int root) {
  int length = static_cast<int>(text.size());
  MPI_Bcast(&length, 1, MPI_INT, root, comm);
  text.resize(length);
  MPI_Bcast(text.data(), length, MPI_CHAR, root, comm);
}

void agree(MPI_Comm comm, const std::function<void()>& step) {
  const int nobody = size_of(comm);
  int code = 0;
  std::string message;
  try {
    step();
  } catch (const Error& error) {
    code = static_cast<int>(error.code());
    message = error.what();
  } catch (const std::bad_alloc&) {
    code = static_cast<int>(ExitCode::bad_input);
    message = fmt::format(
        "rank {} ran out of memory: the problem is too large; give the job more memory or nodes",
        rank_in(comm));
  }
  int failed = code == 0 ? nobody : rank_in(comm);
  MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MIN, comm);
  if (failed == nobody) return;
  MPI_Bcast(&code, 1, MPI_INT, failed, comm);
  broadcast(comm, message, failed);
  throw AgreedError(static_cast<ExitCode>(code), message);
}

}  // namespace diasolve

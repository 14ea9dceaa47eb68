#pragma once

#include <mpi.h>

#include <functional>
#include <string>
#include <vector>

#include "support/errors.hpp"

namespace diasolve {

/// An Error that every rank is throwing at once, so all can unwind and one can print it.
class AgreedError : public Error {
 public:
  using Error::Error;
};

/// Collective. Runs `step`; if it throws an Error, or runs out of memory, on any rank, every rank
/// throws the lowest such rank's as an AgreedError. `step` may not fail on one rank ahead of a
/// collective call of its own, since the others would wait there for ever.
void agree(MPI_Comm comm, const std::function<void()>& step);

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);

/// Collective.
bool on_any_rank(MPI_Comm comm, bool condition);

/// Collective. Gives every rank `root`'s text.
void broadcast(MPI_Comm comm, std::string& text, int root = 0);

}  // namespace diasolve

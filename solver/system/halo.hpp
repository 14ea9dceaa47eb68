#pragma once

#include <mpi.h>

#include <span>
#include <vector>

#include "support/indices.hpp"

namespace diasolve {

class Account;
struct Delay;

/// Fetches the entries of a shared-out vector that this rank needs from others. Collective.
class Halo {
 public:
  /// `ghosts` ascend. `owned` is this rank's part of the vector.
  Halo(MPI_Comm comm, const Share& owned, std::span<const GlobalIndex> ghosts);

  /// The rows of this rank that others fetch.
  std::span<const Index> sent_rows() const { return sent_rows_; }

  /// For one rank's rows of a larger job, in a process of their own. Their ghosts stay zero.
  void pretend_to_send(std::vector<Index> rows);

  /// Sends, so that work can overlap the wait in `finish`, which gives the ghosts' values.
  void start(std::span<const double> x);
  /// The same, from the values of the sent rows, which must stay until `finish`.
  void send(std::span<const double> sent);
  std::span<const double> finish();
  std::span<const double> fetch(std::span<const double> x) {
    start(x);
    return finish();
  }

  /// The way back: adds a value for each ghost to its row of y, in rank order.
  void add_to_owners(std::span<const double> of_ghosts, std::span<double> y);

  /// What the model gives one exchange.
  Delay delay(const Account& account) const;

 private:
  /// One neighbour's stretch of a buffer.
  struct Message {
    int rank;
    int first;
    int count;
  };
  static std::vector<Message> messages_for(const std::vector<int>& counts);
  void post(const std::vector<Message>& out, const double* from, const std::vector<Message>& in,
            double* into);

  MPI_Comm comm_;
  std::vector<Message> fetched_;
  std::vector<Message> sent_;
  std::vector<Index> sent_rows_;
  std::vector<double> ghost_values_;
  std::vector<double> sent_values_;
  std::vector<MPI_Request> requests_;
};

}  // namespace diasolve

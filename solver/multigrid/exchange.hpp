#pragma once

#include <mpi.h>

#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace diasolve::multigrid {

/// How many items go to each rank and come from it, in an exchange that can be repeated.
class Exchange {
 public:
  Exchange() = default;
  /// Collective.
  Exchange(MPI_Comm comm, const std::vector<int>& sent) : comm_(comm), sent_(sent) {
    std::vector<int> received(sent.size());
    MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, comm);
    received_ = Counts(received);
  }

  std::size_t sent() const { return sent_.starts.back(); }
  std::size_t received() const { return received_.starts.back(); }

  int sent_to(int rank) const { return sent_.counts[rank]; }
  int received_from(int rank) const { return received_.counts[rank]; }

  Exchange reversed() const {
    Exchange back = *this;
    std::swap(back.sent_, back.received_);
    return back;
  }

  /// Collective. The items are in the order of their ranks.
  template <class Item>
  void run(const std::vector<Item>& outgoing, std::vector<Item>& incoming) const {
    incoming.resize(received());
    MPI_Datatype item = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(sizeof(Item), MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Alltoallv(outgoing.data(), sent_.counts.data(), sent_.starts.data(), item, incoming.data(),
                  received_.counts.data(), received_.starts.data(), item, comm_);
    MPI_Type_free(&item);
  }

 private:
  struct Counts {
    std::vector<int> counts;
    std::vector<int> starts{0};

    Counts() = default;
    explicit Counts(const std::vector<int>& each) : counts(each), starts(each.size() + 1) {
      std::partial_sum(each.begin(), each.end(), starts.begin() + 1);
    }
  };

  MPI_Comm comm_ = MPI_COMM_NULL;
  Counts sent_;
  Counts received_;
};

}  // namespace diasolve::multigrid

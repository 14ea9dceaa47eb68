#pragma once

#include <mpi.h>

#include <cstdint>
#include <numeric>
#include <span>
#include <type_traits>
#include <vector>

#include "support/agreement.hpp"
#include "support/indices.hpp"

// Typed forms of MPI's collective calls.
namespace diasolve {

template <class T>
MPI_Datatype datatype_of() {
  if constexpr (std::is_same_v<T, std::int64_t>) return MPI_INT64_T;
  if constexpr (std::is_same_v<T, std::uint64_t>) return MPI_UINT64_T;
  if constexpr (std::is_same_v<T, std::int32_t>) return MPI_INT32_T;
  return MPI_DOUBLE;
}

/// `value` is an integer, a double, or a struct or array of doubles.
template <class T>
T reduce(MPI_Comm comm, MPI_Op operation, T value) {
  constexpr int count = std::is_integral_v<T> ? 1 : int{sizeof value} / int{sizeof(double)};
  MPI_Allreduce(MPI_IN_PLACE, &value, count, datatype_of<T>(), operation, comm);
  return value;
}

template <class T>
void reduce_each(MPI_Comm comm, MPI_Op operation, std::vector<T>& values) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), datatype_of<T>(),
                operation, comm);
}

/// Where each of a run of pieces starts, and then where the last ends.
inline std::vector<int> starts_of(const std::vector<int>& counts) {
  std::vector<int> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

/// Every rank's items, in rank order.
template <class T>
std::vector<T> gather_all(MPI_Comm comm, std::span<const T> mine) {
  const auto count = static_cast<int>(mine.size());
  std::vector<int> counts(size_of(comm));
  MPI_Allgather(&count, 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
  const std::vector<int> starts = starts_of(counts);
  std::vector<T> all(starts.back());
  MPI_Allgatherv(mine.data(), count, datatype_of<T>(), all.data(), counts.data(), starts.data(),
                 datatype_of<T>(), comm);
  return all;
}

/// Sends each rank the next counts[rank] of the items. `counts` becomes how many came from each.
template <class T>
std::vector<T> deal(MPI_Comm comm, std::span<const T> items, std::vector<int>& counts) {
  const std::vector<int> sent = counts;
  MPI_Alltoall(sent.data(), 1, MPI_INT, counts.data(), 1, MPI_INT, comm);
  const std::vector<int> starts = starts_of(counts);
  std::vector<T> received(starts.back());
  MPI_Alltoallv(items.data(), sent.data(), starts_of(sent).data(), datatype_of<T>(),
                received.data(), counts.data(), starts.data(), datatype_of<T>(), comm);
  return received;
}

/// The row after each rank's last.
inline std::vector<GlobalIndex> ends_of(MPI_Comm comm, const Share& rows) {
  return gather_all<GlobalIndex>(comm, {&rows.last, 1});
}

}  // namespace diasolve

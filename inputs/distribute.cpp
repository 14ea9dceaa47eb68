#include "inputs/distribute.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "inputs/shares.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

template <class Visit>
void for_each_entry(const Pile& pile, Visit visit) {
  for (const StoredChunk& chunk : pile.chunks) chunk.for_each(visit);
}

void sum_over_ranks(MPI_Comm comm, std::vector<GlobalIndex>& counts) {
  MPI_Allreduce(MPI_IN_PLACE, counts.data(), static_cast<int>(counts.size()), MPI_INT64_T, MPI_SUM,
                comm);
}

/// The work before each bucket of 2^shift rows, and then all of it.
std::vector<GlobalIndex> work_before_buckets(MPI_Comm comm, const Pile& pile, int shift) {
  const GlobalIndex rows = pile.shape.rows;
  std::vector<GlobalIndex> work((rows >> shift) + 2);
  for_each_entry(pile, [&](const Entry& entry) { ++work[(entry.row >> shift) + 1]; });
  sum_over_ranks(comm, work);
  std::partial_sum(work.begin(), work.end(), work.begin());
  for (GlobalIndex bucket = 0; bucket < std::ssize(work); ++bucket) {
    work[bucket] += std::min(bucket << shift, rows);
  }
  return work;
}

/// A count for every row would be as long as the matrix on each rank. So the cuts are first found
/// among buckets of rows, and only the buckets that hold a cut are counted by row.
Share share_by_work(MPI_Comm comm, const Pile& pile) {
  const int ranks = size_of(comm);
  const GlobalIndex rows = pile.shape.rows;
  const int shift = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(rows)) / 2);
  const GlobalIndex width = GlobalIndex{1} << shift;
  const std::vector<GlobalIndex> before = work_before_buckets(comm, pile, shift);
  const auto target = [&](int rank) { return even_start(before.back(), rank, ranks); };
  const auto bucket_of = [&](int rank) {
    return std::upper_bound(before.begin(), before.end() - 1, target(rank)) - before.begin() - 1;
  };

  std::vector<GlobalIndex> places(before.size(), -1);
  GlobalIndex counted_rows = 0;
  for (int rank = 1; rank < ranks; ++rank) {
    GlobalIndex& place = places[bucket_of(rank)];
    if (place < 0) place = std::exchange(counted_rows, counted_rows + width);
  }
  std::vector<GlobalIndex> lengths(counted_rows);
  for_each_entry(pile, [&](const Entry& entry) {
    const GlobalIndex place = places[entry.row >> shift];
    if (place >= 0) ++lengths[place + (entry.row & (width - 1))];
  });
  sum_over_ranks(comm, lengths);

  const auto cut = [&](int rank) {
    if (rank == 0 || rank == ranks) return rank == 0 ? 0 : rows;
    const GlobalIndex bucket = bucket_of(rank);
    GlobalIndex row = bucket << shift;
    // A row goes to the side on which most of its work lies.
    for (GlobalIndex left = target(rank) - before[bucket]; left > 0 && row < rows; ++row) {
      const GlobalIndex work = 1 + lengths[places[bucket] + (row & (width - 1))];
      if (2 * left < work) break;
      left -= work;
    }
    return row;
  };
  return {cut(rank_in(comm)), cut(rank_in(comm) + 1), rows};
}

/// How many entries go to or come from each rank, and where they start in a buffer.
struct Traffic {
  explicit Traffic(int ranks) : counts(ranks), starts(ranks) {}

  std::size_t lay_out() {
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return starts.back() + counts.back();
  }

  std::vector<int> counts;
  std::vector<int> starts;
};

/// Collective. Hands out `chunk`, and puts in its place what the ranks hand to this one.
void exchange(MPI_Comm comm, const std::vector<GlobalIndex>& ends, StoredChunk& chunk) {
  int last_owner = 0;
  const auto owner = [&](const Entry& entry) {
    if (entry.row >= ends[last_owner] || (last_owner > 0 && entry.row < ends[last_owner - 1])) {
      last_owner = std::upper_bound(ends.begin(), ends.end(), entry.row) - ends.begin();
    }
    return last_owner;
  };
  Traffic out(size_of(comm));
  Traffic in(size_of(comm));
  chunk.for_each([&](const Entry& entry) { ++out.counts[owner(entry)]; });
  MPI_Alltoall(out.counts.data(), 1, MPI_INT, in.counts.data(), 1, MPI_INT, comm);
  Chunk sent;
  Chunk received;
  agree(comm, [&] {
    sent.resize(out.lay_out());
    received.resize(in.lay_out());
    std::vector<int> next = out.starts;
    chunk.for_each([&](const Entry& entry) { sent[next[owner(entry)]++] = entry; });
    chunk.release();
  });
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Entry), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Alltoallv(sent.data(), out.counts.data(), out.starts.data(), type, received.data(),
                in.counts.data(), in.starts.data(), type, comm);
  MPI_Type_free(&type);
  agree(comm, [&] { chunk = StoredChunk(std::move(received)); });
}

}  // namespace

Share share_rows(MPI_Comm comm, const Pile& pile, Partition partition) {
  const int rank = rank_in(comm);
  const int ranks = size_of(comm);
  if (partition == Partition::work && ranks > 1) return share_by_work(comm, pile);
  const GlobalIndex rows = pile.shape.rows;
  return {even_start(rows, rank, ranks), even_start(rows, rank + 1, ranks), rows};
}

void send_to_owners(MPI_Comm comm, const Share& rows, Pile& pile) {
  if (size_of(comm) == 1) return;
  std::vector<GlobalIndex> ends(size_of(comm));
  MPI_Allgather(&rows.last, 1, MPI_INT64_T, ends.data(), 1, MPI_INT64_T, comm);
  std::int64_t rounds = std::ssize(pile.chunks);
  MPI_Allreduce(MPI_IN_PLACE, &rounds, 1, MPI_INT64_T, MPI_MAX, comm);
  pile.chunks.resize(rounds);
  for (StoredChunk& chunk : pile.chunks) exchange(comm, ends, chunk);
}

}  // namespace diasolve

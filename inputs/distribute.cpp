#include "inputs/distribute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "inputs/shares.hpp"
#include "support/agreement.hpp"
#include "support/huge_pages.hpp"

namespace diasolve {
namespace {

template <class Visit>
void for_each_entry(const Pile& pile, Visit visit) {
  for (const Chunk& chunk : pile.chunks) {
    for (const Entry& entry : chunk) visit(entry);
  }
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

/// Collective. Hands out `chunk`, and returns what the ranks hand to this one.
Chunk exchange(MPI_Comm comm, const std::vector<GlobalIndex>& ends, const Chunk& chunk) {
  int last_owner = 0;
  const auto owner = [&](const Entry& entry) {
    if (entry.row >= ends[last_owner] || (last_owner > 0 && entry.row < ends[last_owner - 1])) {
      last_owner = std::upper_bound(ends.begin(), ends.end(), entry.row) - ends.begin();
    }
    return last_owner;
  };
  Traffic out(size_of(comm));
  Traffic in(size_of(comm));
  for (const Entry& entry : chunk) ++out.counts[owner(entry)];
  MPI_Alltoall(out.counts.data(), 1, MPI_INT, in.counts.data(), 1, MPI_INT, comm);
  Chunk sent;
  Chunk received;
  agree(comm, [&] {
    sent.resize(out.lay_out());
    received.resize(in.lay_out());
    std::vector<int> next = out.starts;
    for (const Entry& entry : chunk) sent[next[owner(entry)]++] = entry;
  });
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Entry), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Alltoallv(sent.data(), out.counts.data(), out.starts.data(), type, received.data(),
                in.counts.data(), in.starts.data(), type, comm);
  MPI_Type_free(&type);
  return received;
}

/// Sorts each row by column and adds its duplicates, closing the gaps that they leave.
void merge_rows(const std::string& name, RowBlock& block) {
  auto& columns = block.column_indices;
  auto& values = block.values;
  std::vector<std::pair<GlobalIndex, double>> sorted;
  Index kept = 0;
  for (Index row = 0, first = 0; row < block.rows.size(); ++row) {
    const Index last = block.row_starts[row + 1];
    const auto end = columns.begin() + last;
    if (kept == first &&
        std::adjacent_find(columns.begin() + first, end, std::greater_equal()) == end) {
      kept = first = last;
      continue;
    }
    sorted.clear();
    for (; first < last; ++first) sorted.emplace_back(columns[first], values[first]);
    std::sort(sorted.begin(), sorted.end());
    for (const auto& [column, value] : sorted) {
      if (kept == block.row_starts[row] || columns[kept - 1] != column) {
        columns[kept] = column;
        values[kept++] = value;
      } else if (values[kept - 1] += value; !std::isfinite(values[kept - 1])) {
        refuse(name, fmt::format("the duplicates in row {}, column {} add up to infinity; scale "
                                 "the values down",
                                 block.rows.first + row + 1, column + 1));
      }
    }
    block.row_starts[row + 1] = kept;
  }
  columns.resize(kept);
  columns.shrink_to_fit();
  values.resize(kept);
  values.shrink_to_fit();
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
  for (Chunk& chunk : pile.chunks) chunk = exchange(comm, ends, chunk);
}

RowBlock assemble_rows(const std::string& name, const Share& rows, Pile pile) {
  RowBlock block{.rows = rows, .columns = pile.shape.columns};
  // Place r + 1 counts row r, then marks where its next entry goes, and so ends as its end.
  block.row_starts = large_zeros<Index>(rows.size() + 1);
  Index* const next = block.row_starts.data() + 1;
  for_each_entry(pile, [&](const Entry& entry) { ++next[entry.row - rows.first]; });
  Index entries = 0;
  for (Index row = 0; row < rows.size(); ++row) entries += std::exchange(next[row], entries);
  reserve_large(block.column_indices, entries);
  reserve_large(block.values, entries);
  // Most files go through the matrix in order, so the rows grow only as the pile shrinks.
  for (Chunk& chunk : pile.chunks) {
    std::size_t reach = block.values.size();
    for (const Entry& entry : chunk)
      reach = std::max(reach, next[entry.row - rows.first] + chunk.size());
    block.column_indices.resize(std::min<std::size_t>(reach, entries));
    block.values.resize(block.column_indices.size());
    for (const Entry& entry : std::exchange(chunk, {})) {
      const Index place = next[entry.row - rows.first]++;
      block.column_indices[place] = entry.column;
      block.values[place] = entry.value;
    }
  }
  merge_rows(name, block);
  return block;
}

}  // namespace diasolve

#pragma once

#include <functional>
#include <vector>

#include "support/row_block.hpp"

namespace diasolve {

/// A square matrix as a job of many ranks would hold it, seen from one process. It keeps each
/// rank's counts and messages, and asks for the rows again when they are needed.
class Split {
 public:
  using RowsOf = std::function<RowBlock(int rank)>;

  struct Rank {
    Share rows;
    std::int64_t nonzeros = 0;
    std::int64_t ghosts = 0;
  };

  /// One of a halo exchange's.
  struct Message {
    int from = 0;
    int to = 0;
    std::int64_t bytes = 0;
  };

  Split(int rank_count, RowsOf rows_of);

  const std::vector<Rank>& ranks() const { return ranks_; }
  const std::vector<Message>& messages() const { return messages_; }

  RowBlock rows_of(int rank) const { return rows_of_(rank); }
  /// As in its Halo: for each rank that fetches from it in turn, the rows that it sends.
  std::vector<Index> sent_rows(int rank) const;

 private:
  RowsOf rows_of_;
  std::vector<Rank> ranks_;
  std::vector<Message> messages_;  // by receiver, and then by sender
};

}  // namespace diasolve

#pragma once

#include <mpi.h>

#include "inputs/stored_chunk.hpp"

namespace diasolve {

/// Some of an array's entries, in no order. The ranks' piles together hold each entry once.
struct Pile {
  Shape shape;
  std::vector<StoredChunk> chunks;

  void add(Chunk chunk) { chunks.emplace_back(std::move(chunk)); }
  GlobalIndex entries() const {
    GlobalIndex count = 0;
    for (const StoredChunk& chunk : chunks) count += std::ssize(chunk);
    return count;
  }
};

using Loaded = std::array<Pile, part_count>;

/// Collective. Spreads a file's entries over the ranks. Each reads its own part of a plain Matrix
/// Market file; rank 0 reads any other, and deals the entries out as it goes.
Loaded load(MPI_Comm comm, const std::string& source, Request request);

}  // namespace diasolve

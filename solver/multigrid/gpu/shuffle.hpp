#pragma once

#include <optional>

#include "devices/gpu/operations.hpp"
#include "solver/system/halo.hpp"

namespace diasolve::multigrid {

/// Copies entries of a vector that is shared out among cards to other places and ranks. Only those
/// that change ranks cross the link.
class Shuffle {
 public:
  struct Wish {
    Index target;
    GlobalIndex source;
  };

  Shuffle() = default;
  /// Collective. `held` is this rank's part of the source.
  Shuffle(const gpu::Link& link, MPI_Comm comm, const Share& held, std::span<const Wish> wishes);

  /// Collective. The entries' lists play no part.
  void run(gpu::Entries to, gpu::Entries from);

 private:
  struct Copies {
    gpu::Buffer<Index> targets;
    gpu::Buffer<Index> sources;
  };

  gpu::Link link_;
  Copies own_;
  Copies arriving_;
  std::optional<Halo> halo_;
  gpu::Buffer<Index> sent_rows_;
  gpu::Buffer<double> sent_;
  std::vector<double> sent_on_host_;
  gpu::Buffer<double> arrived_;
};

}  // namespace diasolve::multigrid

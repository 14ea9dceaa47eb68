#pragma once

#include "devices/host/kernels.hpp"
#include "spmv/planner.hpp"

// What each of the host's kernels would take, counted from the pattern alone.
namespace diasolve::host {

constexpr std::string_view blocks_name = "blocks";
constexpr std::string_view merge_name = "csr_merge";
constexpr Index block_height = 32;  // of the published formats' pieces

Bid bid_of_merge(const BlockView& matrix, int threads);
/// Hybrid's, for a matrix that suits Diagonals.
Bid bid_of_stencil(const BlockView& matrix, std::size_t diagonals, int threads);

/// A matrix that fits the shared cache is multiplied a little faster from a packed copy.
bool is_beyond_cache(Index rows, std::size_t diagonals, const Execution& execution);

/// Counts the size and work of the kernel that is asked for, or of `all`. It keeps only hybrid's
/// layout, as a poor one is as large as the pattern.
class Survey {
 public:
  Survey(const CsrView& matrix, const KernelRequest& request, bool all);

  /// The last is the merge path's.
  const std::vector<Bid>& bids() const { return bids_; }
  /// The merge path's, and that of the kernel that a sample of the rows favours. Hybrid's slices
  /// are finer than any published format's pieces, so those cannot save much on it.
  std::vector<Bid> finalists() const;

  std::unique_ptr<Kernel> build(Plan plan) const;

 private:
  bool is_stencil() const;
  void take_sample();
  Bid bid_of(const Layout& layout) const;
  Bid bid_of_blocks() const;
  Bid bid_for(std::string_view kernel, std::int64_t bytes, std::int64_t padding, double work) const;
  double block_cost() const;

  CsrView matrix_;
  Execution execution_;
  Structure structure_;
  // As the sample has it.
  std::string_view favourite_ = name_of(Format::hybrid);
  double least_fill_ = 0.5;

  Layout hybrid_;
  std::vector<Bid> bids_;
};

}  // namespace diasolve::host

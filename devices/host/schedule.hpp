#pragma once

#include <span>
#include <vector>

#include "spmv/csr.hpp"
#include "spmv/sweep.hpp"
#include "support/threads.hpp"

namespace diasolve::host {

constexpr Index most_stripe_rows = 1024;

/// Cuts rows into stripes, the ranges that a kernel multiplies at one go: small enough that their
/// vectors stay in cache. Each cut is a multiple of `step` rows from the first.
std::vector<RowRange> cut_stripes(const CsrView& matrix, RowRange rows, Index step);

/// About an equal share of the rows plus entries, cut at multiples of `step`.
RowRange rows_of_thread(const CsrView& matrix, int thread, int threads, Index step);

RowRange columns_read(const CsrView& matrix, RowRange rows);

/// Items [first, last) of an array.
struct Extent {
  std::size_t first = 0;
  std::size_t last = 0;
};

/// The rows of y that a thread or a stripe writes, and the entries of x that it reads.
struct Footprint {
  RowRange rows;
  RowRange reads;
};

/// Keeps one sweep's `before` calls just ahead of each thread's multiply.
class SweepFront {
 public:
  /// Runs `before` on the rows that are read by a thread other than their own. The footprints'
  /// rows follow one another in order.
  SweepFront(std::span<const Footprint> threads, SweepWork& work);

  /// Runs `before` on those rows of the thread that the stripe is the first to need.
  void reach(int thread, const Footprint& stripe);

 private:
  struct alignas(64) Pending {  // a cache line each, as every thread writes its own
    RowRange rows;
  };

  SweepWork& work_;
  std::vector<Pending> pending_;
};

}  // namespace diasolve::host

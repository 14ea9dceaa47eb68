// Sums in a fixed order, with no atomics.

enum { fan_in = 16, sum_scratch = block_sums * (block_threads + fan_in) };

/// Adds up each of the threads' sums. Thread k < block_sums gets total k.
FUNCTION double add_over_block(const double* sums, LOCAL double* scratch) {
  LOCAL double* middle = scratch + block_sums * block_threads;
  UNROLL for (int k = 0; k < block_sums; ++k) scratch[k * block_threads + THREAD] = sums[k];
  BARRIER();
  if (THREAD < block_sums * fan_in) {
    LOCAL const double* mine = scratch + THREAD / fan_in * block_threads + THREAD % fan_in;
    double sum = 0;
    UNROLL for (int k = 0; k < fan_in; ++k) sum += mine[k * fan_in];
    middle[THREAD] = sum;
  }
  BARRIER();
  double total = 0;
  if (THREAD < block_sums) {
    UNROLL for (int k = 0; k < fan_in; ++k) total += middle[THREAD * fan_in + k];
  }
  return total;
}

FUNCTION void leave_sums(const double* sums, LOCAL double* scratch, GLOBAL double* partials,
                         int first_partial) {
  const double total = add_over_block(sums, scratch);
  if (THREAD < block_sums) partials[(first_partial + BLOCK) * block_sums + THREAD] = total;
}

/// Block 0 adds up the partial sums before `middle`, and block 1 the rest.
KERNEL add_up(INPUT(double) partials, int middle, int last, GLOBAL double* RESTRICT totals) {
  LOCAL_ARRAY double scratch[sum_scratch];
  const int end = BLOCK == 0 ? middle : last;
  double sums[block_sums] = {0, 0, 0};
  _Pragma("unroll 8") for (int i = BLOCK * middle + THREAD; i < end; i += block_threads) {
    UNROLL for (int k = 0; k < block_sums; ++k) sums[k] += partials[i * block_sums + k];
  }
  leave_sums(sums, scratch, totals, 0);
}

// y = A x in compressed rows, by Merrill and Garland's two-level merge path. The host has cut the
// path among the blocks; each block cuts its stretch among its threads.
//
// With `row_names`, row i stands for row row_names[i] of y, and is added to it.

FUNCTION void store_row(int row, double product, INPUT(int) row_names, GLOBAL double* y,
                        double* sums, FINISH_PARAMETERS) {
  if (row_names) {
    row = row_names[row];
    product += y[row];
  }
  y[row] = finish_row(row, product, sums, FINISH);
}

/// What threads [first, last) carried out. The sums of whole runs of fan_in threads follow theirs.
FUNCTION double carried(LOCAL const double* carries, int first, int last) {
  double sum = 0;
  while (first < last) {
    const bool whole_run = first % fan_in == 0 && first + fan_in <= last;
    sum += carries[whole_run ? block_threads + first / fan_in : first];
    first += whole_run ? fan_in : 1;
  }
  return sum;
}

/// Leaves a block's parts of the rows that it shares in ends[2 block] and ends[2 block + 1].
KERNEL multiply_merge(INPUT(struct PathPoint) points, INPUT(int) row_starts, INPUT(int) columns,
                      INPUT(double) values, INPUT(int) row_names, INPUT(double) x,
                      GLOBAL double* RESTRICT y, GLOBAL double* RESTRICT ends, FINISH_PARAMETERS) {
  LOCAL_ARRAY double terms[block_steps];  // the entries' products, and then the rows' sums
  LOCAL_ARRAY unsigned short row_ends[block_steps + 1];
  LOCAL_ARRAY double carries[block_threads + block_threads / fan_in];
  const struct PathPoint start = points[BLOCK];
  const int rows = points[BLOCK + 1].row - start.row;
  const int entries = points[BLOCK + 1].entry - start.entry;

  // Global memory is read here alone, by neighbouring threads from neighbouring places.
  int own_columns[steps_per_thread];
  double own_values[steps_per_thread], own_x[steps_per_thread];
  UNROLL for (int k = 0, i = THREAD; k < steps_per_thread; ++k, i += block_threads) {
    own_columns[k] = i < entries ? columns[start.entry + i] : 0;
    own_values[k] = i < entries ? values[start.entry + i] : 0;
  }
  const bool joins_midway = start.entry > row_starts[start.row];
  for (int i = THREAD; i < rows; i += block_threads) {
    row_ends[i] = (unsigned short)(row_starts[start.row + i + 1] - start.entry);
  }
  if (THREAD == 0) row_ends[rows] = block_steps;
  UNROLL for (int k = 0, i = THREAD; k < steps_per_thread; ++k, i += block_threads) {
    own_x[k] = i < entries ? x[own_columns[k]] : 0;
  }
  UNROLL for (int k = 0, i = THREAD; k < steps_per_thread; ++k, i += block_threads) {
    terms[i] = own_values[k] * own_x[k];
  }
  BARRIER();

  const int diagonal = min(THREAD * steps_per_thread, rows + entries);
  int row = max(diagonal - entries, 0);
  for (int high = min(diagonal, rows); row < high;) {
    const int middle = (row + high) >> 1;
    if (row_ends[middle] + middle < diagonal) {
      row = middle + 1;
    } else {
      high = middle;
    }
  }
  int entry = diagonal - row;
  int row_end = row_ends[row];
  double sum = 0;
  UNROLL for (int k = 0; k < steps_per_thread; ++k) {
    if (diagonal + k >= rows + entries) break;
    if (entry < row_end) {
      sum += terms[entry++];
    } else {
      terms[entries + row] = sum;
      sum = 0;
      row_end = row_ends[++row];
    }
  }
  carries[THREAD] = sum;
  BARRIER();
  if (THREAD < block_threads / fan_in) {
    double run = 0;
    UNROLL for (int k = 0; k < fan_in; ++k) run += carries[THREAD * fan_in + (k + THREAD) % fan_in];
    carries[block_threads + THREAD] = run;
  }
  BARRIER();

  // A row's place on the path tells which threads stopped in it, so their carries need no scan.
  double sums[block_sums] = {0, 0, 0};
  for (int i = THREAD; i <= rows; i += block_threads) {
    const int first = ((i > 0 ? row_ends[i - 1] : 0) + i) / steps_per_thread;
    const int last = i < rows ? (row_ends[i] + i) / steps_per_thread : block_threads;
    const double total = carried(carries, first, last) + (i < rows ? terms[entries + i] : 0);
    if (i == rows) {
      ends[2 * BLOCK + 1] = total;
    } else if (i == 0 && joins_midway) {
      ends[2 * BLOCK] = total;
    } else {
      store_row(start.row + i, total, row_names, y, sums, FINISH);
    }
  }
  if (finish != finish_nothing) {
    BARRIER();
    leave_sums(sums, terms, partials, first_partial);
  }
}

/// A block to each row that was split.
KERNEL join_rows(INPUT(struct SplitRow) split_rows, INPUT(double) ends, INPUT(int) row_names,
                 GLOBAL double* RESTRICT y, FINISH_PARAMETERS) {
  LOCAL_ARRAY double scratch[sum_scratch];
  const struct SplitRow split = split_rows[BLOCK];
  double parts[block_sums] = {0, 0, 0};
  for (int block = split.first_block + THREAD; block <= split.last_block; block += block_threads) {
    parts[0] += ends[2 * block + (block < split.last_block ? 1 : 0)];
  }
  const double total = add_over_block(parts, scratch);
  if (THREAD > 0) return;
  double sums[block_sums] = {0, 0, 0};
  store_row(split.row, total, row_names, y, sums, FINISH);
  if (finish == finish_nothing) return;
  UNROLL for (int k = 0; k < block_sums; ++k) {
    partials[(first_partial + BLOCK) * block_sums + k] = sums[k];
  }
}

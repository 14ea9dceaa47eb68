// y = A x in diagonal storage, a block to a tile. Every branch on a tile or a group is the same for
// the whole block, and a mask only predicates a load.

#define FOR_TERMS(term, count) UNROLL for (int term = 0; term < count; ++term)
#define HAS_ENTRY(mask, term, k) (mask & 1U << ((term) * rows_per_thread + k))

KERNEL multiply_diagonals(int rows, INPUT(struct DiagonalTile) tiles,
                          INPUT(struct TermGroup) groups, INPUT(unsigned short) masks,
                          INPUT(double) values, INPUT(int) remainder_starts,
                          INPUT(int) remainder_columns, INPUT(double) remainder_values,
                          INPUT(double) x, GLOBAL double* RESTRICT y, FINISH_PARAMETERS) {
  LOCAL_ARRAY double scratch[sum_scratch];
  const struct DiagonalTile tile = tiles[BLOCK];
  double products[rows_per_thread] = {0, 0, 0, 0};

  for (int number = tile.first_group; number < tile.first_streamed; ++number) {
    GLOBAL const struct TermGroup* group = groups + number;
    const unsigned mask = masks[group->masks * block_threads + THREAD];
    double own_x[group_terms][rows_per_thread];
    FOR_TERMS(term, group_terms) {
      GLOBAL const double* shifted = x + OWN_ROW(0) + group->offsets[term];
      FOR_OWN(k) own_x[term][k] = HAS_ENTRY(mask, term, k) ? shifted[k * block_threads] : 0;
    }
    FOR_TERMS(term, group_terms) FOR_OWN(k) products[k] += group->constants[term] * own_x[term][k];
  }

  // Half a group at a time, which takes the same registers.
  for (int half_number = 2 * tile.first_streamed; half_number < 2 * tile.last_group; ++half_number) {
    enum { terms = group_terms / 2 };
    GLOBAL const struct TermGroup* group = groups + half_number / 2;
    const int first = half_number % 2 * terms;
    const unsigned mask = masks[group->masks * block_threads + THREAD] >> first * rows_per_thread;
    double own_x[terms][rows_per_thread], own_values[terms][rows_per_thread];
    FOR_TERMS(term, terms) {
      GLOBAL const double* shifted = x + OWN_ROW(0) + group->offsets[first + term];
      GLOBAL const double* stream = values + group->sources[first + term] + THREAD;
      FOR_OWN(k) own_values[term][k] = HAS_ENTRY(mask, term, k) ? stream[k * block_threads] : 0;
      FOR_OWN(k) own_x[term][k] = HAS_ENTRY(mask, term, k) ? shifted[k * block_threads] : 0;
    }
    FOR_TERMS(term, terms) FOR_OWN(k) products[k] += own_values[term][k] * own_x[term][k];
  }

  if (tile.remainder >= 0) {
    int first[rows_per_thread], length[rows_per_thread], longest = 0;
    FOR_OWN(k) {
      const int row = min(OWN_ROW(k), rows - 1) - BLOCK * block_rows;
      first[k] = remainder_starts[tile.remainder + row];
      length[k] = remainder_starts[tile.remainder + row + 1] - first[k];
      longest = max(longest, length[k]);
    }
    _Pragma("unroll 1") for (int i = 0; i < longest; ++i) {
      int columns[rows_per_thread];
      double own_x[rows_per_thread], own_values[rows_per_thread];
      FOR_OWN(k) columns[k] = i < length[k] ? remainder_columns[first[k] + i] : 0;
      FOR_OWN(k) own_values[k] = i < length[k] ? remainder_values[first[k] + i] : 0;
      FOR_OWN(k) own_x[k] = i < length[k] ? x[columns[k]] : 0;
      FOR_OWN(k) products[k] += own_values[k] * own_x[k];
    }
  }

  double sums[block_sums] = {0, 0, 0};
  if (finish != finish_nothing) finish_own_rows(rows, products, sums, FINISH);
  STORE_OWN(y, rows, products);
  if (finish != finish_nothing) leave_sums(sums, scratch, partials, first_partial);
}

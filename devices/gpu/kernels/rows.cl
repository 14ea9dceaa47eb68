// A thread's rows of a vector, and the work that finishes the rows of a product.
//
// A load that shares a branch with its first use makes the thread wait before the next load. So
// all of a thread's rows are loaded first, and a row beyond the end reads the last one instead.

#define FOR_OWN(k) UNROLL for (int k = 0; k < rows_per_thread; ++k)
#define OWN_ROW(k) (BLOCK * block_rows + THREAD + k * block_threads)
#define LOAD_OWN(name, vector, rows)          \
  double name[rows_per_thread];               \
  FOR_OWN(k) name[k] = vector[min(OWN_ROW(k), rows - 1)]
/// For a vector that may be null.
#define LOAD_OWN_OR(name, vector, rows, otherwise)                       \
  double name[rows_per_thread];                                          \
  FOR_OWN(k) name[k] = otherwise;                                        \
  if (vector) FOR_OWN(k) name[k] = vector[min(OWN_ROW(k), rows - 1)]
#define STORE_OWN(vector, rows, values) \
  FOR_OWN(k) if (OWN_ROW(k) < rows) vector[OWN_ROW(k)] = values[k]

// `late` has a bit for each row that still waits for the halo, or is null. F is f, or f_of_all
// where that is null, and G likewise.
#define FINISH_PARAMETERS                                                                  \
  int finish, INPUT(unsigned) late, INPUT(double) a, INPUT(double) b, INPUT(double) f,     \
      double f_of_all, INPUT(double) g, double g_of_all, GLOBAL double *RESTRICT partials, \
      int first_partial
#define FINISH finish, late, a, b, f, f_of_all, g, g_of_all, partials, first_partial

FUNCTION double finished(int finish, double y, double a, double b, double f, double g,
                         double* sums) {
  if (finish == finish_leap) {
    y = a + f * (a - b) - g * y;
    sums[0] += y * y;
  } else {
    sums[0] += a * y;
    sums[1] += finish == finish_cg ? f * b * y : y * y;
    sums[2] += f * y * y;
  }
  return y;
}

/// Gives what to store in any one row.
FUNCTION double finish_row(int row, double y, double* sums, FINISH_PARAMETERS) {
  if (finish == finish_nothing || (late && (late[row >> 5] >> (row & 31) & 1))) return y;
  return finished(finish, y, a[row], b ? b[row] : 0, f ? f[row] : f_of_all, g ? g[row] : g_of_all,
                  sums);
}

/// The same for the thread's own rows, in place.
FUNCTION void finish_own_rows(int rows, double* y, double* sums, FINISH_PARAMETERS) {
  unsigned late_words[rows_per_thread] = {0, 0, 0, 0};
  if (late) FOR_OWN(k) late_words[k] = late[min(OWN_ROW(k), rows - 1) >> 5];
  LOAD_OWN(own_a, a, rows);
  LOAD_OWN_OR(own_b, b, rows, 0);
  LOAD_OWN_OR(own_f, f, rows, f_of_all);
  LOAD_OWN_OR(own_g, g, rows, g_of_all);
  FOR_OWN(k) {
    if (OWN_ROW(k) >= rows || (late_words[k] >> (THREAD & 31) & 1)) continue;
    y[k] = finished(finish, y[k], own_a[k], own_b[k], own_f[k], own_g[k], sums);
  }
}

// Vector work. A result may also be an operand.

/// y = weight_a a + weight_b b + weight_c c, without those that are null.
KERNEL combine(int rows, GLOBAL double* y, double weight_a, GLOBAL const double* a, double weight_b,
               GLOBAL const double* b, double weight_c, GLOBAL const double* c) {
  LOAD_OWN_OR(own_a, a, rows, 0);
  LOAD_OWN_OR(own_b, b, rows, 0);
  LOAD_OWN_OR(own_c, c, rows, 0);
  FOR_OWN(k) own_a[k] = weight_a * own_a[k] + weight_b * own_b[k] + weight_c * own_c[k];
  STORE_OWN(y, rows, own_a);
}

/// to[targets[i]] = F from[sources[i]], or += if it `adds`. A null list counts up from 0, and no
/// target comes twice. F is f[i], or f_of_all where f is null.
KERNEL move(int count, GLOBAL double* to, int to_start, INPUT(int) targets,
            GLOBAL const double* from, int from_start, INPUT(int) sources, GLOBAL const double* f,
            double f_of_all, int adds) {
  int target[rows_per_thread], source[rows_per_thread];
  double values[rows_per_thread], earlier[rows_per_thread] = {0, 0, 0, 0};
  FOR_OWN(k) target[k] = source[k] = min(OWN_ROW(k), count - 1);
  if (targets) FOR_OWN(k) target[k] = targets[target[k]];
  if (sources) FOR_OWN(k) source[k] = sources[source[k]];
  LOAD_OWN_OR(own_f, f, count, f_of_all);
  FOR_OWN(k) values[k] = from[from_start + source[k]];
  if (adds) FOR_OWN(k) earlier[k] = to[to_start + target[k]];
  FOR_OWN(k) if (OWN_ROW(k) < count) to[to_start + target[k]] = earlier[k] + own_f[k] * values[k];
}

/// x += alpha p;  r -= alpha q;  if it `turns`, p = D r + beta p.  Sums r.r, r.D r and D r.D r.
KERNEL advance(int rows, double alpha, GLOBAL double* x, GLOBAL double* r, GLOBAL double* p,
               GLOBAL const double* q, int turns, double beta, INPUT(double) d, double d_of_all,
               GLOBAL double* RESTRICT partials, int first_partial) {
  LOCAL_ARRAY double scratch[sum_scratch];
  LOAD_OWN_OR(own_d, d, rows, d_of_all);
  LOAD_OWN(own_x, x, rows);
  LOAD_OWN(own_r, r, rows);
  LOAD_OWN(own_p, p, rows);
  LOAD_OWN(own_q, q, rows);
  double sums[block_sums] = {0, 0, 0};
  FOR_OWN(k) {
    own_x[k] += alpha * own_p[k];
    own_r[k] = OWN_ROW(k) < rows ? own_r[k] - alpha * own_q[k] : 0;
    const double z = own_d[k] * own_r[k];
    own_p[k] = z + beta * own_p[k];
    sums[0] += own_r[k] * own_r[k];
    sums[1] += own_r[k] * z;
    sums[2] += z * z;
  }
  STORE_OWN(x, rows, own_x);
  STORE_OWN(r, rows, own_r);
  if (turns) STORE_OWN(p, rows, own_p);
  leave_sums(sums, scratch, partials, first_partial);
}

/// Finishes a y that is already in memory.
KERNEL finish_rows(int rows, GLOBAL double* y, FINISH_PARAMETERS) {
  LOCAL_ARRAY double scratch[sum_scratch];
  LOAD_OWN(own_y, y, rows);
  double sums[block_sums] = {0, 0, 0};
  finish_own_rows(rows, own_y, sums, FINISH);
  if (finish == finish_leap) STORE_OWN(y, rows, own_y);
  leave_sums(sums, scratch, partials, first_partial);
}

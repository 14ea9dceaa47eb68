// The passes of multigrid over one rank's planes of a box, a thread to a point.
//
// A field's point (x, y, z) is at (z ny + y) nx + x from its start, with z counted from the rank's
// first plane; planes -1 and `planes` are ghosts. Steps along x and y always wrap round, since a
// side that is not periodic has coefficients of 0 there.

#define LINES_PARAMETERS(name) INPUT(int) name##_table, INPUT(float) name##_pool, int name##_arrays

/// A line's first array of coefficients; the rest follow width + 2 apart. See GridLines.
#define LINE_OF(name, width, ny, y, z) \
  (name##_pool + (long)name##_table[((z) + 1) * (ny + 2) + (y) + 1] * name##_arrays * (width + 2) + 1)

enum {
  centre_slot = 13,
  star_slots = 1 << 4 | 1 << 10 | 1 << 12 | 1 << 14 | 1 << 16 | 1 << 22,
  box_slots = (1 << 27) - 1 - (1 << centre_slot)
};

FUNCTION int wrapped(int place, int side) { return place < 0 ? side - 1 : place < side ? place : 0; }

/// The sum of a (u there - u here) over a point's neighbours. Slots outside `possible`, which is a
/// constant, cost nothing. A slot in `mirrored` is read as the neighbour's entry for this point.
FUNCTION double pull_of_neighbours(int possible, int stencil, int mirrored, int nx, int ny, int x,
                                   int y, int z, LINES_PARAMETERS(matrix), INPUT(double) u,
                                   double here) {
  double sum = 0;
  UNROLL for (int dz = -1; dz <= 1; ++dz) {
    float entries[9];
    double there[9];
    UNROLL for (int k = 0; k < 9; ++k) {
      const int dx = k % 3 - 1, dy = k / 3 - 1, slot = 9 * (dz + 1) + k;
      if (!(possible >> slot & 1)) continue;
      const int far = mirrored >> slot & 1;
      const int array = COUNT_BITS(stencil & ((1 << (far ? 2 * centre_slot - slot : slot)) - 1));
      GLOBAL const float* entry =
          LINE_OF(matrix, nx, ny, y + far * dy, z + far * dz) + array * (nx + 2) + x + far * dx;
      const int neighbour = ((z + dz) * ny + wrapped(y + dy, ny)) * nx + wrapped(x + dx, nx);
      entries[k] = stencil >> slot & 1 ? *entry : 0;
      there[k] = stencil >> slot & 1 ? u[neighbour] : 0;
    }
    UNROLL for (int k = 0; k < 9; ++k) {
      if (possible >> (9 * (dz + 1) + k) & 1) sum += entries[k] * (there[k] - here);
    }
  }
  return sum;
}

/// out = scale (u + weight D (b - A u)), or with a weight of 0 the residual. A null u is zero.
/// The first of the `own` arrays is D, and array `sums` has the rows' sums.
KERNEL relax(int nx, int ny, int points, int stencil, int mirrored, LINES_PARAMETERS(matrix),
             LINES_PARAMETERS(own), int sums, double weight, double scale, INPUT(double) b,
             int b_start, INPUT(double) u, int u_start, GLOBAL double* RESTRICT out,
             int out_start) {
  const int point = BLOCK * block_threads + THREAD;
  if (point >= points) return;
  const int x = point % nx, y = point / nx % ny, z = point / nx / ny;
  GLOBAL const float* own = LINE_OF(own, nx, ny, y, z) + x;
  const double inverse = own[0];
  double residual = b[b_start + point];
  double here = 0;
  if (u) {
    here = u[u_start + point];
    const double sum = own[sums * (nx + 2)];
    const double pull =
        stencil & ~star_slots
            ? pull_of_neighbours(box_slots, stencil, mirrored, nx, ny, x, y, z, matrix_table,
                                 matrix_pool, matrix_arrays, u + u_start, here)
            : pull_of_neighbours(star_slots, stencil, mirrored, nx, ny, x, y, z, matrix_table,
                                 matrix_pool, matrix_arrays, u + u_start, here);
    residual -= sum * here + pull;
  }
  // A point with an empty row takes no part.
  if (inverse == 0) residual = 0;
  out[out_start + point] = weight == 0 ? residual : scale * (here + weight * inverse * residual);
}

// One axis is halved. nx, ny and `side` are the fine box's, and cx and cy the coarse one's. The
// weights of an odd point are arrays `pair` and `pair` + 1, for the points before and after it.
#define TRANSFER_PARAMETERS                                                                     \
  int axis, int side, int nx, int ny, int fine_first, int cx, int cy, int coarse_first,         \
      LINES_PARAMETERS(weights), int pair, int points
#define WEIGHT(x, y, z, array) \
  LINE_OF(weights, cx, ny, y, z)[(pair + array) * (cx + 2) + (axis == 0 ? (x) / 2 : (x))]

/// `wraps` says that the point before the first is an odd one.
KERNEL restrict_axis(TRANSFER_PARAMETERS, int wraps, INPUT(double) fine, int fine_start,
                     GLOBAL double* RESTRICT coarse, int coarse_start) {
  const int point = BLOCK * block_threads + THREAD;
  if (point >= points) return;
  const int x = point % cx << (axis == 0), y = point / cx % cy << (axis == 1);
  const int z = ((point / cx / cy + coarse_first) << (axis == 2)) - fine_first;
  const int place = axis == 0 ? x : axis == 1 ? y : z + fine_first;
  double weights[2], values[2];
  UNROLL for (int k = 0; k < 2; ++k) {
    const bool exists = k == 0 ? place > 0 || wraps : place + 1 < side;
    const int step = exists ? 2 * k - 1 : 0;
    const int ox = axis == 0 ? wrapped(x + step, nx) : x;
    const int oy = axis == 1 ? wrapped(y + step, ny) : y;
    const int oz = axis == 2 ? z + step : z;
    weights[k] = exists ? WEIGHT(ox, oy, oz, 1 - k) : 0;
    values[k] = fine[fine_start + (oz * ny + oy) * nx + ox];
  }
  coarse[coarse_start + point] =
      fine[fine_start + (z * ny + y) * nx + x] + weights[0] * values[0] + weights[1] * values[1];
}

KERNEL interpolate_axis(TRANSFER_PARAMETERS, int adds, INPUT(double) coarse, int coarse_start,
                        GLOBAL double* RESTRICT fine, int fine_start) {
  const int point = BLOCK * block_threads + THREAD;
  if (point >= points) return;
  const int x = point % nx, y = point / nx % ny, z = point / nx / ny;
  const int odd = (axis == 0 ? x : axis == 1 ? y : z + fine_first) & 1;
  const int step = side > 2 ? odd : 0;
  const int bx = x >> (axis == 0), by = y >> (axis == 1);
  const int bz = ((z + fine_first) >> (axis == 2)) - coarse_first;
  const int ax = axis == 0 ? wrapped(bx + step, cx) : bx;
  const int ay = axis == 1 ? wrapped(by + step, cy) : by;
  const int az = axis == 2 ? bz + step : bz;
  const double earlier = adds ? fine[fine_start + point] : 0;
  const double before = coarse[coarse_start + (bz * cy + by) * cx + bx];
  const double after = coarse[coarse_start + (az * cy + ay) * cx + ax];
  const double weight_before = odd ? WEIGHT(x, y, z, 0) : 1;
  const double weight_after = odd ? WEIGHT(x, y, z, 1) : 0;
  fine[fine_start + point] = earlier + weight_before * before + weight_after * after;
}

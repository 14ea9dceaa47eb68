/* -(k u')' = 2 on (0, 1) with zero ends, from plain arrays, for k = 1 and then 2. The answer is
 * x (1 - x) / k. The program knows nothing of PETSc or MPI. */

#include <diasolve/csr.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 999 };

static void check(int status) {
  if (status == DIASOLVE_DONE) return;
  fprintf(stderr, "%s\n", DiasolveMessage());
  exit(status);
}

int main(void) {
  static int32_t row_starts[n + 1], columns[3 * n];
  static double values[3 * n], b[n], u[n];
  int entries = 0;
  for (int row = 0; row < n; ++row) {
    for (int column = row - 1; column <= row + 1; ++column) {
      if (column < 0 || column == n) continue;
      columns[entries] = column;
      values[entries++] = column == row ? 2 : -1;
    }
    row_starts[row + 1] = entries;
    b[row] = 2.0 / (n + 1) / (n + 1);
  }

  DiasolveSolver* solver;
  check(DiasolveCreate(DIASOLVE_ALONE, n, row_starts, columns, values, "-ksp_rtol 1e-9", &solver));
  check(DiasolveSolve(solver, b, NULL, u, NULL));
  printf("largest %.6f\n", u[n / 2]);

  for (int entry = 0; entry < entries; ++entry) values[entry] *= 2;
  check(DiasolveUpdate(solver, row_starts, columns, values));
  check(DiasolveSolve(solver, b, u, u, NULL));
  printf("largest %.6f\n", u[n / 2]);
  DiasolveDestroy(solver);
  return 0;
}

! csr.c in Fortran, where indices count from 1.
program csr
  use diasolve
  implicit none
  integer, parameter :: n = 999
  integer :: row_starts(n + 1), columns(3*n), row, column, entries
  double precision :: values(3*n), b(n), u(n)
  type(diasolve_solver) :: solver

  entries = 0
  values = 0
  row_starts(1) = 1
  do row = 1, n
    do column = max(row - 1, 1), min(row + 1, n)
      entries = entries + 1
      columns(entries) = column
      values(entries) = merge(2, -1, column == row)
    end do
    row_starts(row + 1) = entries + 1
  end do
  b = 2d0/(n + 1)**2

  call check(diasolve_create(solver, row_starts, columns, values, options="-ksp_rtol 1e-9"))
  call check(diasolve_solve(solver, b, u))
  print '("largest", f9.6)', maxval(u)

  call check(diasolve_update(solver, row_starts, columns, 2*values))
  call check(diasolve_solve(solver, b, u, from_x=.true.))
  print '("largest", f9.6)', maxval(u)
  call diasolve_destroy(solver)

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= diasolve_done) error stop diasolve_message()
  end subroutine

end program

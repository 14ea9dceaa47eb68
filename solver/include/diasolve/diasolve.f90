! csr.h for Fortran, where that header says what each call does. Compile this file with your program.
module diasolve
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: diasolve_create, diasolve_solve, diasolve_update, diasolve_destroy, diasolve_message

  integer, parameter, public :: diasolve_done = 0, diasolve_fault = 1, diasolve_bad_input = 2, &
                                diasolve_not_converged = 3
  integer(c_int), parameter :: alone = -1

  type, public :: diasolve_solver
    private
    type(c_ptr) :: handle = c_null_ptr
  end type

  type, public, bind(c) :: diasolve_outcome
    integer(c_int64_t) :: iterations
    real(c_double) :: residual
  end type

  interface diasolve_create
    module procedure create32, create64
  end interface

  interface diasolve_update
    module procedure update32, update64
  end interface

  interface
    integer(c_int) function c_create32(comm, rows, row_starts, columns, values, options, solver) &
        bind(c, name="DiasolveCreate")
      import
      integer(c_int), value :: comm
      integer(c_int32_t), value :: rows
      integer(c_int32_t), intent(in) :: row_starts(*), columns(*)
      real(c_double), intent(in) :: values(*)
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: solver
    end function

    integer(c_int) function c_create64(comm, rows, row_starts, columns, values, options, solver) &
        bind(c, name="DiasolveCreate64")
      import
      integer(c_int), value :: comm
      integer(c_int64_t), value :: rows
      integer(c_int64_t), intent(in) :: row_starts(*), columns(*)
      real(c_double), intent(in) :: values(*)
      character(kind=c_char), intent(in) :: options(*)
      type(c_ptr), intent(out) :: solver
    end function

    integer(c_int) function c_solve(solver, b, guess, x, outcome) bind(c, name="DiasolveSolve")
      import
      type(c_ptr), value :: solver, guess
      real(c_double), intent(in) :: b(*)
      real(c_double), intent(inout) :: x(*)
      type(diasolve_outcome), intent(out) :: outcome
    end function

    integer(c_int) function c_update32(solver, row_starts, columns, values) &
        bind(c, name="DiasolveUpdate")
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), intent(in) :: row_starts(*), columns(*)
      real(c_double), intent(in) :: values(*)
    end function

    integer(c_int) function c_update64(solver, row_starts, columns, values) &
        bind(c, name="DiasolveUpdate64")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(in) :: row_starts(*), columns(*)
      real(c_double), intent(in) :: values(*)
    end function

    subroutine c_destroy(solver) bind(c, name="DiasolveDestroy")
      import
      type(c_ptr), value :: solver
    end subroutine

    type(c_ptr) function c_message() bind(c, name="DiasolveMessage")
      import
    end function

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! `comm` is an integer handle; of mpi_f08's type, its MPI_VAL.
  integer function create32(solver, row_starts, columns, values, options, comm)
    type(diasolve_solver), intent(out) :: solver
    integer(c_int32_t), intent(in) :: row_starts(:), columns(*)
    real(c_double), intent(in) :: values(*)
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    create32 = c_create32(handle_of(comm), size(row_starts, kind=c_int32_t) - 1_c_int32_t, &
                          row_starts, columns, values, c_text(options), solver%handle)
  end function

  integer function create64(solver, row_starts, columns, values, options, comm)
    type(diasolve_solver), intent(out) :: solver
    integer(c_int64_t), intent(in) :: row_starts(:), columns(*)
    real(c_double), intent(in) :: values(*)
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    create64 = c_create64(handle_of(comm), size(row_starts, kind=c_int64_t) - 1, row_starts, &
                          columns, values, c_text(options), solver%handle)
  end function

  ! Starts from zero, or from x as it is if `from_x` is true.
  integer function diasolve_solve(solver, b, x, outcome, from_x)
    type(diasolve_solver), intent(in) :: solver
    real(c_double), intent(in) :: b(*)
    real(c_double), intent(inout), target :: x(*)
    type(diasolve_outcome), intent(out), optional :: outcome
    logical, intent(in), optional :: from_x
    type(diasolve_outcome) :: found
    type(c_ptr) :: guess
    guess = c_null_ptr
    if (present(from_x)) then
      if (from_x) guess = c_loc(x)
    end if
    diasolve_solve = c_solve(solver%handle, b, guess, x, found)
    if (present(outcome)) outcome = found
  end function

  integer function update32(solver, row_starts, columns, values)
    type(diasolve_solver), intent(in) :: solver
    integer(c_int32_t), intent(in) :: row_starts(*), columns(*)
    real(c_double), intent(in) :: values(*)
    update32 = c_update32(solver%handle, row_starts, columns, values)
  end function

  integer function update64(solver, row_starts, columns, values)
    type(diasolve_solver), intent(in) :: solver
    integer(c_int64_t), intent(in) :: row_starts(*), columns(*)
    real(c_double), intent(in) :: values(*)
    update64 = c_update64(solver%handle, row_starts, columns, values)
  end function

  subroutine diasolve_destroy(solver)
    type(diasolve_solver), intent(inout) :: solver
    call c_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

  function diasolve_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(), letters, [c_length(c_message())])
    allocate (character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  integer(c_int) function handle_of(comm)
    integer, intent(in), optional :: comm
    handle_of = alone
    if (present(comm)) handle_of = int(comm, c_int)
  end function

  function c_text(text)
    character(*), intent(in), optional :: text
    character(:, kind=c_char), allocatable :: c_text
    c_text = c_null_char
    if (present(text)) c_text = text//c_null_char
  end function

end module

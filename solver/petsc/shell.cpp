#include "solver/petsc/shell.hpp"

#include "solver/petsc/messages.hpp"

namespace diasolve {
namespace {

constexpr const char* context_key = "diasolve_shell";
int checked_scopes = 0;

struct ShellContext {
  std::shared_ptr<DeviceMatrix> matrix;
  ShellUse use;
  Version as_created;
};

// Attached as a container, since the shell's own destroy callback changed its meaning in 3.23.
ShellContext* context_of(Mat matrix) {
  return attached<ShellContext>(as_object(matrix), context_key);
}

SystemOperator& operator_of(Mat shell) {
  ShellContext& context = *context_of(shell);
  Operators& operators = context.matrix->operators();
  if (context.use == ShellUse::exact) return operators.exact();
  if (context.use == ShellUse::open && checked_scopes == 0 && operators.fast().single_precision()) {
    context.use = ShellUse::checked;
    warn(comm_of(shell),
         "this matrix multiplies in float32, so a solver may report a residual that x does not "
         "have; use -ksp_type diacg or diarefine, which check it in double");
  }
  return operators.fast();
}

template <auto multiply>
PetscErrorCode multiply_by(Mat shell, Vec x, Vec y) {
  return guard([&] {
    const WriteRows rows(y);
    Vector product(rows);
    (operator_of(shell).*multiply)(read_only(ReadRows(x)), product);
  });
}

PetscErrorCode get_diagonal(Mat shell, Vec diagonal) {
  return guard([&] {
    const RowsView& rows = context_of(shell)->matrix->operators().system().view();
    rows.copy_diagonal(WriteRows(diagonal));
  });
}

Owned<Mat> copy_shell(Mat shell, ShellUse use) {
  Owned<Mat> copy = create_shell(context_of(shell)->matrix, use);
  if (was_changed(shell)) check(MatCopy(shell, copy, SAME_NONZERO_PATTERN));
  return copy;
}

PetscErrorCode duplicate_shell(Mat shell, MatDuplicateOption, Mat* copy) {
  return guard([&] { *copy = copy_shell(shell, context_of(shell)->use).release(); });
}

}  // namespace

Owned<Mat> create_shell(std::shared_ptr<DeviceMatrix> matrix, ShellUse use) {
  const System& system = matrix->operators().system();
  const RowsView& view = system.view();
  Owned<Mat> shell;
  check(MatCreateShell(system.comm(), view.rows.size(), view.columns.size(),
                       static_cast<PetscInt>(view.rows.total),
                       static_cast<PetscInt>(view.columns.total), nullptr, shell.out()));
  check(MatShellSetOperation(shell, MATOP_MULT,
                             as_operation(multiply_by<&SystemOperator::multiply>)));
  check(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE,
                             as_operation(multiply_by<&SystemOperator::multiply_transpose>)));
  check(MatShellSetOperation(shell, MATOP_GET_DIAGONAL, as_operation(get_diagonal)));
  check(MatShellSetOperation(shell, MATOP_DUPLICATE, as_operation(duplicate_shell)));
  if (Mat followed = matrix->followed()) {
    check(MatSetBlockSizesFromMats(shell, followed, followed));
    copy_null_spaces(followed, shell);
  }
  attach(as_object(shell.get()), context_key,
         std::make_unique<ShellContext>(ShellContext{std::move(matrix), use, version_of(shell)}));
  return shell;
}

std::shared_ptr<DeviceMatrix> wrapped_by(Mat matrix) {
  const ShellContext* context = context_of(matrix);
  return context ? context->matrix : nullptr;
}

bool was_changed(Mat shell) { return version_of(shell) != context_of(shell)->as_created; }

Owned<Mat> exact_twin(Mat shell) { return copy_shell(shell, ShellUse::exact); }

void copy_null_spaces(Mat from, Mat to) {
  MatNullSpace null_space = nullptr;
  check(MatGetNullSpace(from, &null_space));
  check(MatSetNullSpace(to, null_space));
  check(MatGetTransposeNullSpace(from, &null_space));
  check(MatSetTransposeNullSpace(to, null_space));
}

CheckedScope::CheckedScope() { ++checked_scopes; }
CheckedScope::~CheckedScope() { --checked_scopes; }

}  // namespace diasolve

#include "solver/petsc/aij_operations.hpp"

#include <map>
#include <utility>

namespace diasolve {

AnyOperation operation_of(Mat matrix, MatOperation which) {
  AnyOperation operation = nullptr;
  check(MatGetOperation(matrix, which, &operation));
  return operation;
}

AnyOperation stock_operation(const std::string& type, MatOperation which) {
  static std::map<std::pair<std::string, MatOperation>, AnyOperation> known;
  if (const auto found = known.find({type, which}); found != known.end()) return found->second;
  Owned<Mat> fresh;
  check(MatCreate(PETSC_COMM_SELF, fresh.out()));
  // Out of the reach of -mat_seqaij_type.
  check(MatSetOptionsPrefix(fresh, "diasolve_stock_"));
  check(MatSetSizes(fresh, 0, 0, 0, 0));
  check(MatSetType(fresh, type.c_str()));
  return known[{type, which}] = operation_of(fresh, which);
}

}  // namespace diasolve

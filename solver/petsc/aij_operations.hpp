#pragma once

#include <string>

#include "solver/petsc/handles.hpp"

namespace diasolve {

/// What is in a matrix's table of operations now.
AnyOperation operation_of(Mat matrix, MatOperation which);

/// What PETSc puts in the table of a new matrix of this type. Not collective.
AnyOperation stock_operation(const std::string& type, MatOperation which);

template <class Function>
Function* as_function(AnyOperation operation) {
  return reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(operation));
}

}  // namespace diasolve

// An aijdia matrix is a seqaij or mpiaij matrix, by name too, with a few of its operations
// replaced. PETSc and its users compare type names and look functions up by them in too many places
// for a new name to be safe. The matrix holds nothing of ours but what we can make again, since
// PETSc swaps one matrix's insides for another's.

#include "solver/petsc/aijdia.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "solver/petsc/aij_operations.hpp"
#include "solver/petsc/lazy_block.hpp"
#include "support/errors.hpp"

namespace diasolve {
namespace {

enum class Family { sequential, parallel };

constexpr const char* stock_name(Family family) {
  return family == Family::sequential ? MATSEQAIJ : MATMPIAIJ;
}

constexpr const char* our_name(Family family) {
  return family == Family::sequential ? "seqaijdia" : "mpiaijdia";
}

/// PETSc's own version of an operation, which has the same signature as `ours`.
template <Family family, MatOperation which, class Function>
Function* stock(Function& /*ours*/) {
  static auto* const function = as_function<Function>(stock_operation(stock_name(family), which));
  return function;
}

/// Gives a plain AIJ matrix our operations, and leaves any other alone.
void adopt(Mat matrix);

LazyBlock& lazy_block_of(Mat block) {
  constexpr const char* key = "diasolve_lazy_block";
  LazyBlock* lazy = attached<LazyBlock>(as_object(block), key);
  return lazy ? *lazy : attach(as_object(block), key, std::make_unique<LazyBlock>());
}

PetscErrorCode multiply_block(Mat block, Vec x, Vec y) {
  return guard([&] {
    lazy_block_of(block).multiply(block, x, y,
                                  stock<Family::sequential, MATOP_MULT>(multiply_block));
  });
}

PetscErrorCode multiply_add_block(Mat block, Vec x, Vec y, Vec z) {
  return guard([&] {
    const Multiply aij_multiply = stock<Family::sequential, MATOP_MULT>(multiply_block);
    if (lazy_block_of(block).multiply_add(block, x, y, z, aij_multiply)) return;
    check(stock<Family::sequential, MATOP_MULT_ADD>(multiply_add_block)(block, x, y, z));
  });
}

/// PETSc makes a parallel matrix's blocks afresh in many places, so they are adopted when used.
void adopt_diagonal_block(Mat whole) {
  Mat block = blocks_of(whole).diagonal;
  if (operation_of(block, MATOP_MULT) != as_operation(multiply_block)) adopt(block);
  lazy_block_of(block).belongs_to(whole);
}

PetscErrorCode multiply_whole(Mat whole, Vec x, Vec y) {
  return guard([&] {
    adopt_diagonal_block(whole);
    check(stock<Family::parallel, MATOP_MULT>(multiply_whole)(whole, x, y));
  });
}

PetscErrorCode multiply_add_whole(Mat whole, Vec x, Vec y, Vec z) {
  return guard([&] {
    adopt_diagonal_block(whole);
    check(stock<Family::parallel, MATOP_MULT_ADD>(multiply_add_whole)(whole, x, y, z));
  });
}

// Copies and parts of a matrix get its type's name, which does not bring our multiply with it.

template <Family family>
PetscErrorCode duplicate(Mat source, MatDuplicateOption values, Mat* copy) {
  return guard([&] {
    check(stock<family, MATOP_DUPLICATE>(duplicate<family>)(source, values, copy));
    adopt(*copy);
  });
}

template <Family family>
PetscErrorCode transposed(Mat source, MatReuse reuse, Mat* result) {
  return guard([&] {
    check(stock<family, MATOP_TRANSPOSE>(transposed<family>)(source, reuse, result));
    if (reuse == MAT_INITIAL_MATRIX) adopt(*result);
  });
}

template <Family family>
PetscErrorCode submatrix(Mat source, IS rows, IS columns, MatReuse reuse, Mat* part) {
  return guard([&] {
    check(stock<family, MATOP_CREATE_SUBMATRIX>(submatrix<family>)(source, rows, columns, reuse,
                                                                   part));
    if (reuse == MAT_INITIAL_MATRIX) adopt(*part);
  });
}

template <Family family>
PetscErrorCode submatrices(Mat source, PetscInt count, const IS* rows, const IS* columns,
                           MatReuse reuse, Mat** parts) {
  return guard([&] {
    check(stock<family, MATOP_CREATE_SUBMATRICES>(submatrices<family>)(source, count, rows, columns,
                                                                       reuse, parts));
    if (reuse == MAT_INITIAL_MATRIX) std::for_each_n(*parts, count, adopt);
  });
}

struct Replacement {
  MatOperation which;
  AnyOperation ours;
};

template <Family family>
auto replacements() {
  constexpr bool whole = family == Family::parallel;
  return std::to_array<Replacement>(
      {{MATOP_MULT, as_operation(whole ? multiply_whole : multiply_block)},
       {MATOP_MULT_ADD, as_operation(whole ? multiply_add_whole : multiply_add_block)},
       {MATOP_DUPLICATE, as_operation(duplicate<family>)},
       {MATOP_TRANSPOSE, as_operation(transposed<family>)},
       {MATOP_CREATE_SUBMATRIX, as_operation(submatrix<family>)},
       {MATOP_CREATE_SUBMATRICES, as_operation(submatrices<family>)}});
}

void adopt(Mat matrix) {
  const std::string type = type_of(matrix);
  if (type != MATSEQAIJ && type != MATMPIAIJ) return;
  for (const auto [which, ours] :
       type == MATSEQAIJ ? replacements<Family::sequential>() : replacements<Family::parallel>()) {
    // An operation that the program set stays, and one that AIJ lacks stays missing.
    const AnyOperation present = operation_of(matrix, which);
    if (present && present == stock_operation(type, which)) {
      check(MatSetOperation(matrix, which, ours));
    }
  }
}

template <Family family>
void adopt_or_refuse(Mat matrix) {
  if (const std::string type = type_of(matrix); type != stock_name(family)) {
    throw InputError(fmt::format("{} builds on plain {}, not on {}; leave out -mat_seqaij_type",
                                 our_name(family), stock_name(family), type));
  }
  adopt(matrix);
}

template <Family family>
PetscErrorCode convert(Mat source, MatType, MatReuse reuse, Mat* converted) {
  return guard([&] {
    if (reuse == MAT_INITIAL_MATRIX) check(MatDuplicate(source, MAT_COPY_VALUES, converted));
    if (reuse == MAT_REUSE_MATRIX) check(MatCopy(source, *converted, SAME_NONZERO_PATTERN));
    adopt_or_refuse<family>(reuse == MAT_INPLACE_MATRIX ? source : *converted);
  });
}

bool rows_are_dealt_out(Mat matrix) {
  PetscLayout rows = nullptr;
  check(MatGetLayouts(matrix, &rows, nullptr));
  return rows->range != nullptr;
}

/// -mat_type reaches every matrix that reads the options, such as the one that -snes_mf makes.
/// PETSc has torn it down by now, and nobody would fill in the entries of what took its place.
void refuse_to_replace_an_operator(Mat matrix) {
  const std::string former = type_of(matrix);
  if (former != MATMFFD && former != MATSHELL && former != MATNEST) return;
  throw InputError(fmt::format(
      "aijdia cannot take the place of a matrix of type {}, which has no entries of its own; use "
      "-mat_seqaij_type seqaijdia in place of -mat_type",
      former));
}

template <Family family>
PetscErrorCode create(Mat matrix) {
  return guard([&] {
    refuse_to_replace_an_operator(matrix);
    // The name of the type that has just been torn down would make this call do nothing.
    check(PetscObjectChangeTypeName(as_object(matrix), nullptr));
    check(MatSetType(matrix, stock_name(family)));
    adopt_or_refuse<family>(matrix);
    // MatConvert asks a new matrix of the wanted type for the way there.
    const std::string way = fmt::format("MatConvert_{}_{}_C", stock_name(family), our_name(family));
    check(PetscObjectComposeFunction(as_object(matrix), way.c_str(), &convert<family>));
    // A program that preallocated before MatSetFromOptions will not do so again.
    if (rows_are_dealt_out(matrix)) check(MatSetUp(matrix));
  });
}

bool is_stock_or_ours(Mat matrix, MatOperation which) {
  const AnyOperation present = operation_of(matrix, which);
  const auto is_present = [&](const Replacement& replacement) {
    return replacement.ours == present;
  };
  return present == stock_operation(type_of(matrix), which) ||
         std::ranges::any_of(replacements<Family::sequential>(), is_present) ||
         std::ranges::any_of(replacements<Family::parallel>(), is_present);
}

}  // namespace

void register_matrix_types() {
  check(MatRegister(our_name(Family::sequential), create<Family::sequential>));
  check(MatRegister(our_name(Family::parallel), create<Family::parallel>));
  check(MatRegisterRootName("aijdia", our_name(Family::sequential), our_name(Family::parallel)));
  check(MatSeqAIJRegister(our_name(Family::sequential), convert<Family::sequential>));
}

bool multiplies_by_its_entries(Mat matrix) {
  if (!is_aij(matrix)) return false;
  const AijBlocks blocks = blocks_of(matrix);
  for (Mat part : {matrix, blocks.diagonal, blocks.off_process}) {
    for (const MatOperation which :
         {MATOP_MULT, MATOP_MULT_ADD, MATOP_MULT_TRANSPOSE, MATOP_MULT_TRANSPOSE_ADD}) {
      if (part && !is_stock_or_ours(part, which)) return false;
    }
  }
  return true;
}

}  // namespace diasolve

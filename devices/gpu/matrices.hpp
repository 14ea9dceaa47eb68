#pragma once

#include "devices/gpu/diagonal_packing.hpp"
#include "devices/gpu/operations.hpp"

namespace diasolve::gpu {

/// A matrix on a card.
class Matrix {
 public:
  virtual ~Matrix() = default;
  /// y = A x, with each row finished. Does not wait for the card.
  virtual void multiply(Handle x, Handle y, const Finish& finish) const = 0;
};

std::unique_ptr<Matrix> upload_diagonals(const Link& link, const PackedDiagonals& packed);

/// For the merge-path kernel. With `row_names`, row i is added to row row_names[i] of y.
std::unique_ptr<Matrix> upload_rows(const Link& link, const CsrView& matrix,
                                    std::span<const Index> row_names = {});
std::int64_t bytes_of_rows(const CsrView& matrix);

/// What a multiply should cost, in the bytes that the card could stream in that time.
double cost_of_diagonals(const PackedDiagonals& packed);
double cost_of_rows(const CsrView& matrix);
/// No packing under this layout can cost less.
double least_cost_of_diagonals(const Layout& layout);

}  // namespace diasolve::gpu

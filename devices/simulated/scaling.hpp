#pragma once

#include <span>
#include <vector>

#include "spmv/csr.hpp"

namespace diasolve {

/// Carries a multiply into float32's range and back by powers of two, which round nothing.
/// Rows of very different sizes have factors of their own, and x has one for each multiply.
class Float32Scaling {
 public:
  /// The largest entry lands near 2^40, not 1, which leaves more of the range to the small ones.
  /// A sum of 2^31 products still stays under 2^113.
  static constexpr int target_exponent = 40;

  /// Chooses the rows' factors. Returns the scaled values, each rounded to float32.
  std::vector<double> scale_matrix(const CsrView& matrix);

  /// Chooses x's factor.
  void scale_vector(std::span<const double> x, std::span<float> scaled);

  /// Undoes the rows' factors and the latest x's.
  void restore_product(std::span<const float> scaled, std::span<double> y) const;

  /// A row is 2^exponent times its scaled values.
  std::span<const int> row_exponents() const { return row_exponents_; }
  int highest_exponent() const { return highest_exponent_; }
  bool rows_are_alike() const { return rows_are_alike_; }

 private:
  std::vector<int> row_exponents_;
  std::vector<double> row_factors_;  // 2^exponent; empty if any exponent is extreme
  int highest_exponent_ = 0;
  bool rows_are_alike_ = true;
  int vector_exponent_ = 0;
};

}  // namespace diasolve

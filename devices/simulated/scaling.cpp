#include "devices/simulated/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace diasolve {
namespace {

// Rows within 2^30 of one another share a factor, which saves a device from reading one for each.
constexpr int alike_exponents = 30;

// Two factors within 2^±400 and a float32 multiply in any order without leaving double's range.
bool is_moderate(int exponent) { return std::abs(exponent) <= 400; }

/// The e for which values / 2^e is in range. Zeros and infinities have none.
std::optional<int> exponent_of(std::span<const double> values) {
  const double* data = values.data();
  const std::size_t count = values.size();
  double largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < count; ++i) {
    const double size = std::abs(data[i]);
    largest = size > largest ? size : largest;
  }
  if (largest == 0 || !std::isfinite(largest)) return {};
  return std::ilogb(largest) - Float32Scaling::target_exponent;
}

template <class Real>
void divide_and_round(std::span<const double> values, int exponent, std::span<Real> scaled) {
  if (is_moderate(exponent)) {
    const double factor = std::ldexp(1.0, -exponent);
    for (std::size_t i = 0; i < values.size(); ++i) {
      scaled[i] = static_cast<float>(values[i] * factor);
    }
    return;
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    scaled[i] = static_cast<float>(std::ldexp(values[i], -exponent));
  }
}

}  // namespace

std::vector<double> Float32Scaling::scale_matrix(const CsrView& matrix) {
  std::vector<double> scaled(matrix.values.size());
  const auto values_of = [&](Index row) {
    return matrix.values.subspan(matrix.row_starts[row], matrix.row_length(row));
  };
  std::vector<std::optional<int>> own(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) own[row] = exponent_of(values_of(row));
  highest_exponent_ = own.empty() ? 0 : std::ranges::max(own).value_or(0);
  rows_are_alike_ = std::ranges::all_of(own, [this](std::optional<int> exponent) {
    return !exponent || *exponent >= highest_exponent_ - alike_exponents;
  });
  row_exponents_.resize(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    row_exponents_[row] = rows_are_alike_ || !own[row] ? highest_exponent_ : *own[row];
    divide_and_round(values_of(row), row_exponents_[row],
                     std::span(scaled).subspan(matrix.row_starts[row]));
  }
  row_factors_.clear();
  if (std::ranges::all_of(row_exponents_, is_moderate)) {
    for (const int exponent : row_exponents_) row_factors_.push_back(std::ldexp(1.0, exponent));
  }
  return scaled;
}

void Float32Scaling::scale_vector(std::span<const double> x, std::span<float> scaled) {
  vector_exponent_ = exponent_of(x).value_or(0);
  divide_and_round(x, vector_exponent_, scaled);
}

void Float32Scaling::restore_product(std::span<const float> scaled, std::span<double> y) const {
  if (!row_factors_.empty() && is_moderate(vector_exponent_)) {
    const double factor = std::ldexp(1.0, vector_exponent_);
    for (std::size_t i = 0; i < y.size(); ++i) y[i] = scaled[i] * row_factors_[i] * factor;
    return;
  }
  for (std::size_t i = 0; i < y.size(); ++i) {
    y[i] = std::ldexp(static_cast<double>(scaled[i]), row_exponents_[i] + vector_exponent_);
  }
}

}  // namespace diasolve

#include "devices/tensor/kernels/card_vector.hpp"

#include <algorithm>

namespace diasolve::tensor {
namespace {

constexpr std::int64_t float_bytes = sizeof(float);

/// Multiplies by 2^exponent, which need not be a double itself.
struct PowerOfTwo {
  explicit PowerOfTwo(int exponent)
      : first(std::ldexp(1.0, exponent / 2)), second(std::ldexp(1.0, exponent - exponent / 2)) {}
  double operator()(double value) const { return value * first * second; }

  double first;
  double second;
};

/// log2 of the norm. Values that are not finite have 0.
double size_of(std::span<const double> values) {
  double largest = 0;
  bool finite = true;
  for (const double value : values) {
    largest = std::max(largest, std::abs(value));
    finite &= std::isfinite(value);
  }
  if (!finite || largest == 0) return finite ? -INFINITY : 0;
  const PowerOfTwo scaled(-std::ilogb(largest));
  double squares = 0;
  for (const double value : values) squares += scaled(value) * scaled(value);
  return std::ilogb(largest) + std::log2(squares) / 2;
}

}  // namespace

Magnitude Magnitude::of_size(double size) {
  if (size == -INFINITY) return {};
  size = std::clamp(size, -2000.0, 2000.0);
  return {static_cast<int>(std::floor(size)), size};
}

CardVector::CardVector(std::shared_ptr<Card> card, Index rows)
    : card_(std::move(card)), rows_(rows) {}

CardVector::CardVector(std::shared_ptr<Card> card, std::span<const double> values)
    : CardVector(std::move(card), static_cast<Index>(values.size())) {
  on_host_.assign(values.begin(), values.end());
  card_is_current_ = false;
}

std::span<double> CardVector::on_host(Access access) {
  on_host_.resize(rows_);
  if (!host_is_current_ && access != Access::overwrite) {
    std::transform(on_card_.begin(), on_card_.begin() + rows_, on_host_.begin(),
                   PowerOfTwo(magnitude.exponent));
    card_->transfer(rows_ * float_bytes);
  }
  host_is_current_ = true;
  card_is_current_ = card_is_current_ && access == Access::read;
  return on_host_;
}

std::span<float> CardVector::on_card(Access access) {
  on_card_.resize(round_up(rows_, strip_rows));
  if (!card_is_current_ && access != Access::overwrite) upload();
  card_is_current_ = true;
  host_is_current_ = host_is_current_ && access == Access::read;
  return on_card_;
}

void CardVector::upload() {
  magnitude = Magnitude::of_size(size_of(on_host_));
  // Rows that come back from a checkpoint must keep even their subnormal bits, whichever exponent
  // they had before.
  magnitude.exponent -= 16;
  const PowerOfTwo scaled(-magnitude.exponent);
  const auto end = std::ranges::transform(on_host_, on_card_.begin(), [scaled](double value) {
                     return static_cast<float>(scaled(value));
                   }).out;
  std::fill(end, on_card_.end(), 0.0F);
  card_->transfer(rows_ * float_bytes);
}

void CardVector::read_rows(std::span<const Index> rows, std::span<double> values) {
  if (host_is_current_ && (!card_is_current_ || on_card_.empty())) {
    const std::span<const double> all = on_host(Access::read);
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = all[rows[i]];
    return;
  }
  const PowerOfTwo restored(magnitude.exponent);
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = restored(on_card_[rows[i]]);
  card_->transfer(std::ssize(rows) * float_bytes);
}

// The host fetches the rows and sends them back, which for a few costs less than a launch.
void CardVector::add_to_rows(std::span<const Index> rows, std::span<const double> values) {
  const double added = size_of(values);
  if (added == -INFINITY) return;
  if (magnitude.is_zero()) magnitude.exponent = Magnitude::of_size(added).exponent;
  // Far larger values need another exponent for every row.
  if (!card_is_current_ || added > magnitude.exponent + 40) {
    const std::span<double> all = on_host(Access::change);
    for (std::size_t i = 0; i < rows.size(); ++i) all[rows[i]] += values[i];
    return;
  }
  const std::span<float> all = on_card(Access::change);
  const PowerOfTwo scaled(-magnitude.exponent);
  double squares = std::exp2(2 * (magnitude.size - magnitude.exponent));
  double new_squares = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    float& entry = all[rows[i]];
    squares -= double{entry} * entry;
    entry = static_cast<float>(entry + scaled(values[i]));
    new_squares += double{entry} * entry;
  }
  squares = std::max(squares, 0.0) + new_squares;
  const bool known = std::isfinite(squares) && squares > 0;
  magnitude.size = magnitude.exponent + (known ? std::log2(squares) / 2 : 0);
  card_->transfer(std::ssize(rows) * float_bytes);
  card_->transfer(std::ssize(rows) * float_bytes);
}

Vector zeros_on(const std::shared_ptr<Card>& card, Index rows) {
  return {rows, std::make_shared<CardVector>(card, rows)};
}

}  // namespace diasolve::tensor

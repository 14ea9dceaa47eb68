#pragma once

#include <cmath>

#include "devices/tensor/kernels/card.hpp"

namespace diasolve::tensor {

/// What the host knows of some float32 numbers on a card. Powers of two round nothing, so a launch
/// can keep its results in float32's range through its arguments alone.
struct Magnitude {
  int exponent = 0;         // the numbers stand for 2^exponent times themselves
  double size = -INFINITY;  // log2 of the norm of what they stand for: measured, or else foreseen

  /// The one that puts the norm near 1.
  static Magnitude of_size(double size);
  bool is_zero() const { return size == -INFINITY; }
};

/// Rows in float32 in a card's global memory, and in double on the host. Either copy is brought up
/// to date when it is asked for.
class CardVector final : public DeviceRows {
 public:
  /// Zeros.
  CardVector(std::shared_ptr<Card> card, Index rows);
  /// A copy of the values.
  CardVector(std::shared_ptr<Card> card, std::span<const double> values);

  std::span<double> on_host(Access access) override;
  /// Padded to whole strips. Whoever writes to it sets `magnitude`.
  std::span<float> on_card(Access access);

  void read_rows(std::span<const Index> rows, std::span<double> values) override;
  void add_to_rows(std::span<const Index> rows, std::span<const double> values) override;

  Magnitude magnitude;  // of the copy on the card

 private:
  void upload();

  std::shared_ptr<Card> card_;
  Index rows_;
  std::vector<float> on_card_;
  std::vector<double> on_host_;
  bool card_is_current_ = true;
  bool host_is_current_ = true;
};

Vector zeros_on(const std::shared_ptr<Card>& card, Index rows);

}  // namespace diasolve::tensor

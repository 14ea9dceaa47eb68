#pragma once

#include "devices/tensor/kernels/card.hpp"

namespace diasolve::tensor {

/// A VectorUnit in float32, whose vectors stay in the card's global memory.
std::unique_ptr<VectorUnit> make_vector_unit(std::shared_ptr<Card> card);

}  // namespace diasolve::tensor

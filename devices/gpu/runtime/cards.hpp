#pragma once

#include "devices/gpu/runtime/queue.hpp"

namespace diasolve::gpu {

struct CardRequest {
  bool processor = false;    // a CPU's OpenCL, and no GPU
  std::string api = "auto";  // or a Card's
  int place = 0;             // among the ranks of this node that want one
};

/// All that the drivers offer, OpenCL's first. They are asked once.
const std::vector<Card>& all_cards();

/// The cards that a node's ranks share out: those of one platform, since two may offer the same
/// card. One whose cards have their own memory comes first.
std::vector<const Card*> usable_cards(std::span<const Card> cards, const CardRequest& request);

/// The ranks take them in turn. Throws an InputError that says why there is none.
const Card& choose_card(std::span<const Card> cards, const CardRequest& request);

}  // namespace diasolve::gpu

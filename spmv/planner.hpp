#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "support/plan.hpp"

namespace diasolve {

/// A candidate, and what its device expects one multiply to cost, in any one unit.
struct Bid {
  Candidate candidate;
  double cost = 0;
};

/// Takes the `requested` kernel or, for "auto", the cheapest that is not refused; the earlier wins
/// a tie. `measure` names the cost in the reason: "the least <measure>". Throws an InputError if
/// the request is unknown or refused.
Plan choose_kernel(std::span<const Bid> bids, const std::string& requested,
                   const std::string& measure);

/// A Candidate's refusal if `bytes` exceeds `capacity`, else empty.
std::string refusal_by_size(std::int64_t bytes, std::int64_t capacity);

}  // namespace diasolve

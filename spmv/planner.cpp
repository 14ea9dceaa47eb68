#include "spmv/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

const Bid* cheapest(std::span<const Bid> bids, const Bid* left_out = nullptr) {
  const Bid* best = nullptr;
  for (const Bid& bid : bids) {
    if (&bid == left_out || !bid.candidate.refusal.empty()) continue;
    if (best == nullptr || bid.cost < best->cost) best = &bid;
  }
  return best;
}

const Bid& forced_bid(std::span<const Bid> bids, const std::string& requested) {
  std::vector<std::string> names{"auto"};
  for (const Bid& bid : bids) {
    names.push_back(bid.candidate.kernel);
    if (bid.candidate.kernel != requested) continue;
    if (bid.candidate.refusal.empty()) return bid;
    throw InputError(
        fmt::format("-dia_kernel {} cannot take this matrix: it {}; use -dia_kernel auto",
                    requested, bid.candidate.refusal));
  }
  throw InputError("-dia_kernel: " + unknown_name(requested, names));
}

const Bid& automatic_bid(std::span<const Bid> bids) {
  if (const Bid* best = cheapest(bids)) return *best;
  const auto smallest = std::min_element(bids.begin(), bids.end(), [](const Bid& a, const Bid& b) {
    return a.candidate.bytes < b.candidate.bytes;
  });
  throw InputError(fmt::format(
      "no kernel of this device can take the matrix: the smallest, {}, {}; use more ranks or "
      "another device",
      smallest->candidate.kernel, smallest->candidate.refusal));
}

std::string reason_for(const Bid& best, std::span<const Bid> bids, const std::string& measure) {
  const Bid* next = cheapest(bids, &best);
  if (next == nullptr) return "the only kernel that can take the matrix";
  const std::string& rival = next->candidate.kernel;
  if (next->cost == best.cost) return fmt::format("the least {}, tied with {}", measure, rival);
  const double ratio = next->cost / best.cost;
  if (!std::isfinite(ratio)) return fmt::format("the least {}, by far", measure);
  const std::string margin = ratio < 1.1 ? fmt::format("{:.2g}% more", 100 * (ratio - 1))
                                         : fmt::format("{:.2f} times as much", ratio);
  return fmt::format("the least {}; the next, {}, needs {}", measure, rival, margin);
}

}  // namespace

Plan choose_kernel(std::span<const Bid> bids, const std::string& requested,
                   const std::string& measure) {
  const bool automatic = requested == "auto";
  const Bid& chosen = automatic ? automatic_bid(bids) : forced_bid(bids, requested);
  Plan plan{.kernel = chosen.candidate.kernel,
            .reason = automatic ? reason_for(chosen, bids, measure) : "asked for by name",
            .bytes = chosen.candidate.bytes,
            .padding = chosen.candidate.padding};
  for (const Bid& bid : bids) plan.candidates.push_back(bid.candidate);
  return plan;
}

std::string refusal_by_size(std::int64_t bytes, std::int64_t capacity) {
  if (bytes <= capacity) return {};
  return fmt::format("needs {}, and the limit is {}", readable_bytes(bytes),
                     readable_bytes(capacity));
}

}  // namespace diasolve

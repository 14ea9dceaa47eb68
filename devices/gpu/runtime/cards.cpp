#include "devices/gpu/runtime/cards.hpp"

#include <algorithm>

#include "support/errors.hpp"

namespace diasolve::gpu {
namespace {

bool is_of_the_kind(const Card& card, const CardRequest& request) {
  return card.is_processor == request.processor &&
         (request.api == "auto" || request.api == card.api);
}

std::string why_there_is_none(std::span<const Card> cards, const CardRequest& request) {
  for (const Card& card : cards) {
    if (is_of_the_kind(card, request)) {
      return card.name + " has no double precision; use -dia_device host";
    }
  }
  if (request.processor && request.api == "cuda")
    return "-dia_gpu_type cpu needs -dia_gpu_api opencl";
  if (request.processor) {
    return "-dia_gpu_type cpu needs OpenCL for this processor, and none was found; install PoCL "
           "(pocl-opencl-icd)";
  }
  const std::string through = request.api == "auto" ? "OpenCL or CUDA" : request.api;
  const bool has_processor = std::ranges::any_of(cards, &Card::is_processor);
  return "no GPU was found through " + through + "; install its driver, or use -dia_device host" +
         (has_processor ? ". -dia_gpu_type cpu runs the GPU's kernels on the processor" : "");
}

}  // namespace

const std::vector<Card>& all_cards() {
  static const std::vector<Card> cards = [] {
    std::vector<Card> found = opencl_cards();
    std::ranges::move(cuda_cards(), std::back_inserter(found));
    return found;
  }();
  return cards;
}

std::vector<const Card*> usable_cards(std::span<const Card> cards, const CardRequest& request) {
  std::vector<const Card*> usable;
  for (const Card& card : cards) {
    if (is_of_the_kind(card, request) && card.has_double) usable.push_back(&card);
  }
  if (usable.empty()) return usable;
  const Card* best = std::ranges::min(usable, {}, &Card::shares_host_memory);
  std::erase_if(usable, [&](const Card* card) {
    return card->platform != best->platform || card->shares_host_memory != best->shares_host_memory;
  });
  return usable;
}

const Card& choose_card(std::span<const Card> cards, const CardRequest& request) {
  const std::vector<const Card*> usable = usable_cards(cards, request);
  if (usable.empty()) throw InputError("-dia_device gpu: " + why_there_is_none(cards, request));
  return *usable[request.place % usable.size()];
}

}  // namespace diasolve::gpu

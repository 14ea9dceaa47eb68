#include "devices/tensor/passes/access_history.hpp"

#include <algorithm>

namespace diasolve::tensor {

AccessHistory::Ranges::iterator AccessHistory::split(std::int64_t address) {
  const auto after = ranges_.upper_bound(address);
  const auto holder = std::prev(after);
  return holder->first == address ? holder : ranges_.emplace_hint(after, address, holder->second);
}

void AccessHistory::record(const Operand& operand, Index segments, bool writes, const Touch& access,
                           std::vector<Touch>& conflicts) {
  if (operand.read_only || operand.elements == 0) return;
  // Global buffers each count their addresses from zero.
  const std::int64_t base = operand.space == Space::global ? std::int64_t{operand.buffer} << 40 : 0;
  for (Index segment = 0; segment < segments; ++segment) {
    const std::int64_t address = base + operand.segment_address(segment);
    const auto first = split(address);
    const auto last = split(address + operand.bytes());
    for (auto range = first; range != last; ++range) {
      auto& [writer, readers] = range->second;
      if (writer.instruction >= 0) conflicts.push_back(writer);
      if (writes) {
        conflicts.insert(conflicts.end(), readers.begin(), readers.end());
        continue;
      }
      std::erase_if(readers, [&](const Touch& reader) {
        return reader.core == access.core && reader.pipe == access.pipe;
      });
      readers.push_back(access);
    }
    if (writes) {
      ranges_.erase(std::next(first), last);
      first->second.writer = access;
      first->second.readers.clear();
    }
  }
}

}  // namespace diasolve::tensor

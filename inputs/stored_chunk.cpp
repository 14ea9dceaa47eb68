#include "inputs/stored_chunk.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace diasolve {
namespace {

template <class T>
void drop_pages(std::vector<T>& values) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  auto* const bytes = reinterpret_cast<char*>(values.data());
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(bytes) % page;
  if (const std::size_t size = values.capacity() * sizeof(T); size >= head + page)
    madvise(bytes + head, (size - head) / page * page, MADV_DONTNEED);
}

}  // namespace

StoredChunk::StoredChunk(Chunk chunk) {
  if (chunk.empty()) return;
  std::uint32_t least = chunk.front().row;
  std::uint32_t most = least;
  for (const Entry& entry : chunk) {
    least = std::min(least, entry.row);
    most = std::max(most, entry.row);
  }
  least_row_ = least;
  end_row_ = GlobalIndex{most} + 1;
  if (!encode(chunk)) plain_ = std::move(chunk);
}

bool StoredChunk::encode(const Chunk& chunk) {
  constexpr std::size_t most_steps = 256;
  std::vector<Step> steps{Step()};
  std::vector<std::uint8_t> codes(chunk.size());
  std::array<std::uint8_t, 1024> guesses{};  // of a step's code, by its hash
  Step place;
  auto code = codes.begin();
  for (const Entry& entry : chunk) {
    const Step step{entry.row - place.row, entry.column - place.column};
    place = {entry.row, entry.column};
    std::uint8_t& guess = guesses[(step.row * 0x85ebca6b + step.column * 0x9e3779b1) >> 22];
    if (steps[guess] != step) {
      const auto found = static_cast<std::size_t>(std::ranges::find(steps, step) - steps.begin());
      if (found == most_steps) return false;
      if (found == steps.size()) steps.push_back(step);
      guess = static_cast<std::uint8_t>(found);
    }
    *code++ = guess;
  }
  steps_ = std::move(steps);
  codes_ = std::move(codes);
  values_.resize(chunk.size());
  std::ranges::transform(chunk, values_.begin(), &Entry::value);
  return true;
}

Chunk StoredChunk::take() {
  Chunk entries = std::exchange(plain_, {});
  entries.reserve(entries.size() + size());
  for_each([&](const Entry& entry) { entries.push_back(entry); });
  *this = {};
  return entries;
}

void StoredChunk::release() {
  drop_pages(plain_);
  drop_pages(codes_);
  drop_pages(values_);
  *this = {};
}

}  // namespace diasolve

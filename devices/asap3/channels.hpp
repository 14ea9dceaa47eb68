#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <utility>
#include <vector>

#include "devices/asap3/machine.hpp"

namespace diasolve::asap3 {

inline constexpr Cycle never = std::numeric_limits<Cycle>::max();

/// A link and the FIFO at its end. Each word carries the cycle in which it arrives, and each free
/// slot the cycle in which the sender learns of it. So cores can run ahead of one another in any
/// order and still stall in exactly the cycles that they would in lockstep.
class Fifo {
 public:
  static Fifo between_cores(std::size_t depth, Cycle delay) {
    return {std::vector<Word>(depth), delay, 1};
  }
  /// The host fills it at a steady pace from when it is opened.
  static Fifo onto_chip(std::vector<Word> words) { return {std::move(words), 0, 0}; }
  /// The host takes `count` words as they come.
  static Fifo off_chip(std::size_t count) { return {std::vector<Word>(count), 0, 0}; }

  void open(Cycle cycle, double cycles_per_word) {
    held_ = words_.size();
    opened_ = cycle;
    pace_ = cycles_per_word;
    cycles_[0] = next_arrival();
  }

  Cycle next_word_cycle() const { return held_ == 0 ? never : cycles_[head_ * stride_]; }
  Cycle next_slot_cycle() const {
    return held_ == words_.size() ? never : cycles_[tail_ * stride_];
  }

  Word peek() const { return words_[head_]; }

  Word pop(Cycle now) {
    const Word word = words_[head_];
    cycles_[head_ * stride_] = now + delay_;
    if (++head_ == words_.size()) head_ = 0;
    --held_;
    ++popped_;
    if (stride_ == 0) cycles_[0] = std::max(now, next_arrival());
    return word;
  }

  void push(Word word, Cycle now) {
    words_[tail_] = word;
    cycles_[tail_ * stride_] = now + delay_;
    if (++tail_ == words_.size()) tail_ = 0;
    ++held_;
  }

  std::size_t held() const { return held_; }
  std::size_t popped() const { return popped_; }
  const std::vector<Word>& words() const { return words_; }

 private:
  Fifo(std::vector<Word> words, Cycle delay, std::size_t stride)
      : words_(std::move(words)),
        cycles_(stride == 0 ? 1 : words_.size()),
        delay_(delay),
        stride_(stride) {}

  Cycle next_arrival() const {
    return opened_ + static_cast<Cycle>(static_cast<double>(popped_ + 1) * pace_);
  }

  std::vector<Word> words_;
  std::vector<Cycle> cycles_;
  Cycle delay_;
  std::size_t stride_;  // 0 in a stream, whose words share one time: that of the next access
  Cycle opened_ = 0;
  double pace_ = 0;
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  std::size_t held_ = 0;
  std::size_t popped_ = 0;
};

/// Its two ports work independently.
struct SharedMemory {
  explicit SharedMemory(int size) : words(size), written(size, never) {}

  std::vector<Word> words;
  std::vector<Cycle> written;  // catches a read that races the other port's write
};

}  // namespace diasolve::asap3

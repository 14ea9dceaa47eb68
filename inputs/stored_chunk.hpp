#pragma once

#include "inputs/entries.hpp"

namespace diasolve {

/// A chunk that waits to be sorted into rows. On a grid, few different steps lead from one entry's
/// place to the next one's, and a place then takes one byte in place of eight.
class StoredChunk {
 public:
  StoredChunk() = default;
  explicit StoredChunk(Chunk chunk);

  std::size_t size() const { return plain_.size() + values_.size(); }
  /// Whether some entry may lie in rows [first, last).
  bool reaches(GlobalIndex first, GlobalIndex last) const {
    return least_row_ < last && end_row_ > first;
  }
  /// The row after the last that has an entry.
  GlobalIndex end_row() const { return end_row_; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : plain_) visit(entry);
    const Step* const steps = steps_.data();
    const double* value = values_.data();
    Step place;
    for (const std::uint8_t code : codes_) {
      place = {place.row + steps[code].row, place.column + steps[code].column};
      visit(Entry{place.row, place.column, *value++});
    }
  }

  /// Leaves it empty.
  Chunk take();
  /// The same, and gives the memory back to the system, which malloc might not.
  void release();

 private:
  /// Modulo 2^32.
  struct Step {
    std::uint32_t row = 0;
    std::uint32_t column = 0;

    bool operator==(const Step&) const = default;
  };
  bool encode(const Chunk& chunk);

  GlobalIndex least_row_ = 0;
  GlobalIndex end_row_ = 0;
  Chunk plain_;  // if the steps are too many
  std::vector<Step> steps_;
  std::vector<std::uint8_t> codes_;
  std::vector<double> values_;
};

}  // namespace diasolve

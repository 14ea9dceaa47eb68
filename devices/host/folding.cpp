#include "devices/host/folding.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace diasolve::host {

SliceFolder::SliceFolder(std::span<const Offset> offsets, RowRange rows)
    : end_(rows.last - rows.size() % slice_rows) {
  for (const Offset offset : offsets) {
    const std::size_t rows_ahead = static_cast<std::size_t>(offset) + slice_rows;
    diagonals_.push_back({offset, std::vector<double>(std::bit_ceil(rows_ahead))});
  }
}

std::optional<Slice> SliceFolder::fold(const Slice& slice, std::vector<Leftover>& leftovers) {
  const Offset largest_folded = end_ - slice_rows - slice.first_row;
  // A mirror image may lie in this same slice, so the upper diagonals come first.
  promise(slice, largest_folded);
  offsets_.clear();
  values_.clear();
  std::size_t term = 0;
  const auto keep_terms_before = [&](Offset end) {
    for (; term < slice.offsets.size() && slice.offsets[term] < end; ++term) {
      offsets_.push_back(slice.offsets[term]);
      values_.push_back(slice.values[term]);
    }
  };
  for (std::size_t k = diagonals_.size(); k-- > 0;) {
    Promised& lower = diagonals_[k];
    keep_terms_before(-lower.offset);
    if (term < slice.offsets.size() && slice.offsets[term] == -lower.offset) {
      SliceValues rest = slice.values[term++];
      // Nearly always, the values are just those that were promised.
      if (double* const due = &lower.at(slice.first_row);
          std::equal(rest.begin(), rest.end(), due)) {
        std::fill_n(due, slice_rows, 0.0);
        continue;
      }
      redeem(lower, slice.first_row, rest);
      if (rest != SliceValues{}) {
        offsets_.push_back(-lower.offset);
        values_.push_back(rest);
      }
    }
    if (!redeem(lower, slice.first_row, leftovers)) return {};
  }
  keep_terms_before(std::numeric_limits<Offset>::max());
  return Slice{slice.first_row, offsets_, values_, largest_folded};
}

void SliceFolder::promise(const Slice& slice, Offset largest_folded) {
  std::size_t term = 0;
  for (Promised& lower : diagonals_) {
    while (term < slice.offsets.size() && slice.offsets[term] < lower.offset) ++term;
    if (term == slice.offsets.size() || lower.offset > largest_folded) return;
    if (slice.offsets[term] != lower.offset) continue;
    for (Index lane = 0; lane < slice_rows; ++lane) {
      lower.at(slice.first_row + lower.offset + lane) = slice.values[term][lane];
    }
  }
}

/// Cancels each value against an equal promise.
void SliceFolder::redeem(Promised& promised, Index first_row, SliceValues& values) {
  double* const due = &promised.at(first_row);
  for (Index lane = 0; lane < slice_rows; ++lane) {
    const bool equal = due[lane] == values[lane];
    due[lane] = equal ? 0 : due[lane];
    values[lane] = equal ? 0 : values[lane];
  }
}

/// Cancels the promises that are left against leftovers. False if one has no equal there.
bool SliceFolder::redeem(Promised& promised, Index first_row, std::vector<Leftover>& leftovers) {
  for (Index row = first_row; row < first_row + slice_rows; ++row) {
    if (promised.at(row) == 0) continue;
    const Index column = row - promised.offset;
    const auto found = std::find_if(leftovers.rbegin(), leftovers.rend(), [&](const Leftover& at) {
      return at.row == row && at.column == column;
    });
    if (found == leftovers.rend() || found->value != promised.at(row)) return false;
    promised.at(row) = 0;
    leftovers.erase(std::next(found).base());
  }
  return true;
}

FoldedSums::FoldedSums(Offset reach)
    : reach_(reach), sums_(reach == 0 ? 0 : std::size_t{2} * reach + 2 * most_stripe_rows) {}

void FoldedSums::restart(Index first_row) {
  first_row_ = first_row;
  std::fill(sums_.begin(), sums_.end(), 0.0);
}

double* FoldedSums::at(RowRange stripe) {
  if (sums_.empty()) return nullptr;
  if (std::int64_t{stripe.last} - first_row_ + reach_ > std::ssize(sums_)) {
    const auto live = sums_.begin() + (stripe.first - std::exchange(first_row_, stripe.first));
    std::fill(std::copy(live, live + reach_, sums_.begin()), sums_.end(), 0.0);
  }
  return sums_.data() + (stripe.first - first_row_);
}

}  // namespace diasolve::host

#include "solver/time/blocking/band.hpp"

#include <algorithm>
#include <array>

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/time/blocking/band.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace diasolve::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<double>;
using Lanes = hn::Vec<Tag>;
constexpr Tag tag;
constexpr Index slice_rows = Band::slice_rows;
constexpr auto lanes = static_cast<Index>(hn::MaxLanes(tag));

/// With so many diagonals, or any number if that is 0, and so many of the factors by row.
template <int diagonals, int by_row>
void leap_rows(const Band::Run*& cursor, RowRange rows, std::span<const Index> offsets,
               const double* values, const Band::Leap& leap) {
  const auto [x, previous, carry, push, carries, pushes] = leap;
  const int count = diagonals > 0 ? diagonals : static_cast<int>(offsets.size());
  constexpr std::size_t room = diagonals > 0 ? diagonals : Band::most_diagonals;
  std::array<const double*, room> neighbours;
  for (int i = 0; i < count; ++i) neighbours[i] = x + offsets[i];

  const auto step = [&, x = x, previous = previous, carry = hn::Set(tag, carry),
                     push = hn::Set(tag, push), carries = carries,
                     pushes = pushes](std::ptrdiff_t row, auto value_of) HWY_ATTR {
    Lanes product = hn::Mul(value_of(0), hn::LoadU(tag, neighbours[0] + row));
#pragma GCC unroll 9
    for (int i = 1; i < count; ++i) {
      product = hn::MulAdd(value_of(i), hn::LoadU(tag, neighbours[i] + row), product);
    }
    const Lanes now = hn::LoadU(tag, x + row);
    const Lanes coasting = hn::Mul(by_row > 1 ? hn::LoadU(tag, carries + row) : carry,
                                   hn::Sub(now, hn::LoadU(tag, previous + row)));
    const Lanes change =
        hn::NegMulAdd(by_row > 0 ? hn::LoadU(tag, pushes + row) : push, product, coasting);
    hn::StoreU(hn::Add(now, change), tag, previous + row);
  };

  const Band::Run* run = cursor;
  for (std::ptrdiff_t row = rows.first; row < rows.last;) {
    while (run->rows.last <= row) ++run;
    const std::ptrdiff_t last = std::min(run->rows.last, rows.last);
    const double* slice = values + run->values;
    if (run->uniform) {
      Lanes held[room];  // NOLINT(modernize-avoid-c-arrays): std::array drops their alignment
      for (int i = 0; i < count; ++i) held[i] = hn::LoadU(tag, slice + i * slice_rows);
      for (; row < last; row += slice_rows) {
#pragma GCC unroll 8
        for (Index lane = 0; lane < slice_rows; lane += lanes) {
          step(row + lane, [&](int i) HWY_ATTR { return held[i]; });
        }
      }
      continue;
    }
    slice += (row - run->rows.first) * count;
    for (; row < last; row += slice_rows, slice += count * slice_rows) {
#pragma GCC unroll 8
      for (Index lane = 0; lane < slice_rows; lane += lanes) {
        step(row + lane,
             [&](int i) HWY_ATTR { return hn::LoadU(tag, slice + i * slice_rows + lane); });
      }
    }
  }
  cursor = run;
}

template <int diagonals>
void leap_by_factors(const Band::Run*& run, RowRange rows, std::span<const Index> offsets,
                     const double* values, const Band::Leap& leap) {
  (leap.carries  ? leap_rows<diagonals, 2>
   : leap.pushes ? leap_rows<diagonals, 1>
                 : leap_rows<diagonals, 0>)(run, rows, offsets, values, leap);
}

[[maybe_unused]] Band::Loop loop_for(std::size_t diagonals) {
  if (diagonals == 5) return leap_by_factors<5>;
  if (diagonals == 7) return leap_by_factors<7>;
  return diagonals == 9 ? leap_by_factors<9> : leap_by_factors<0>;
}

}  // namespace
}  // namespace diasolve::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace diasolve {

Band::Band(std::vector<Index> offsets, const std::string& instruction_set)
    : offsets_(std::move(offsets)) {
  Loop (*choose)(std::size_t) = &HWY_STATIC_DISPATCH(loop_for);
  if (instruction_set == "avx512") choose = HWY_CHOOSE_AVX3(loop_for);
  if (instruction_set == "avx2") choose = HWY_CHOOSE_AVX2(loop_for);
  if (instruction_set == "neon") choose = HWY_CHOOSE_NEON(loop_for);
  loop_ = choose(offsets_.size());
}

void Band::append(const std::vector<double>& slice) {
  // A grid's walls give a few slices again and again. A varying material gives all new ones.
  constexpr std::size_t most_known = 1024;
  const Index first = runs_.empty() ? 0 : runs_.back().rows.last;
  Run* const latest = runs_.empty() ? nullptr : &runs_.back();
  if (latest && latest->uniform &&
      std::equal(slice.begin(), slice.end(), values_.data() + latest->values)) {
    latest->rows.last += slice_rows;
    return;
  }
  bool uniform = true;
  for (std::size_t i = 0; i < slice.size(); ++i) uniform &= slice[i] == slice[i - i % slice_rows];
  const auto known = known_.find(slice);
  const std::size_t place = known == known_.end() ? values_.size() : known->second;
  if (known == known_.end()) {
    values_.insert(values_.end(), slice.begin(), slice.end());
    if (known_.size() < most_known) known_.emplace(slice, place);
  }
  if (latest && !latest->uniform && !uniform &&
      place == latest->values + latest->rows.size() * offsets_.size()) {
    latest->rows.last += slice_rows;
  } else {
    runs_.push_back({{first, first + slice_rows}, place, uniform});
  }
}

std::size_t Band::run_at(Index row) const {
  return std::ranges::upper_bound(runs_, row, {}, [](const Run& run) { return run.rows.last; }) -
         runs_.begin();
}

void Band::leap(RowRange rows, std::size_t& run, const Leap& leap) const {
  const Run* cursor = &runs_[run];
  loop_(cursor, rows, offsets_, values_.data(), leap);
  run = cursor - runs_.data();
}

}  // namespace diasolve
#endif

#include "solver/system/planned_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/errors.hpp"
#include "support/profile.hpp"

namespace diasolve {

Kernel& PlannedBlock::kernel_for(const BlockView& block, const Revision& revision) {
  if (kernel_ && revision == revision_) return *kernel_;
  const bool same_pattern = kernel_ && revision.pattern == revision_.pattern;
  const ProfiledScope scope(same_pattern ? Phase::refresh : Phase::plan);
  if (same_pattern) {
    kernel_->refresh(compressed(block));
    ++refreshes_;
  } else {
    plan(block);
    ++plans_;
  }
  revision_ = revision;
  return *kernel_;
}

CsrView PlannedBlock::compressed(const BlockView& block) {
  if (!block.diagonals) copy_ = {};
  const CsrView rows = block.compressed(copy_);
  if (orientation_ == Orientation::plain) return rows;
  copy_ = transpose(rows);
  return copy_.view();
}

void PlannedBlock::plan(const BlockView& block) {
  const bool plain = orientation_ == Orientation::plain;
  KernelRequest request = choice_.request;
  kernel_.reset();
  const auto adopt = [&] {
    return plain && block.diagonals ? choice_.device->adopt(*block.diagonals, request) : nullptr;
  };
  kernel_ = adopt();
  request.as_held = awaits_packing_ = put_off_ && !kernel_;
  if (awaits_packing_) kernel_ = adopt();
  if (!kernel_) kernel_ = choice_.device->prepare(compressed(block), request);
  flops_ = 2.0 * block.nonzeros();
  for (Index row = 0, next = 0; plain && row < block.rows; row = next) {
    next = block.known_end_of_run(row);
    if (block.row_length(row) > 0) flops_ -= next - row;
  }
}

void PlannedBlock::put_off_packing(bool put_off) {
  if (std::exchange(put_off_, put_off) != put_off && (put_off || awaits_packing_)) kernel_.reset();
}

double product_magnitude(const BlockView& block, std::span<const double> x) {
  double entry = 0;
  RowsView{.own = block}.for_each_entry(
      [&](Index, GlobalIndex, double value) { entry = std::max(entry, std::abs(value)); });
  double factor = 0;
  for (const double value : x) factor = std::max(factor, std::abs(value));
  return entry * factor;
}

void verify_product(std::span<const double> y, std::span<const double> expected, double magnitude,
                    bool single_precision) {
  const double tolerance = single_precision ? 1e-4 : 1e-12;
  for (std::size_t row = 0; row < y.size(); ++row) {
    const double allowed = tolerance * std::max(magnitude, std::abs(expected[row]));
    if (!std::isfinite(expected[row]) || std::abs(y[row] - expected[row]) <= allowed) continue;
    throw InputError(fmt::format(
        "-dia_verify: local row {} gave {}, where the matrix gives {}. If the program writes to "
        "the matrix through a kept pointer, it must call MatAssemblyBegin and MatAssemblyEnd "
        "afterwards",
        row, y[row], expected[row]));
  }
}

}  // namespace diasolve

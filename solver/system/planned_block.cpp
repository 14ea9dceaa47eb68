#include "solver/system/planned_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/errors.hpp"
#include "support/profile.hpp"

namespace diasolve {

Kernel& PlannedBlock::kernel_for(const CsrView& block, const Revision& revision) {
  if (kernel_ && revision == revision_) return *kernel_;
  const bool plain = orientation_ == Orientation::plain;
  const bool same_pattern = kernel_ && revision.pattern == revision_.pattern;
  const ProfiledScope scope(same_pattern ? Phase::refresh : Phase::plan);
  if (!plain) transposed_ = transpose(block);
  const CsrView oriented = plain ? block : transposed_.view();
  if (same_pattern) {
    kernel_->refresh(oriented);
    ++refreshes_;
  } else {
    kernel_.reset();
    KernelRequest request = choice_.request;
    if (put_off_) request.kernel = "csr_merge";
    kernel_ = choice_.device->prepare(oriented, request);
    flops_ = 2.0 * block.nonzeros();
    for (Index row = 0; plain && row < block.rows; ++row) flops_ -= block.row_length(row) > 0;
    ++plans_;
  }
  revision_ = revision;
  return *kernel_;
}

void PlannedBlock::put_off_packing(bool put_off) {
  if (std::exchange(put_off_, put_off) != put_off) kernel_.reset();
}

double product_magnitude(const CsrView& block, std::span<const double> x) {
  const auto largest = [](std::span<const double> values) {
    double most = 0;
    for (const double value : values) most = std::max(most, std::abs(value));
    return most;
  };
  return largest(block.values) * largest(x);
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

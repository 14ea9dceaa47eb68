#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>

#include "devices/host/kernels.hpp"
#include "devices/host/value_survey.hpp"
#include "support/names.hpp"

namespace diasolve::host {
namespace {

class StencilKernel final : public Kernel {
 public:
  StencilKernel(Plan plan, const Execution& execution)
      : plan_(std::move(plan)), execution_(execution) {}

  const Plan& plan() const override { return plan_; }

  void multiply(std::span<const double> x, std::span<double> y) override {
    for_each_thread(execution_.threads, [&](int thread) {
      const StencilPart& part = parts_[thread];
      for (const StencilStripe& stripe : part.stripes)
        execution_.instructions.multiply_stencil_stripe(part, stripe, x.data(), y.data(), stores_);
      if (stores_ == Stores::past_cache) finish_stores();
    });
  }

  void sweep(std::span<const double> x, std::span<double> y, SweepWork& work) override {
    SweepFront front(footprints_, work);
    for_each_thread(execution_.threads, [&](int thread) {
      const StencilPart& part = parts_[thread];
      for (const StencilStripe& stripe : part.stripes) {
        front.reach(thread, stripe.footprint);
        execution_.instructions.multiply_stencil_stripe(part, stripe, x.data(), y.data(),
                                                        Stores::cached);
        work.after(thread, stripe.footprint.rows);
      }
    });
  }

  void refresh(const CsrView& matrix) override {
    if (!copy_.emplace(matrix.rows, matrix.nonzeros()).add(matrix))
      throw std::logic_error("the stencil kernel was given a pattern that does not suit it");
    follow(*copy_);
  }

  void follow(const Diagonals& matrix) {
    const bool distant = traffic_of(matrix.bytes(), matrix) > 4 * execution_.cache_bytes;
    const std::vector<const void*> arrays = arrays_to_read(matrix, distant);
    parts_.resize(execution_.threads);
    for_each_share(execution_.threads, matrix.rows(), [&](int thread, RowRange rows) {
      const auto aligned = [&](Index row) {
        return row == matrix.rows() ? row : row / block_rows * block_rows;
      };
      parts_[thread] = plan_stencil(matrix, arrays, {aligned(rows.first), aligned(rows.last)});
      parts_[thread].narrow = !floats_.empty();
      parts_[thread].distant = distant;
    });
    footprints_.clear();
    plan_.bytes = 0;
    for (const StencilPart& part : parts_) {
      footprints_.push_back(part.footprint);
      plan_.bytes += static_cast<std::int64_t>(
          part.array_rows * (part.narrow ? sizeof(float) : sizeof(double)) +
          std::span(part.stripes).size_bytes() + std::span(part.patches).size_bytes() +
          std::span(part.terms).size_bytes());
    }
    stores_ = stores_after(traffic_of(plan_.bytes, matrix), execution_);
    plan_.storage = describe(matrix);
  }

 private:
  /// One thread's, with x and y.
  std::int64_t traffic_of(std::int64_t bytes, const Diagonals& matrix) const {
    return (bytes + std::int64_t{2 * sizeof(double)} * matrix.rows()) / execution_.threads;
  }

  /// Copies in float32 halve a distant matrix's traffic. One array alone is seldom read in full.
  std::vector<const void*> arrays_to_read(const Diagonals& matrix, bool distant) {
    std::map<const double*, const void*> to_read{{nullptr, nullptr}};
    bool narrow = distant;
    for (const Diagonals::Values& values : matrix.all()) {
      if (to_read.emplace(values.array, values.array).second)
        narrow = narrow && fits_float({values.array, static_cast<std::size_t>(matrix.rows())});
    }
    floats_.clear();
    for (auto& [array, read] : to_read) {
      if (array && narrow && to_read.size() > 2)
        read = floats_.emplace_back(array, array + matrix.rows()).data();
    }
    std::vector<const void*> arrays;
    for (const Diagonals::Values& values : matrix.all()) arrays.push_back(to_read[values.array]);
    return arrays;
  }

  /// "7 whole diagonals, 3 mirrored; avx2".
  std::string describe(const Diagonals& matrix) const {
    const auto all = matrix.all();
    const auto constant = std::ranges::count(all, nullptr, &Diagonals::Values::array);
    const auto mirrored = std::ranges::count_if(
        all, [](const Diagonals::Values& values) { return values.array && values.shift != 0; });
    return fmt::format("{}{}{}{}; {}", counted(std::ssize(all), "whole diagonal"),
                       constant > 0 ? fmt::format(", {} constant", constant) : "",
                       mirrored > 0 ? fmt::format(", {} mirrored", mirrored) : "",
                       floats_.empty() ? "" : ", exact in float32", execution_.instructions.name);
  }

  Plan plan_;
  Execution execution_;
  std::optional<Diagonals> copy_;  // of a matrix that came as compressed rows
  std::vector<LargeVector<float>> floats_;
  std::vector<StencilPart> parts_;
  std::vector<Footprint> footprints_;
  Stores stores_ = Stores::cached;
};

}  // namespace

std::unique_ptr<Kernel> make_stencil_kernel(const Diagonals& matrix, Plan plan,
                                            const Execution& execution) {
  auto kernel = std::make_unique<StencilKernel>(std::move(plan), execution);
  kernel->follow(matrix);
  return kernel;
}

std::unique_ptr<Kernel> make_stencil_kernel(const CsrView& matrix, Plan plan,
                                            const Execution& execution) {
  auto kernel = std::make_unique<StencilKernel>(std::move(plan), execution);
  kernel->refresh(matrix);
  return kernel;
}

}  // namespace diasolve::host

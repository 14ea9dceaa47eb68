#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "devices/host/folding.hpp"
#include "devices/host/kernels.hpp"
#include "devices/host/remainder_packer.hpp"
#include "devices/host/slice_packer.hpp"

namespace diasolve::host {
namespace {

Index entries_in(const CsrView& matrix, RowRange rows) {
  return matrix.row_starts[rows.last] - matrix.row_starts[rows.first];
}

/// A part with nothing in it yet. Its values are narrow only if that is exact and saves something.
Part empty_part(const CsrView& matrix, const Layout& layout, RowRange rows,
                const ValueSurvey& survey) {
  const double entries = entries_in(matrix, rows);
  const double leftovers = entries * layout.remainder_entries / std::max(1, matrix.nonzeros());
  const double untabled = leftovers + static_cast<double>(survey.streamed_terms) * slice_rows;
  const bool narrow =
      (!survey.paired.empty() || untabled > entries / 100) &&
      fits_float(matrix.values.subspan(matrix.row_starts[rows.first], entries_in(matrix, rows)));
  Part part{.footprint = {rows}, .narrow = narrow, .remainder = {.values = ValueArray(narrow)}};
  part.remainder.values.reserve(static_cast<std::size_t>(1.25 * leftovers));
  return part;
}

std::int64_t bytes_of(const Part& part) {
  const auto bytes = [](const auto&... arrays) { return (std::span(arrays).size_bytes() + ...); };
  const Slices& slices = part.slices;
  const Remainder& remainder = part.remainder;
  return static_cast<std::int64_t>(
      slices.pairs.bytes() + slices.stream.bytes() + remainder.values.bytes() +
      bytes(part.stripes, slices.blocks, slices.lists, slices.table, remainder.long_rows,
            remainder.groups, remainder.near_columns, remainder.far_columns));
}

/// What one multiply moves, if it reads x and writes y once.
std::int64_t traffic_of(const Part& part) {
  return bytes_of(part) + std::int64_t{2 * sizeof(double)} * part.footprint.rows.size();
}

/// Keeps about 8 KiB of requests under way, over however many arrays there are.
Index prefetch_rows(std::size_t pairs) {
  return std::clamp(128 / static_cast<Index>(pairs + 1), 8, 32) * slice_rows;
}

/// Nothing if the survey's diagonals are to be folded, and turn out to differ from their mirrors.
std::optional<Part> pack_as_surveyed(const CsrView& matrix, const Layout& layout, RowRange rows,
                                     const ValueSurvey& survey, const Execution& execution) {
  Part part = empty_part(matrix, layout, rows, survey);
  SliceReader reader(matrix, layout);
  std::optional<SliceFolder> folder;
  if (survey.folded) {
    folder.emplace(survey.paired, rows);
    part.folded_reach = survey.paired.back();
  }
  // Tall blocks of pairs would ask memory for too much at once.
  const Index most_slices = execution.instructions.most_slices;
  SlicePacker packer(survey, rows, part.narrow,
                     survey.paired.empty() ? most_slices : std::min(most_slices, 4));
  std::vector<Leftover> leftovers;
  for (const RowRange stripe : cut_stripes(matrix, rows, slice_rows)) {
    RowRange reads;
    leftovers.clear();
    for (Index k = 0; k < divide_up(stripe.size(), slice_rows); ++k) {
      const Index row = stripe.first + k * slice_rows;
      const Slice slice = reader.read(row, leftovers);
      if (stripe.last - row < slice_rows) continue;
      const std::optional<Slice> kept = folder ? folder->fold(slice, leftovers) : slice;
      if (!kept) return {};
      packer.add(*kept);
      if (slice.offsets.empty()) continue;
      reads = hull(reads, {row + slice.offsets.front(), row + slice.offsets.back() + slice_rows});
    }
    const RemainderOfStripe remainder = pack_remainder(leftovers, stripe.first, part.remainder);
    reads = hull(reads, remainder.reads);
    part.stripes.push_back({{stripe, reads}, packer.end_stripe(), remainder});
    part.footprint.reads = hull(part.footprint.reads, reads);
  }
  part.slices = packer.finish();
  if (traffic_of(part) > 2 * execution.cache_bytes)
    part.prefetch_rows = prefetch_rows(survey.paired.size());
  return part;
}

Part pack_part(const CsrView& matrix, const Layout& layout, RowRange rows,
               const Execution& execution) {
  ValueSurvey survey = survey_values(matrix, layout, rows, execution.cache_bytes);
  if (auto part = pack_as_surveyed(matrix, layout, rows, survey, execution))
    return std::move(*part);
  // Arrays of pairs can take exceptions, term by term.
  survey.folded = false;
  return pack_as_surveyed(matrix, layout, rows, survey, execution).value();
}

/// "8-row slices: 86% symmetric pairs, 14% streamed; avx512".
std::string describe(std::span<const Part> parts, std::string_view instructions) {
  constexpr std::array names{"from a table", "symmetric pairs", "streamed", "folded", "remainder"};
  std::array<double, names.size()> terms{};
  for (const Part& part : parts) {
    for (const Block& block : part.slices.blocks) {
      for (const ListHead kind : {tabled_terms, paired_terms, streamed_terms}) {
        const double count =
            static_cast<double>(block.slices) * part.slices.lists[block.list + kind];
        if (kind == paired_terms && part.folded_reach > 0) {
          terms[3] += 2 * count;
        } else {
          terms[kind] += count;
        }
      }
    }
    terms[4] += static_cast<double>(part.remainder.values.size()) / slice_rows;
  }
  const double all = std::accumulate(terms.begin(), terms.end(), 0.0);
  std::string text = fmt::format("{}-row slices", slice_rows);
  for (std::size_t k = 0; k < names.size(); ++k) {
    if (terms[k] > 0.005 * all) text += fmt::format(", {:.0f}% {}", 100 * terms[k] / all, names[k]);
  }
  if (std::all_of(parts.begin(), parts.end(), [](const Part& part) { return part.narrow; })) {
    text += ", exact in float32";
  }
  return fmt::format("{}; {}", text, instructions);
}

class SlicedKernel final : public Kernel {
 public:
  SlicedKernel(const CsrView& matrix, Layout layout, Plan plan, const Execution& execution)
      : layout_(std::move(layout)), plan_(std::move(plan)), execution_(execution) {
    refresh(matrix);
  }

  const Plan& plan() const override { return plan_; }

  void multiply(std::span<const double> x, std::span<double> y) override {
    for_each_thread(execution_.threads, [&](int thread) {
      for (const Stripe& stripe : parts_[thread].stripes) multiply(thread, stripe, x, y, stores_);
      if (stores_ == Stores::past_cache) finish_stores();
    });
  }

  void sweep(std::span<const double> x, std::span<double> y, SweepWork& work) override {
    SweepFront front(footprints_, work);
    for_each_thread(execution_.threads, [&](int thread) {
      for (const Stripe& stripe : parts_[thread].stripes) {
        front.reach(thread, stripe.footprint);
        multiply(thread, stripe, x, y, Stores::cached);
        work.after(thread, stripe.footprint.rows);
      }
    });
  }

  // New values may no longer be constant or symmetric, so they are packed afresh.
  void refresh(const CsrView& matrix) override {
    parts_.clear();
    parts_.resize(execution_.threads);
    folded_sums_.resize(execution_.threads);
    for_each_thread(execution_.threads, [&](int thread) {
      parts_[thread] =
          pack_part(matrix, layout_, rows_of_thread(matrix, thread, execution_.threads, slice_rows),
                    execution_);
      folded_sums_[thread] = FoldedSums(parts_[thread].folded_reach);
    });
    footprints_.clear();
    plan_.bytes = 0;
    for (const Part& part : parts_) {
      footprints_.push_back(part.footprint);
      plan_.bytes += bytes_of(part);
    }
    stores_ = stores_after(traffic_of(parts_.front()), execution_);
    plan_.storage = describe(parts_, execution_.instructions.name);
  }

 private:
  /// A thread's stripes come in order.
  void multiply(int thread, const Stripe& stripe, std::span<const double> x, std::span<double> y,
                Stores stores) {
    const Part& part = parts_[thread];
    FoldedSums& folded = folded_sums_[thread];
    const RowRange rows = stripe.footprint.rows;
    if (rows.first == part.footprint.rows.first) folded.restart(rows.first);
    execution_.instructions.multiply_stripe(part, stripe, x.data(), y.data(), folded.at(rows),
                                            stores);
  }

  Layout layout_;
  Plan plan_;
  Execution execution_;
  std::vector<Part> parts_;
  std::vector<FoldedSums> folded_sums_;
  std::vector<Footprint> footprints_;
  Stores stores_ = Stores::cached;
};

}  // namespace

std::unique_ptr<Kernel> make_sliced_kernel(const CsrView& matrix, Layout layout, Plan plan,
                                           const Execution& execution) {
  return std::make_unique<SlicedKernel>(matrix, std::move(layout), std::move(plan), execution);
}

}  // namespace diasolve::host

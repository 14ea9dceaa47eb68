#include "devices/host/bids.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "devices/host/value_survey.hpp"

namespace diasolve::host {
namespace {

// What the work of a multiply costs, in units of one slot on a diagonal.
constexpr double remainder_entry_cost = 2.9;
constexpr double remainder_row_cost = 4;
constexpr double csr_entry_cost = 3.3;
constexpr double csr_row_cost = 16;
constexpr double group_cost = 24;

std::int64_t csr_bytes(const BlockView& matrix) {
  constexpr std::int64_t index = sizeof(Index);
  return index * matrix.rows + index + (index + std::int64_t{sizeof(double)}) * matrix.nonzeros();
}

/// Room for a poor format on a small matrix, but never enough to exhaust the machine.
std::int64_t capacity_for(const CsrView& matrix) {
  const std::int64_t memory = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(std::max(std::int64_t{1} << 30, 16 * csr_bytes(matrix)), memory / 2);
}

double sliced_work(double slots, double remainder_entries, double rows) {
  return slots + remainder_entry_cost * remainder_entries +
         remainder_row_cost * std::min(rows, remainder_entries);
}

}  // namespace

Bid bid_of_merge(const BlockView& matrix, int threads) {
  return {.candidate = {.kernel = std::string(merge_name), .bytes = csr_bytes(matrix)},
          .cost = (csr_entry_cost * matrix.nonzeros() + csr_row_cost * matrix.rows) / threads};
}

Bid bid_of_stencil(const BlockView& matrix, std::size_t diagonals, int threads) {
  const std::int64_t slots = static_cast<std::int64_t>(diagonals) * matrix.rows;
  return {.candidate = {.kernel = std::string(name_of(Format::hybrid)),
                        .bytes = slots * std::int64_t{sizeof(double)},
                        .padding = slots - matrix.nonzeros()},
          .cost = static_cast<double>(slots) / threads};
}

bool is_beyond_cache(Index rows, std::size_t diagonals, const Execution& execution) {
  return static_cast<std::int64_t>(sizeof(double) * diagonals) * rows > 8 * execution.cache_bytes;
}

Survey::Survey(const CsrView& matrix, const KernelRequest& request, bool all)
    : matrix_(matrix), execution_(execution_for(request)) {
  const auto is_wanted = [&](std::string_view kernel) {
    return all || request.kernel == kernel || (request.kernel == "auto" && favourite_ == kernel);
  };
  if (all || request.kernel != merge_name) {
    structure_ = analyse_runs(matrix);
    // With many runs this is a pass of its own, and only the published formats need it.
    if (std::ranges::any_of(all_formats(), is_wanted,
                            [](Format format) { return name_of(format); }) ||
        Diagonals::suit(matrix.rows, matrix.nonzeros(), 0, structure_.run_starts.size() - 1))
      structure_.diagonals = count_diagonals(matrix, structure_);
    if (!is_stencil()) take_sample();
  }
  for (const Format format : all_formats()) {
    if (is_wanted(name_of(format)))
      bids_.push_back(bid_of(cut(matrix, structure_, {format, block_height})));
  }
  if (is_wanted(name_of(Format::hybrid)) && is_stencil()) {
    bids_.push_back(bid_of_stencil(matrix, structure_.diagonals.size(), execution_.threads));
  } else if (is_wanted(name_of(Format::hybrid))) {
    hybrid_ = cut(matrix, structure_, {Format::hybrid, slice_rows, least_fill_});
    bids_.push_back(bid_of(hybrid_));
  }
  if (is_wanted(blocks_name)) bids_.push_back(bid_of_blocks());
  bids_.push_back(bid_of_merge(matrix, execution_.threads));
}

/// Compressed rows must be copied anyway, and slices are then the better copy for many diagonals or
/// thin ones.
bool Survey::is_stencil() const {
  const std::size_t diagonals = structure_.diagonals.size();
  return matrix_.rows == matrix_.columns && diagonals <= 9 &&
         matrix_.nonzeros() >= 0.9 * static_cast<double>(diagonals) * matrix_.rows &&
         is_beyond_cache(matrix_.rows, diagonals, execution_) &&
         Diagonals::suit(matrix_.rows, matrix_.nonzeros(), diagonals,
                         structure_.run_starts.size() - 1);
}

/// From the cache, a block's one entry of x makes it cheaper than four slots. From memory only the
/// bytes count, and diagonals may halve theirs by their mirror images.
double Survey::block_cost() const {
  return csr_bytes(matrix_) > 16 * execution_.cache_bytes ? 6 : 3.3;
}

void Survey::take_sample() {
  const Index slices = matrix_.rows / slice_rows;
  const Index spacing = std::min(thinning(slices, matrix_.nonzeros()), std::max(12, slices / 512));
  constexpr std::array fills{0.5, 0.25};
  std::array<double, fills.size()> slots{};
  std::array<double, fills.size()> kept{};
  double entries = 0;
  double rows = 0;
  DiagonalTally tally(matrix_, structure_);
  BlockFinder finder(matrix_);
  // Even spacing could fall into step with a grid's lines. The standard fixes this sequence.
  std::minstd_rand jitter;
  for (Index k = 0; k < slices / spacing; ++k, rows += slice_rows) {
    const Index row = (k * spacing + static_cast<Index>(jitter() % spacing)) * slice_rows;
    entries += matrix_.row_starts[row + slice_rows] - matrix_.row_starts[row];
    for (Index group = row; group < row + slice_rows; group += group_rows)
      finder.count_group(group);
    tally.add({row, row + slice_rows});
    for (const Diagonal& diagonal : tally.take(fills.back() * slice_rows)) {
      for (std::size_t i = 0; i < fills.size(); ++i) {
        if (diagonal.entries < fills[i] * slice_rows) continue;
        slots[i] += slice_rows;
        kept[i] += diagonal.entries;
      }
    }
  }
  const auto work = [&](std::size_t i) { return sliced_work(slots[i], entries - kept[i], rows); };
  // Thin diagonals are worth their padding only where they leave little for the remainder.
  const std::size_t best = entries - kept[0] > entries / 100 && work(1) < work(0) ? 1 : 0;
  least_fill_ = fills[best];
  if (entries > least_entries_a_block * finder.blocks() &&
      block_cost() * finder.blocks() + group_cost * rows / group_rows < work(best))
    favourite_ = blocks_name;
}

Bid Survey::bid_for(std::string_view kernel, std::int64_t bytes, std::int64_t padding,
                    double work) const {
  // Only the merge path can share one row among threads.
  const double longest_row = std::min(work, remainder_entry_cost * structure_.longest_row);
  return {.candidate = {.kernel = std::string(kernel),
                        .bytes = bytes,
                        .padding = padding,
                        .refusal = refusal_by_size(bytes, capacity_for(matrix_))},
          .cost = longest_row + (work - longest_row) / execution_.threads};
}

Bid Survey::bid_of(const Layout& layout) const {
  return bid_for(
      name_of(layout.cutting.format), layout.bytes(sizeof(double)), layout.padding,
      sliced_work(static_cast<double>(layout.slots), layout.remainder_entries, layout.rows));
}

Bid Survey::bid_of_blocks() const {
  const std::int64_t blocks = count_blocks(matrix_, {0, matrix_.rows});
  const std::int64_t groups = divide_up<std::int64_t>(matrix_.rows, group_rows);
  const std::int64_t bytes = blocks * std::int64_t{group_rows * sizeof(double) + sizeof(Index)} +
                             groups * std::int64_t{sizeof(Index)};
  return bid_for(
      blocks_name, bytes, group_rows * blocks - matrix_.nonzeros(),
      block_cost() * static_cast<double>(blocks) + group_cost * static_cast<double>(groups));
}

std::vector<Bid> Survey::finalists() const {
  return {*std::ranges::find(bids_, favourite_,
                             [](const Bid& bid) { return std::string_view(bid.candidate.kernel); }),
          bids_.back()};
}

std::unique_ptr<Kernel> Survey::build(Plan plan) const {
  if (plan.kernel == merge_name) return make_merge_kernel(matrix_, std::move(plan), execution_);
  if (plan.kernel == blocks_name) return make_block_kernel(matrix_, std::move(plan), execution_);
  for (const Format format : all_formats()) {
    if (plan.kernel != name_of(format)) continue;
    return make_sliced_kernel(matrix_, cut(matrix_, structure_, {format, block_height}),
                              std::move(plan), execution_);
  }
  if (is_stencil()) return make_stencil_kernel(matrix_, std::move(plan), execution_);
  return make_sliced_kernel(matrix_, hybrid_, std::move(plan), execution_);
}

}  // namespace diasolve::host

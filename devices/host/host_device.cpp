#include "devices/host/host_device.hpp"

#include <unistd.h>

#include <algorithm>
#include <limits>

#include "devices/account/cluster.hpp"
#include "devices/host/kernels.hpp"
#include "spmv/planner.hpp"
#include "support/race.hpp"

namespace diasolve::host {
namespace {

constexpr std::string_view merge_name = "csr_merge";
constexpr Index block_height = 32;

// What the work of a multiply costs, in units of one slot on a diagonal.
constexpr double remainder_entry_cost = 2.9;
constexpr double remainder_row_cost = 4;
constexpr double csr_entry_cost = 3.3;
constexpr double csr_row_cost = 16;

const Option& cache_option() {
  // The size is not asked of the processor, since it decides the order of sums and so the bits.
  static const Option option{
      .name = "-dia_cache_kib",
      .kind = Option::Kind::integer,
      .fallback = "1024",
      .help = "the cache of one host core, which guides packing and prefetching",
      .least = 0,
      .most = 1 << 30};
  return option;
}

const Option& instruction_set_option() {
  static const Option option = [] {
    Option made{.name = "-dia_instruction_set",
                .kind = Option::Kind::choice,
                .fallback = "auto",
                .help = "the host's vector instructions; auto takes the widest",
                .choices = {"auto"}};
    for (const InstructionSet& set : instruction_sets()) made.choices.emplace_back(set.name);
    return made;
  }();
  return option;
}

std::int64_t csr_bytes(const BlockView& matrix) {
  constexpr std::int64_t index = sizeof(Index);
  return index * matrix.rows + index + (index + std::int64_t{sizeof(double)}) * matrix.nonzeros();
}

/// Room for a poor format on a small matrix, but never enough to exhaust the machine.
std::int64_t capacity_for(const CsrView& matrix) {
  const std::int64_t memory = std::int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return std::min(std::max(std::int64_t{1} << 30, 16 * csr_bytes(matrix)), memory / 2);
}

Bid bid_of(const Layout& layout, const CsrView& matrix, const Structure& structure, int threads) {
  const std::int64_t bytes = layout.bytes(sizeof(double));
  const double work = static_cast<double>(layout.slots) +
                      remainder_entry_cost * layout.remainder_entries +
                      remainder_row_cost * std::min(layout.rows, layout.remainder_entries);
  // Only the merge path can share one row among threads.
  const double longest_row = std::min(work, remainder_entry_cost * structure.longest_row);
  return {.candidate = {.kernel = std::string(name_of(layout.cutting.format)),
                        .bytes = bytes,
                        .padding = layout.padding,
                        .refusal = refusal_by_size(bytes, capacity_for(matrix))},
          .cost = longest_row + (work - longest_row) / threads};
}

Bid bid_of_merge(const BlockView& matrix, int threads) {
  return {.candidate = {.kernel = std::string(merge_name), .bytes = csr_bytes(matrix)},
          .cost = (csr_entry_cost * matrix.nonzeros() + csr_row_cost * matrix.rows) / threads};
}

/// Hybrid's, for a matrix that suits Diagonals.
Bid bid_of_stencil(const BlockView& matrix, std::size_t diagonals, int threads) {
  const std::int64_t slots = static_cast<std::int64_t>(diagonals) * matrix.rows;
  return {.candidate = {.kernel = std::string(name_of(Format::hybrid)),
                        .bytes = slots * std::int64_t{sizeof(double)},
                        .padding = slots - matrix.nonzeros()},
          .cost = static_cast<double>(slots) / threads};
}

/// Counts the size and work of the kernel that is asked for, or of `all`. It keeps only hybrid's
/// layout, as a poor one is as large as the pattern.
class Survey {
 public:
  Survey(const CsrView& matrix, const KernelRequest& request, bool all)
      : matrix_(matrix), execution_(execution_for(request)) {
    if (all || request.kernel != merge_name) structure_ = analyse(matrix);
    for (const Format format : all_formats()) {
      if (!all && request.kernel != name_of(format)) continue;
      bids_.push_back(bid_of(cut_published(format), matrix, structure_, execution_.threads));
    }
    if (all || request.kernel == "auto" || request.kernel == name_of(Format::hybrid)) cut_hybrid();
    bids_.push_back(bid_of_merge(matrix, execution_.threads));
  }

  const std::vector<Bid>& bids() const { return bids_; }

  std::unique_ptr<Kernel> build(Plan plan) const {
    if (plan.kernel == merge_name) return make_merge_kernel(matrix_, std::move(plan), execution_);
    if (plan.kernel == name_of(Format::hybrid) && is_stencil())
      return make_stencil_kernel(matrix_, std::move(plan), execution_);
    const auto format = std::ranges::find(all_formats(), plan.kernel,
                                          [](Format published) { return name_of(published); });
    return make_sliced_kernel(matrix_,
                              format == all_formats().end() ? hybrid_ : cut_published(*format),
                              std::move(plan), execution_);
  }

 private:
  Layout cut_published(Format format) const {
    return cut(matrix_, structure_, {format, block_height});
  }

  bool is_stencil() const {
    return matrix_.rows == matrix_.columns &&
           Diagonals::suit(matrix_.rows, matrix_.nonzeros(), structure_.diagonals.size(),
                           structure_.run_starts.size() - 1);
  }

  void cut_hybrid() {
    if (is_stencil())
      return bids_.push_back(
          bid_of_stencil(matrix_, structure_.diagonals.size(), execution_.threads));
    const auto bid_for = [&](const Layout& layout) {
      return bid_of(layout, matrix_, structure_, execution_.threads);
    };
    hybrid_ = cut(matrix_, structure_, {Format::hybrid, slice_rows, 0.5});
    // Thin diagonals are worth their padding only where they leave little for the remainder.
    if (hybrid_.remainder_entries > matrix_.nonzeros() / 100) {
      Layout thinner = cut(matrix_, structure_, {Format::hybrid, slice_rows, 0.25});
      if (bid_for(thinner).cost < bid_for(hybrid_).cost) hybrid_ = std::move(thinner);
    }
    bids_.push_back(bid_for(hybrid_));
  }

  CsrView matrix_;
  Execution execution_;
  Structure structure_;
  Layout hybrid_;
  std::vector<Bid> bids_;  // the last is the merge path's, and hybrid's comes before it
};

double quickest_multiply(Kernel& kernel, const CsrView& matrix) {
  const std::vector<double> x(matrix.columns, 1.0);
  std::vector<double> y(matrix.rows);
  Entrant alone{.run = [&] { kernel.multiply(x, y); }};
  race({&alone, 1}, 2);
  return alone.seconds;
}

/// Times, one at a time, the kernels that the counts do not rule out.
Plan tuned_plan(const CsrView& matrix, const Survey& survey) {
  constexpr double hopeless = 4;  // times the least counted work
  std::vector<Bid> bids = survey.bids();
  double least = bids.back().cost;
  for (const Bid& bid : bids) {
    if (bid.candidate.refusal.empty()) least = std::min(least, bid.cost);
  }
  for (Bid& bid : bids) {
    const bool timed = bid.candidate.refusal.empty() && bid.cost <= hopeless * least;
    bid.cost = std::numeric_limits<double>::infinity();
    if (!timed) continue;
    const auto kernel = survey.build({.kernel = bid.candidate.kernel});
    bid.cost = bid.candidate.seconds = quickest_multiply(*kernel, matrix);
  }
  return choose_kernel(bids, "auto", "measured time");
}

Plan plan_for(const CsrView& matrix, const KernelRequest& request, const Survey& survey) {
  if (request.tune && request.kernel == "auto") return tuned_plan(matrix, survey);
  const std::span<const Bid> bids = survey.bids();
  // Hybrid's slices are finer than any published format's pieces, so those cannot save much on it.
  Plan plan = choose_kernel(request.kernel == "auto" ? bids.last(2) : bids, request.kernel, "work");
  plan.candidates.clear();
  for (const Bid& bid : bids) plan.candidates.push_back(bid.candidate);
  return plan;
}

class HostDevice final : public Device {
 public:
  HostDevice() {
    for (const Format format : all_formats()) info_.kernels.emplace_back(name_of(format));
    info_.kernels.emplace_back(name_of(Format::hybrid));
    info_.kernels.emplace_back(merge_name);
    std::ranges::copy(host_description().options(), std::back_inserter(info_.options));
  }

  const DeviceInfo& info() const override { return info_; }

  std::vector<Constant> constants(const Settings& settings) const override {
    std::vector<Constant> all = host_description().constants(settings);
    all.push_back({"slice_height", slice_rows, "rows", Standing::assumed});
    all.push_back({"block_height", block_height, "rows", Standing::assumed});
    return all;
  }

  Plan plan(const CsrView& matrix, const KernelRequest& request) const override {
    const Survey survey(matrix, request, true);
    return plan_for(matrix, request, survey);
  }

  std::unique_ptr<Kernel> prepare(const CsrView& matrix,
                                  const KernelRequest& request) const override {
    const bool known =
        request.kernel == "auto" || std::ranges::count(info_.kernels, request.kernel) > 0;
    const Survey survey(matrix, request, request.tune || !known);
    return survey.build(plan_for(matrix, request, survey));
  }

  std::unique_ptr<Kernel> adopt(const Diagonals& matrix,
                                const KernelRequest& request) const override {
    if (request.kernel == "auto" ? request.tune : request.kernel != name_of(Format::hybrid))
      return nullptr;
    const Execution execution = execution_for(request);
    const std::array bids{bid_of_stencil(matrix, matrix.all().size(), execution.threads),
                          bid_of_merge(matrix, execution.threads)};
    return make_stencil_kernel(matrix, choose_kernel(bids, request.kernel, "work"), execution);
  }

  std::unique_ptr<VectorUnit> vector_unit(const KernelRequest& request) const override {
    return make_vector_unit(execution_for(request));
  }

 private:
  DeviceInfo info_{.name = "host",
                   .summary = "this processor's vector units, in double precision",
                   .options = {instruction_set_option(), cache_option()}};
};

}  // namespace

Execution execution_for(const KernelRequest& request) {
  const std::string wanted = request.settings.text(instruction_set_option());
  Execution execution{instruction_sets().front(), std::max(1, request.threads),
                      1024 * request.settings.integer(cache_option())};
  for (const InstructionSet& set : instruction_sets()) {
    if (set.name == wanted) execution.instructions = set;
  }
  return execution;
}

}  // namespace diasolve::host

std::string diasolve::instruction_set_for(const KernelRequest& request) {
  return std::string(host::execution_for(request).instructions.name);
}

const diasolve::Device& diasolve::host_device() {
  static const host::HostDevice device;
  return device;
}

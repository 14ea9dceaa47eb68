#include "devices/host/host_device.hpp"

#include <algorithm>
#include <limits>

#include "devices/account/cluster.hpp"
#include "devices/host/bids.hpp"
#include "support/race.hpp"

namespace diasolve::host {
namespace {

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
  const std::vector<Bid>& bids = survey.bids();
  Plan plan =
      choose_kernel(request.kernel == "auto" ? survey.finalists() : bids, request.kernel, "work");
  plan.candidates.clear();
  for (const Bid& bid : bids) plan.candidates.push_back(bid.candidate);
  return plan;
}

class HostDevice final : public Device {
 public:
  HostDevice() {
    for (const Format format : all_formats()) info_.kernels.emplace_back(name_of(format));
    info_.kernels.emplace_back(name_of(Format::hybrid));
    info_.kernels.emplace_back(blocks_name);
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
    if (request.as_held) {
      const Execution execution = execution_for(request);
      const std::array bids{bid_of_merge(matrix, execution.threads)};
      return make_merge_kernel(matrix, choose_kernel(bids, "auto", "work"), execution);
    }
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
    if (!request.as_held && !is_beyond_cache(matrix.rows(), matrix.all().size(), execution))
      return nullptr;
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

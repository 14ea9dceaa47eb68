#include "devices/gpu/gpu_device.hpp"

#include <fmt/core.h>

#include <map>
#include <optional>

#include "devices/gpu/gpu_kernel.hpp"
#include "devices/gpu/runtime/cards.hpp"
#include "devices/gpu/vectors.hpp"
#include "spmv/planner.hpp"
#include "support/names.hpp"

namespace diasolve::gpu {
namespace {

constexpr const char* diagonal_name = "hybrid";
constexpr const char* merge_name = "csr_merge";

const Option type_option{.name = "-dia_gpu_type",
                         .kind = Option::Kind::choice,
                         .fallback = "gpu",
                         .help = "cpu runs the kernels on a processor's OpenCL, as for tests",
                         .choices = {"gpu", "cpu"}};
const Option api_option{.name = "-dia_gpu_api",
                        .kind = Option::Kind::choice,
                        .fallback = "auto",
                        .help = "the driver; auto takes CUDA only where OpenCL offers less",
                        .choices = {"auto", "opencl", "cuda"}};
const Option memory_option{.name = "-dia_gpu_memory_mib",
                           .kind = Option::Kind::integer,
                           .fallback = "0",
                           .help = "the most that a rank may take of its GPU's memory; 0 for all",
                           .least = 0,
                           .most = 1 << 30};

CardRequest card_request(const Settings& settings, int place = 0) {
  return {settings.text(type_option) == "cpu", settings.text(api_option), place};
}

const Card& card_for(const KernelRequest& request) {
  return choose_card(all_cards(), card_request(request.settings, request.place_on_node));
}

std::int64_t capacity_for(const KernelRequest& request) {
  const std::int64_t memory = card_for(request).memory;
  const std::int64_t limit = request.settings.integer(memory_option) << 20;
  return limit > 0 ? std::min(limit, memory) : memory;
}

/// The size of the diagonals depends on their values, so it packs them to count them, unless the
/// pattern alone rules them out.
struct Survey {
  Survey(const CsrView& matrix, const KernelRequest& request) {
    const std::int64_t capacity = capacity_for(request);
    const auto bid = [&](const char* name, std::int64_t bytes, std::int64_t padding, double cost) {
      std::string refusal = refusal_by_size(bytes, capacity);
      if (!refusal.empty()) refusal += " of the GPU's memory";
      return Bid{{name, bytes, padding, refusal}, cost};
    };
    const Bid rows = bid(merge_name, bytes_of_rows(matrix), 0, cost_of_rows(matrix));
    layout = cut_into_tiles(matrix);
    const double least = least_cost_of_diagonals(layout);
    const bool may_win = least <= rows.cost || !rows.candidate.refusal.empty();
    if (request.kernel == diagonal_name || (request.kernel != merge_name && may_win)) {
      packed = pack_diagonals(matrix, layout);
    }
    const Bid diagonals =
        packed ? bid(diagonal_name, packed->bytes(), packed->padding, cost_of_diagonals(*packed))
               : bid(diagonal_name, layout.bytes(sizeof(double)), layout.padding, least);
    plan = choose_kernel(std::array{diagonals, rows}, request.kernel, "expected time");
  }

  Layout layout;
  std::optional<PackedDiagonals> packed;
  Plan plan;
};

class GpuDevice final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }

  std::vector<Constant> constants(const Settings& /*settings*/) const override {
    return {{"block_threads", int{block_threads}, "threads", Standing::assumed},
            {"tile_height", int{block_rows}, "rows", Standing::assumed},
            {"merge_stretch", int{block_steps}, "steps", Standing::assumed}};
  }

  std::optional<std::vector<Finding>> look_for_hardware(const Settings& settings) const override {
    const std::vector<const Card*> usable = usable_cards(all_cards(), card_request(settings));
    std::vector<Finding> found;
    for (const Card& card : all_cards()) {
      found.push_back(
          {fmt::format("{}: a {} with {}{}, through {} ({})", card.name,
                       card.is_processor ? "processor" : "GPU", readable_bytes(card.memory),
                       card.has_double ? "" : " and no double precision", card.api, card.platform),
           std::ranges::count(usable, &card) > 0});
    }
    return found;
  }

  Plan plan(const CsrView& matrix, const KernelRequest& request) const override {
    return Survey(matrix, request).plan;
  }

  std::unique_ptr<Kernel> prepare(const CsrView& matrix,
                                  const KernelRequest& request) const override {
    Survey survey(matrix, request);
    const Link link = gpu_link(request);
    if (survey.plan.kernel == merge_name) return make_merge_kernel(link, survey.plan, matrix);
    return make_diagonal_kernel(link, survey.plan, std::move(survey.layout), *survey.packed);
  }

  std::unique_ptr<VectorUnit> vector_unit(const KernelRequest& request) const override {
    return make_vector_unit(gpu_link(request));
  }

 private:
  DeviceInfo info_{.name = "gpu",
                   .summary = "a graphics card, through OpenCL or CUDA, in double precision",
                   .keeps_vectors = true,
                   .kernels = {diagonal_name, merge_name},
                   .options = {type_option, api_option, memory_option}};
};

}  // namespace
}  // namespace diasolve::gpu

diasolve::gpu::Link diasolve::gpu_link(const KernelRequest& request) {
  // Never destroyed, since a program's own static objects may hold vectors.
  static auto* const open = new std::map<const gpu::Card*, gpu::OpenCard>;
  const gpu::Card& card = gpu::card_for(request);
  gpu::OpenCard& opened = (*open)[&card];
  if (!opened.queue) opened.queue = card.open();
  return {opened, gpu::capacity_for(request), request.link_bytes};
}

const diasolve::Device& diasolve::gpu_device() {
  static const gpu::GpuDevice device;
  return device;
}

#include "devices/tensor/kernels/tensor_device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "devices/tensor/kernels/tensor_kernel.hpp"
#include "devices/tensor/kernels/vector_kernels.hpp"
#include "spmv/planner.hpp"
#include "support/errors.hpp"

namespace diasolve::tensor {
namespace {

struct KernelKind {
  const char* name;
  std::optional<Format> format;  // none: the one for the matrix's type
  Algorithm algorithm = Algorithm::tiled;
};

constexpr KernelKind kernel_kinds[] = {
    {"dia", Format::dia},
    {"brcsd", Format::brcsd},
    {"brcsd2", Format::brcsd2},
    {"hdi", Format::hdi},
    {"crsd", Format::crsd},
    {"adaptive", {}},
    {"dia_rows", Format::dia, Algorithm::row_scalar},
    {"brcsd_rows", Format::brcsd, Algorithm::row_copied},
    {"brcsd2_rows", Format::brcsd2, Algorithm::row_indexed},
};

constexpr Index hdi_height = 32;

}  // namespace

/// Counts each kernel's size and estimated time for one matrix, and chooses.
class TensorDevice::Planner {
 public:
  Planner(const TensorDevice& device, const CsrView& matrix, const KernelRequest& request)
      : device_(device),
        matrix_(matrix),
        request_(request),
        hardware_(device.hardware(request.settings)) {
    require_multiple(device.block_height_, strip_rows, "rows in a strip");
    if (machine().cores_per_cluster > 1) {
      require_multiple(device.tasks_, machine().cores(), "cores in use");
    }
    choose();
  }

  const Plan& plan() const { return plan_; }

  std::unique_ptr<TensorKernel> build() {
    // A kernel that was named for the matrix may not suit its entries in other ranks' columns.
    KernelRequest any_kernel = request_;
    any_kernel.kernel = "auto";
    const auto prepare = [&device = device_, any_kernel](const CsrView& matrix) {
      return Planner(device, matrix, any_kernel).build();
    };
    return std::make_unique<TensorKernel>(matrix_, std::move(plan_), std::move(layout_),
                                          options_for(algorithm_), device_.card(request_), prepare);
  }

 private:
  const Machine& machine() const { return hardware_.machine; }

  void require_multiple(const Option& option, int step, const char* meaning) const {
    const std::int64_t value = request_.settings.integer(option);
    if (value % step == 0) return;
    throw InputError(fmt::format("{} takes a multiple of {}, the number of {}, not {}; try {}",
                                 option.name, step, meaning, value,
                                 round_up<std::int64_t>(value, step)));
  }

  void choose() {
    const Structure structure = analyse(matrix_);
    std::vector<Layout> layouts;
    std::vector<Bid> bids;
    for (const KernelKind& kind : std::span(kernel_kinds).first(device_.info_.kernels.size())) {
      // The first three kinds are those for types I, II and III.
      layouts.push_back(kind.format
                            ? cut(matrix_, structure, cutting_for(kind))
                            : Layout(layouts[static_cast<int>(classify(matrix_, structure))]));
      bids.push_back(bid_for(kind, layouts.back()));
    }
    plan_ =
        choose_kernel(bids, request_.kernel, request_.tune ? "simulated time" : "estimated time");
    const auto& names = device_.info_.kernels;
    const auto which = std::ranges::find(names, plan_.kernel) - names.begin();
    layout_ = std::move(layouts[which]);
    algorithm_ = kernel_kinds[which].algorithm;
  }

  Cutting cutting_for(const KernelKind& kind) const {
    const Settings& settings = request_.settings;
    const auto height = static_cast<Index>(settings.integer(device_.block_height_));
    return {
        .format = *kind.format,
        .block_height = kind.format == Format::hdi ? hdi_height : height,
        .least_fill = kind.algorithm == Algorithm::tiled ? settings.real(device_.least_fill_) : 0};
  }

  ProgramOptions options_for(Algorithm algorithm) const {
    const Settings& settings = request_.settings;
    const std::string results = device_.results_ ? settings.text(*device_.results_) : "ddr";
    return {.algorithm = algorithm,
            .tasks = static_cast<int>(settings.integer(device_.tasks_)),
            .staged = results == "auto" ? algorithm == Algorithm::row_indexed : results == "sram",
            .double_buffering = settings.flag(device_.double_buffer_)};
  }

  Bid bid_for(const KernelKind& kind, const Layout& layout) const {
    // The paper's own choice and its task-per-row kernels are baselines, and run only when asked
    // for by name.
    Bid bid{.candidate = {.kernel = kind.name,
                          .bytes = layout.bytes(sizeof(float)),
                          .padding = layout.padding,
                          .refusal = refusal_for(kind, layout)},
            .cost = std::numeric_limits<double>::max()};
    if (!kind.format || kind.algorithm != Algorithm::tiled || !bid.candidate.refusal.empty())
      return bid;
    if (!request_.tune) {
      bid.cost = Estimate(machine(), layout).whole();
      return bid;
    }
    const ProductProgram program(layout, matrix_, machine(), options_for(kind.algorithm));
    bid.cost = bid.candidate.seconds = run(machine(), program.launch(), program.global()).seconds;
    return bid;
  }

  std::string refusal_for(const KernelKind& kind, const Layout& layout) const {
    const Budget budget(machine());
    const std::vector<Run> runs = runs_of(layout);
    std::int64_t words = 0;
    std::size_t longest = 0;
    for (const Run& run : runs) {
      words += std::ssize(run.offsets) * round_up(run.rows.size(), strip_rows);
      longest = std::max(longest, run.offsets.size());
    }
    const std::size_t most_diagonals = 2 * static_cast<std::size_t>(budget.tile_rows);
    if (kind.algorithm != Algorithm::tiled) {
      if (longest > most_diagonals) {
        return fmt::format("needs {} diagonals of one row in {}, and the limit is {}", longest,
                           machine().memories[Space::local].name, most_diagonals);
      }
      words += words / strip_rows + matrix_.rows + strip_rows;  // at most, for the offsets
    }
    // At most: x with its margins, y, and the remainder's three arrays with their padding.
    const std::int64_t rows = matrix_.rows + strip_rows;
    const std::int64_t remainder = layout.remainder_entries;
    words +=
        3 * rows + matrix_.columns + 3 * (2 * remainder + std::min(rows, strip_rows * remainder));
    // The host holds the device's memory too, so padding is bounded, and addresses have 31 bits.
    const std::int64_t affordable =
        std::clamp<std::int64_t>(64 * (rows + matrix_.nonzeros()) + matrix_.columns, 1 << 28,
                                 std::numeric_limits<Index>::max());
    constexpr std::int64_t word = sizeof(float);
    return refusal_by_size(words * word,
                           std::min(machine().memories[Space::global].bytes, affordable * word));
  }

  const TensorDevice& device_;
  const CsrView& matrix_;
  const KernelRequest& request_;
  Hardware hardware_;
  Plan plan_;
  Layout layout_;
  Algorithm algorithm_ = Algorithm::tiled;
};

TensorDevice::TensorDevice(const std::string& name, const std::string& summary,
                           const std::vector<Option>& constant_options, bool has_shared_memory)
    : info_{.name = name, .summary = summary, .simulated = true, .keeps_vectors = true},
      block_height_{.name = "-dia_" + name + "_block_height",
                    .kind = Option::Kind::integer,
                    .fallback = "512",
                    .help = "rows between the cuts of brcsd, brcsd2 and crsd; a multiple of 32",
                    .least = strip_rows,
                    .most = 1 << 20},
      least_fill_{.name = "-dia_" + name + "_least_fill",
                  .kind = Option::Kind::real,
                  .fallback = "0.0625",
                  .help = "emptier diagonals go to the scalar unit; 0 keeps formats as published",
                  .least = 0,
                  .most = 1},
      tasks_{.name = "-dia_" + name + "_tasks",
             .kind = Option::Kind::integer,
             .fallback = "0",
             .help = "tasks in a launch; 0 lets the kernel choose",
             .least = 0,
             .most = 1 << 20},
      double_buffer_{.name = "-dia_" + name + "_double_buffer",
                     .kind = Option::Kind::flag,
                     .fallback = "true",
                     .help = "load the next operands while the present ones are in use"} {
  for (const KernelKind& kind : kernel_kinds) {
    if (has_shared_memory || kind.algorithm == Algorithm::tiled) {
      info_.kernels.emplace_back(kind.name);
    }
  }
  info_.options = {block_height_, least_fill_, tasks_, double_buffer_};
  if (has_shared_memory) {
    results_ = {.name = "-dia_" + name + "_results",
                .kind = Option::Kind::choice,
                .fallback = "auto",
                .help = "write y straight to DDR, or stage it through SRAM",
                .choices = {"auto", "ddr", "sram"}};
    info_.options.push_back(*results_);
  }
  info_.options.insert(info_.options.end(), constant_options.begin(), constant_options.end());
}

void TensorDevice::require_power_of_two(const std::string& name, int value) const {
  if (std::has_single_bit(static_cast<unsigned>(value))) return;
  throw InputError(fmt::format("-dia_{}_{} takes a power of two, not {}", info_.name, name, value));
}

Ratings TensorDevice::ratings(const Settings& settings) const {
  const Hardware described = hardware(settings);
  const Machine& machine = described.machine;
  const double lanes = machine.vector.bytes_per_cycle / sizeof(float);
  return {.roofline = {machine.cores() * lanes * machine.hertz,
                       machine.global.bytes_per_cycle * machine.hertz},
          .idle_watts = machine.energy.idle_watts,
          .link_bytes_per_second = described.link.bytes_per_second,
          .link_joules_per_byte = described.link_joules_per_byte};
}

std::shared_ptr<Card> TensorDevice::card(const KernelRequest& request) const {
  Hardware described = hardware(request.settings);
  return std::make_shared<Card>(std::move(described.machine), described.link,
                                request.settings.flag(double_buffer_), request);
}

std::unique_ptr<VectorUnit> TensorDevice::vector_unit(const KernelRequest& request) const {
  return make_vector_unit(card(request));
}

Plan TensorDevice::plan(const CsrView& matrix, const KernelRequest& request) const {
  return Planner(*this, matrix, request).plan();
}

std::unique_ptr<Kernel> TensorDevice::prepare(const CsrView& matrix,
                                              const KernelRequest& request) const {
  return Planner(*this, matrix, request).build();
}

}  // namespace diasolve::tensor

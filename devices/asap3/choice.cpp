#include "devices/asap3/choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "devices/asap3/diagonal_mapping.hpp"
#include "devices/asap3/stretches.hpp"
#include "devices/asap3/thesis_mapping.hpp"
#include "spmv/planner.hpp"

namespace diasolve::asap3 {
namespace {

const Option objective_option{
    .name = "-dia_objective",
    .kind = Option::Kind::choice,
    .fallback = "time",
    .help = "what auto seeks on the AsAP3: throughput, or throughput per watt or per area",
    .choices = {"time", "energy", "area"}};
const Option storage_option{
    .name = "-dia_asap3_storage",
    .kind = Option::Kind::choice,
    .fallback = "shared",
    .help = "x in shared memories, in data memory only, or in memories shared along a row",
    .choices = {"shared", "data", "row"}};
const Option sorting_option{.name = "-dia_asap3_sorting",
                            .kind = Option::Kind::choice,
                            .fallback = "low_bits",
                            .help = "how the subpara kernels send an entry to its lane",
                            .choices = {"low_bits", "boundary"}};
const Option lanes_option{.name = "-dia_asap3_diagonal_lanes",
                          .kind = Option::Kind::integer,
                          .fallback = "0",
                          .help = "the most lanes of a diagonal kernel; 0 lets it choose",
                          .least = 0,
                          .most = 32};

Variants variants_for(const Settings& settings) {
  const std::string storage = settings.text(storage_option);
  return {.storage = storage == "data"  ? Storage::data
                     : storage == "row" ? Storage::row
                                        : Storage::shared,
          .sorting =
              settings.text(sorting_option) == "boundary" ? Sorting::boundary : Sorting::low_bits,
          .diagonal_lanes = static_cast<int>(settings.integer(lanes_option))};
}

std::int64_t work_before(const CsrView& matrix, Index row) {
  return std::int64_t{matrix.row_starts[row]} + row;
}

/// Blocks of rows spread evenly over the matrix's work, with zeros for values. A small matrix is
/// its own sample.
Csr sample_rows(const CsrView& matrix, bool whole) {
  constexpr std::int64_t blocks = 32;
  constexpr std::int64_t block_work = 512;
  const std::int64_t total = work_before(matrix, matrix.rows);
  const std::int64_t period = whole ? 1 : std::max(block_work, total / blocks);
  Csr sample{.columns = matrix.columns};
  for (Index row = 0; row < matrix.rows; ++row) {
    if (work_before(matrix, row) % period >= block_work) continue;
    const auto columns = matrix.columns_of(row);
    sample.column_indices.insert(sample.column_indices.end(), columns.begin(), columns.end());
    sample.row_starts.push_back(static_cast<Index>(sample.column_indices.size()));
    ++sample.rows;
  }
  sample.values.resize(sample.column_indices.size());
  return sample;
}

struct Estimate {
  double cycles = 0;
  double joules = 0;
  double area = 0;

  double of(const std::string& objective) const {
    return objective == "time" ? cycles : objective == "energy" ? joules : cycles * area;
  }
};

/// Scales the loading of x, and the rest of each run, by factors of their own.
Estimate extrapolate(std::span<const Run> runs, double loading, double rest) {
  Estimate estimate{.area = area_of(runs)};
  for (const Run& run : runs) {
    estimate.cycles += loading * run.load_cycles + rest * (run.cycles - run.load_cycles);
    estimate.joules += loading * run.load_joules + rest * (run.joules - run.load_joules);
  }
  return estimate;
}

Estimate estimate_scheme(const CsrView& matrix, int panels, const CsrView& sample,
                         const Design& design) {
  const auto runs = rehearse(*map_by_scheme(sample, design), sample, design.machine);
  if (runs.empty()) return {};
  return extrapolate(
      runs, static_cast<double>(panels) / runs.size(),
      static_cast<double>(work_before(matrix, matrix.rows)) / work_before(sample, sample.rows));
}

}  // namespace

std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  names.reserve(schemes.size() + 2);
  for (const Scheme& scheme : schemes) names.emplace_back(scheme.name);
  names.emplace_back(diagonal_kernel);
  names.emplace_back(kept_diagonal_kernel);
  return names;
}

std::vector<Option> all_options() {
  std::vector<Option> options{objective_option, word_option(), storage_option, sorting_option,
                              lanes_option};
  options.insert(options.end(), description().options().begin(), description().options().end());
  return options;
}

Choice choose_mapping(const CsrView& matrix, const KernelRequest& request) {
  const Machine machine = machine_for(request.settings);
  const Variants variants = variants_for(request.settings);
  const std::string objective = request.settings.text(objective_option);
  const bool automatic = request.kernel == "auto";
  const Csr sample = automatic ? sample_rows(matrix, request.tune) : Csr{};

  std::vector<std::unique_ptr<Mapping>> mappings;
  std::vector<Bid> bids;
  for (const Scheme& scheme : schemes) {
    const Design design{scheme, variants, machine};
    const Mapping& mapping = *mappings.emplace_back(map_by_scheme(matrix, design));
    bids.push_back({mapping.count(),
                    estimate_scheme(matrix, mapping.runs(), sample.view(), design).of(objective)});
  }
  for (const bool keeps : {false, true}) {
    Mapping& diagonal = *mappings.emplace_back(map_by_diagonals(matrix, variants, machine, keeps));
    // With no room to keep values in, the second is the first.
    const bool same = keeps && choose_window(matrix, variants, machine, true).kept_words == 0;
    // A sample of rows would break the diagonals. The whole costs about as much as one multiply.
    const auto runs = automatic && !same ? rehearse(diagonal, matrix, machine) : std::vector<Run>{};
    const double cost = same ? bids.back().cost : extrapolate(runs, 1, 1).of(objective);
    bids.push_back({diagonal.count(), cost});
  }

  Plan plan = choose_kernel(
      bids, request.kernel,
      fmt::format("simulated {}", objective == "area" ? "area times time" : objective));
  const auto chosen = std::ranges::find(plan.candidates, plan.kernel, &Candidate::kernel);
  auto mapping = std::move(mappings[chosen - plan.candidates.begin()]);
  return {machine, std::move(plan), std::move(mapping)};
}

}  // namespace diasolve::asap3

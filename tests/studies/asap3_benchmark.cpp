// The AsAP3's mappings side by side. See docs/devices/studies.md.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <stdexcept>

#include "devices/asap3/asap3_device.hpp"
#include "devices/asap3/choice.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "tests/benchmarks/sources.hpp"
#include "tests/devices/checks.hpp"
#include "tests/studies/paper_matrices.hpp"

namespace diasolve::asap3 {
namespace {

constexpr const char* usage =
    R"(usage: asap3_benchmark COMMAND [SET | MATRIX | NAME:N | FILE]... [-dia_OPTION VALUE]...
  study      MFLOPS/W and MFLOPS/mm2 of every mapping (the thesis's matrices, and banded)
  thesis     the thesis's Table 5.4 beside ours, with its memories and no link (rail507)
  variants   the same for each of the thesis's variants, over the default (lp_d6cube, G10)
  cores      each core's place, cycles, stalls and energy, for one -dia_kernel (G10)
Sets and matrices by name need DIASOLVE_TEST_DATA. Options are those of the asap3 device.)";

void set_option(KernelRequest& request, const std::string& name, const std::string& value) {
  std::vector<std::string> known{"-dia_kernel"};
  if (name == known[0]) return void(request.kernel = value);
  for (const Option& option : asap3_device().info().options) {
    if (option.name == name) return request.settings.set(option, value);
    known.push_back(option.name);
  }
  throw InputError(unknown_name(name, known));
}

std::vector<std::string> kernels_in(const KernelRequest& request) {
  return request.kernel == "auto" ? kernel_names() : std::vector{request.kernel};
}

/// Small whole numbers, which either word holds.
std::vector<double> vector_for(const Csr& matrix) {
  std::vector<double> x(matrix.columns);
  for (Index j = 0; j < matrix.columns; ++j) x[j] = j % 5 - 2;
  return x;
}

void check(const Csr& matrix, std::span<const double> x, std::span<const double> y) {
  const std::string complaint = check_product(matrix.view(), x, y, 0x1p-24);
  if (!complaint.empty()) throw std::runtime_error("the product is wrong: " + complaint);
}

/// MFLOPS, by two operations a nonzero, for each watt and each mm².
struct Efficiency {
  double per_watt = 0;
  double per_area = 0;
};

struct Outcome {
  double area = 0;
  double cycles_per_nonzero = 0;
  Efficiency whole;
  Efficiency loaded;  // leaving out the loading of x, as the thesis does
};

Outcome measure(const Csr& matrix, KernelRequest request, const std::string& name) {
  request.kernel = name;
  const auto kernel = asap3_device().prepare(matrix.view(), request);
  const std::vector<double> x = vector_for(matrix);
  check(matrix, x, guarded_multiply(*kernel, matrix.rows, x));
  const SimulatedCost& cost = *kernel->latest_cost();
  const double nonzeros = matrix.view().nonzeros();
  const double area = figure(cost, "area_mm2_seconds") / cost.seconds;
  const auto efficiency = [&](double cycles, double joules) {
    return Efficiency{2e-6 * nonzeros / joules,
                      2e-6 * nonzeros / (cost.seconds * cycles / cost.cycles) / area};
  };
  return {area, cost.cycles / nonzeros, efficiency(cost.cycles, cost.joules),
          efficiency(cost.cycles - figure(cost, "load_cycles"),
                     cost.joules - figure(cost, "load_joules"))};
}

void study(const Csr& matrix, const KernelRequest& request) {
  fmt::print("{:<35}{:>24}{:>24}\n", "", "whole multiply", "x already loaded");
  fmt::print("{:<20}{:>6}{:>9}{:>12}{:>12}{:>12}{:>12}\n", "kernel", "mm2", "cyc/nz", "MFLOPS/W",
             "MFLOPS/mm2", "MFLOPS/W", "MFLOPS/mm2");
  double diagonal = 0;
  double others = 0;
  for (const std::string& name : kernels_in(request)) {
    const Outcome got = measure(matrix, request, name);
    fmt::print("{:<20}{:>6.2f}{:>9.2f}{:>12.0f}{:>12.0f}{:>12.0f}{:>12.0f}\n", name, got.area,
               got.cycles_per_nonzero, got.whole.per_watt, got.whole.per_area, got.loaded.per_watt,
               got.loaded.per_area);
    double& best = name.starts_with("diagonal") ? diagonal : others;
    best = std::max(best, got.whole.per_watt);
  }
  if (request.kernel != "auto") return;
  fmt::print("diagonal has {:.2f} times the best other's MFLOPS/W. auto takes", diagonal / others);
  for (const std::string objective : {"time", "energy", "area"}) {
    KernelRequest seeking = request;
    set_option(seeking, "-dia_objective", objective);
    fmt::print(" {} for {}{}", asap3_device().plan(matrix.view(), seeking).kernel, objective,
               objective == "area" ? ".\n" : ",");
  }
}

/// Spearman's, with equal values sharing their ranks.
double rank_correlation(const std::vector<double>& a, const std::vector<double>& b) {
  const auto centred_rank = [](const std::vector<double>& all, std::size_t which) {
    double rank = 0;
    for (const double value : all) rank += (value < all[which]) - (value > all[which]);
    return rank;
  };
  double ab = 0, aa = 0, bb = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    ab += centred_rank(a, i) * centred_rank(b, i);
    aa += std::pow(centred_rank(a, i), 2);
    bb += std::pow(centred_rank(b, i), 2);
  }
  return ab / std::sqrt(aa * bb);
}

void thesis(const Csr& matrix, const KernelRequest& given) {
  if (matrix.rows != 507) throw InputError("the thesis's Table 5.4 is for rail507");
  const std::vector<double> per_watt{3067, 2200, 2340, 2340, 3190, 3289, 1029, 1042};
  const std::vector<double> per_area{105, 113.6, 143, 125, 208, 208, 91.1, 91.1};
  for (const int items : {32768, 16384}) {
    KernelRequest request = given;
    set_option(request, "-dia_asap3_memory_bytes", std::to_string(4 * items));
    set_option(request, "-dia_asap3_link_bandwidth", "1e4");
    fmt::print("{} items a memory: MFLOPS/W and MFLOPS/mm2, the thesis's and then ours\n", items);
    std::vector<double> watt;
    std::vector<double> area;
    for (std::size_t i = 0; i < per_watt.size(); ++i) {
      const Efficiency got = measure(matrix, request, kernel_names()[i]).loaded;
      fmt::print("{:<20}{:>8}{:>8}{:>8.0f}{:>8.0f}\n", kernel_names()[i], per_watt[i], per_area[i],
                 watt.emplace_back(got.per_watt), area.emplace_back(got.per_area));
    }
    fmt::print("rank correlation: {:.2f} per watt, {:.2f} per area\n",
               rank_correlation(per_watt, watt), rank_correlation(per_area, area));
  }
}

void variants(const Csr& matrix, const KernelRequest& request) {
  const std::pair<std::string, std::string> changes[] = {
      {"storage", "data"}, {"storage", "row"}, {"sorting", "boundary"}};
  fmt::print("MFLOPS/W and MFLOPS/mm2 with x already loaded, over the default's\n{:<20}", "kernel");
  for (const auto& [option, value] : changes)
    fmt::print("{:>18}", fmt::format("{} {}", option, value));
  for (const std::string& name : kernels_in(request)) {
    fmt::print("\n{:<20}", name);
    const Efficiency usual = measure(matrix, request, name).loaded;
    for (const auto& [option, value] : changes) {
      KernelRequest changed = request;
      set_option(changed, "-dia_asap3_" + option, value);
      const Efficiency got = measure(matrix, changed, name).loaded;
      fmt::print("{:>11.2f}{:>7.2f}", got.per_watt / usual.per_watt, got.per_area / usual.per_area);
    }
  }
  fmt::print("\n");
}

void cores(const Csr& matrix, const KernelRequest& request) {
  const Choice choice = choose_mapping(matrix.view(), request);
  for (const Run& run : rehearse(*choice.mapping, matrix.view(), choice.machine)) {
    fmt::print("{}: {} cycles, {} of them loading x; {:.1f} nJ\n", choice.plan.kernel, run.cycles,
               run.load_cycles, 1e9 * run.joules);
    fmt::print("{:<10}{:>7}{:>13}{:>10}{:>11}{:>11}{:>11}{:>10}\n", "core", "tile", "instructions",
               "missed", "no input", "no room", "memory", "nJ");
    for (const CoreReport& core : run.cores) {
      const Activity& did = core.activity;
      fmt::print("{:<10}{:>4},{:<2}{:>13}{:>10}{:>11}{:>11}{:>11}{:>10.1f}\n", core.name,
                 core.tile.row, core.tile.column, did.instructions, did.missed, did.input_stalls,
                 did.output_stalls, did.memory_stalls, 1e9 * core.joules);
    }
  }
}

struct Command {
  std::function<void(const Csr&, const KernelRequest&)> report;
  std::vector<std::string> usual_matrices;
};

void run(const std::vector<std::string>& words) {
  const std::map<std::string, Command> commands{
      {"study",
       {study,
        {"rail507", "G10", "lp_d6cube", "GD01_Acap", "as-caida20071105", "ch7-7-b5", "banded"}}},
      {"thesis", {thesis, {"rail507"}}},
      {"variants", {variants, {"lp_d6cube", "G10"}}},
      {"cores", {cores, {"G10"}}}};
  if (words.empty() || !commands.contains(words[0])) throw InputError(usage);
  const Command& command = commands.at(words[0]);

  KernelRequest request;
  std::vector<std::string> names;
  for (std::size_t k = 1; k < words.size(); ++k) {
    if (words[k].starts_with('-')) {
      if (++k == words.size()) throw InputError(usage);
      set_option(request, words[k - 1], words[k]);
    } else {
      names.push_back(words[k]);
    }
  }
  for (const std::string& name : names.empty() ? command.usual_matrices : names) {
    std::vector<std::string> sources = files_in_set(name);
    const std::optional<Csr> rebuilt = rebuilt_matrix(name);
    if (sources.empty() && names.empty() && !rebuilt)
      throw InputError("set DIASOLVE_TEST_DATA, or name a matrix");
    if (sources.empty()) sources = {name};
    for (const std::string& source : sources) {
      const Csr matrix = rebuilt ? *rebuilt : load(source);
      fmt::print("\n{}: {} x {}, {} nonzeros\n", short_name(source), matrix.rows, matrix.columns,
                 matrix.view().nonzeros());
      command.report(matrix, request);
      std::fflush(stdout);
    }
  }
}

}  // namespace
}  // namespace diasolve::asap3

int main(int argc, char** argv) {
  MPI_Init(nullptr, nullptr);
  bool failed = false;
  try {
    diasolve::asap3::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    failed = true;
  }
  MPI_Finalize();
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

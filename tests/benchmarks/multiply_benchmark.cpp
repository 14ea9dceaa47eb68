// Races the host's multiply against PETSc's and MKL's. See docs/performance.md.

#include <fmt/core.h>
#include <petscsys.h>

#include <array>
#include <cstdlib>
#include <limits>

#include "devices/device_list.hpp"
#include "spmv/diagonals.hpp"
#include "support/errors.hpp"
#include "tests/benchmarks/peers.hpp"
#include "tests/benchmarks/sources.hpp"
#include "tests/devices/checks.hpp"

namespace diasolve {
namespace {

constexpr const char* usage = R"(usage: multiply_benchmark [SET | NAME:N | FILE]... [options]
  The sets are constant, varying, banded and general, which are the default, and sizes.
  banded and general need DIASOLVE_TEST_DATA.
  -turns N, -dia_kernel NAME, -dia_threads N, -dia_tune, -dia_instruction_set NAME
  -json             one line for each matrix, for figures.py
  -held             from whole diagonals, as `solve` holds a grid, and not from compressed rows
  -alone            leave out the peers
  -mkl_as_shipped   let MKL choose its code by the processor's maker
)";

/// Matrices, and the speed-ups over the best peer to reach on them. Zero sets no target.
struct Set {
  std::string name;
  std::vector<std::string> sources;
  double mean_target = 0;
  double least_target = 0;
  double planning_target = 0;  // in AIJ multiplies
};

struct Setup {
  std::vector<std::string> names;
  KernelRequest request;
  int turns = 7;
  bool held = false;
  bool alone = false;
  bool json = false;
  double triad = 0;  // bytes a second
};

struct Result {
  double over_best = 0;
  double over_aij = 0;
  double planning = 0;  // in AIJ multiplies
};

Set set_named(const std::string& name) {
  if (name == "constant") return {name, {"poisson3d:160", "poisson27:112"}, 3.5, 0, 8};
  if (name == "varying") {
    return {name, {"diffusion2d:2048", "diffusion3d:160", "diffusion27:112"}, 2.0, 0, 8};
  }
  if (name == "banded") return {name, files_in_set(name), 1.9, 0, 25};
  if (name == "general") return {name, files_in_set(name), 1.5, 0.95, 25};
  if (name == "sizes") {
    return {name, {"diffusion3d:74", "diffusion3d:100", "diffusion3d:126", "diffusion3d:160"}};
  }
  const std::vector<std::string> files = files_in_set(name);
  return {name, files.empty() ? std::vector{name} : files};
}

bool is_symmetric(const Csr& matrix) {
  const Csr mirrored = transpose(matrix.view());
  return matrix.rows == matrix.columns && mirrored.row_starts == matrix.row_starts &&
         mirrored.column_indices == matrix.column_indices && mirrored.values == matrix.values;
}

void check_results(std::span<const Entrant> entrants, const Product& product) {
  for (const Entrant& entrant : entrants) {
    std::fill(product.y.begin(), product.y.end(), 1e300);
    entrant.run();
    const std::string complaint = check_product(product.matrix, product.x, product.y, 0x1p-53);
    if (!complaint.empty()) throw std::runtime_error(entrant.name + " is wrong: " + complaint);
  }
}

constexpr std::array<const char*, 6> columns{"ours", "aij", "sell", "sbaij", "mkl", "mkl_sym"};

void print_heading(const Setup& setup) {
  fmt::print("Triad: {:.1f} GB/s. Times are ns a nonzero. 'planning' is in AIJ multiplies.\n",
             setup.triad / 1e9);
  fmt::print("'triad' is our packed matrix, x and y over our time, as a share of the triad.\n\n");
  fmt::print("{:<24}", "matrix");
  for (const char* column : columns) fmt::print("{:>8}", column);
  fmt::print("{:>10}{:>7}{:>9}{:>7}  kernel\n", "speed-up", "triad", "planning", "B/nz");
}

void print_times(const std::string& source, std::span<const Entrant> entrants, Index nonzeros) {
  fmt::print("{:<24}", short_name(source));
  for (const char* column : columns) {
    const auto found = std::find_if(entrants.begin(), entrants.end(),
                                    [&](const Entrant& entrant) { return entrant.name == column; });
    const bool ran = found != entrants.end();
    fmt::print("{:>8}", ran ? fmt::format("{:.3f}", 1e9 * found->seconds / nonzeros) : "-");
  }
}

Result measure(const std::string& source, const Setup& setup) {
  const Csr matrix = load(source);
  const std::vector<double> x = test_vector(matrix.columns);
  std::vector<double> y(matrix.rows);
  const Product product{matrix.view(), !setup.alone && is_symmetric(matrix), x, y};

  Diagonals diagonals(matrix.rows, matrix.view().nonzeros());
  const bool held = setup.held && matrix.rows == matrix.columns && diagonals.add(matrix.view());
  std::unique_ptr<Kernel> kernel;
  double planning = std::numeric_limits<double>::infinity();
  for (int turn = 0; turn < 2; ++turn) {
    kernel.reset();
    const auto prepare = [&] {
      if (held) kernel = find_device("host").adopt(diagonals, setup.request);
      if (!kernel) kernel = find_device("host").prepare(matrix.view(), setup.request);
    };
    planning = std::min(planning, seconds_of(prepare));
  }
  std::vector<Entrant> entrants{{"ours", [&] { kernel->multiply(x, y); }}};
  if (!setup.alone) {
    for (Entrant& peer : petsc_entrants(product)) entrants.push_back(std::move(peer));
    for (Entrant& peer : mkl_entrants(product)) entrants.push_back(std::move(peer));
  }
  check_results(entrants, product);
  race(entrants, setup.turns);

  const double ours = entrants[0].seconds;
  // Alone, we are our own peer and the measure of planning time.
  const std::span<const Entrant> peers = std::span(entrants).subspan(setup.alone ? 0 : 1);
  double best = peers[0].seconds;
  for (const Entrant& peer : peers) best = std::min(best, peer.seconds);
  const Result result{best / ours, peers[0].seconds / ours, planning / peers[0].seconds};

  const Plan& plan = kernel->plan();
  const auto bytes = static_cast<double>(plan.bytes);
  const double traffic = bytes + static_cast<double>(sizeof(double) * (x.size() + y.size()));
  if (setup.json) {
    fmt::print(
        R"({{"over_best": {}, "over_aij": {}, "planning": {}, "of_triad": {}, "mkl": {}}}{})",
        result.over_best, result.over_aij, result.planning, traffic / ours / setup.triad,
        entrants.back().name.starts_with("mkl"), '\n');
    return result;
  }
  print_times(source, entrants, matrix.view().nonzeros());
  fmt::print("{:>9.2f}x{:>6.0f}%{:>9.1f}{:>7.2f}  {}: {}\n", result.over_best,
             100 * traffic / ours / setup.triad, result.planning, bytes / matrix.view().nonzeros(),
             plan.kernel, plan.storage);
  std::fflush(stdout);
  return result;
}

std::string verdict(double target, bool met) {
  return target == 0 ? "" : fmt::format(" (target {}: {})", target, met ? "met" : "MISSED");
}

void run(const Set& set, const Setup& setup) {
  if (set.sources.empty()) return fmt::print("{}: skipped; set DIASOLVE_TEST_DATA\n\n", set.name);
  std::vector<double> over_best;
  std::vector<double> over_aij;
  double planning = 0;
  for (const std::string& source : set.sources) {
    const Result result = measure(source, setup);
    over_best.push_back(result.over_best);
    over_aij.push_back(result.over_aij);
    planning = std::max(planning, result.planning);
  }
  if (set.sources.size() == 1 || setup.alone || setup.json) return;
  const double mean = geometric_mean(over_best);
  const double least = *std::min_element(over_best.begin(), over_best.end());
  fmt::print("{}: {:.2f}x the best peer{}, least {:.2f}x{}; {:.2f}x AIJ; planning {:.1f}{}\n\n",
             set.name, mean, verdict(set.mean_target, mean >= set.mean_target), least,
             verdict(set.least_target, least >= set.least_target), geometric_mean(over_aij),
             planning, verdict(set.planning_target, planning <= set.planning_target));
}

Setup parse(const std::vector<std::string>& words) {
  const Option& instruction_set = find_device("host").info().options.front();
  const auto count = [](const std::string& name, const std::string& value) {
    const Option option{.name = name, .kind = Option::Kind::integer, .least = 1, .most = 1024};
    Settings settings;
    settings.set(option, value);
    return static_cast<int>(settings.integer(option));
  };
  Setup setup;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const std::string& word = words[k];
    const bool has_value = k + 1 < words.size();
    if (!word.starts_with('-')) {
      setup.names.push_back(word);
    } else if (word == "-alone") {
      setup.alone = true;
    } else if (word == "-held") {
      setup.held = true;
    } else if (word == "-json") {
      setup.json = true;
    } else if (word == "-mkl_as_shipped") {
      keep_mkl_vendor_test();
    } else if (word == "-dia_tune") {
      setup.request.tune = true;
    } else if (word == "-turns" && has_value) {
      setup.turns = count(word, words[++k]);
    } else if (word == "-dia_threads" && has_value) {
      setup.request.threads = count(word, words[++k]);
    } else if (word == "-dia_kernel" && has_value) {
      setup.request.kernel = words[++k];
    } else if (word == instruction_set.name && has_value) {
      setup.request.settings.set(instruction_set, words[++k]);
    } else {
      throw InputError(usage);
    }
  }
  if (setup.names.empty()) setup.names = {"constant", "varying", "banded", "general"};
  return setup;
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  using namespace diasolve;
  if (PetscInitializeNoArguments() != 0) return EXIT_FAILURE;
  int status = EXIT_SUCCESS;
  try {
    Setup setup = parse({argv + 1, argv + argc});
    setup.triad = triad_bandwidth();
    if (!setup.json) print_heading(setup);
    for (const std::string& name : setup.names) run(set_named(name), setup);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = EXIT_FAILURE;
  }
  return PetscFinalize() == 0 ? status : EXIT_FAILURE;
}

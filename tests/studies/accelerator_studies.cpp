// Redoes the studies of the MLU, Ascend and FPGA papers on the simulators, and prints Markdown
// tables. Every result is checked against the host. See docs/devices/studies.md.

#include <array>
#include <cmath>

#include "devices/ascend/ascend910.hpp"
#include "devices/fpga/zcu102.hpp"
#include "devices/mlu/mlu270.hpp"
#include "spmv/structure.hpp"
#include "support/errors.hpp"
#include "tests/benchmarks/sources.hpp"
#include "tests/devices/overrides.hpp"
#include "tests/devices/shapes.hpp"
#include "tests/studies/dense_programs.hpp"
#include "tests/studies/paper_matrices.hpp"

namespace diasolve {
namespace {

using Cells = std::vector<std::string>;

void print_row(const Cells& cells) {
  for (const std::string& cell : cells) fmt::print("| {} ", cell);
  fmt::print("|\n");
  std::fflush(stdout);
}

void start_table(const std::string& title, const Cells& headings) {
  fmt::print("\n{}\n\n", title);
  print_row(headings);
  print_row(Cells(headings.size(), "---"));
}

std::string fixed(double value, int decimals = 1) {
  return fmt::format("{:.{}f}", value, decimals);
}

struct Named {
  std::string name;
  Csr matrix;
};

/// Built-in problems, rebuilt matrices, and those of the test data's matrices that are there.
std::vector<Named> matrices(const Cells& names) {
  std::vector<Named> found;
  for (const std::string& name : names) {
    if (std::optional<Csr> rebuilt = rebuilt_matrix(name)) {
      found.push_back({name, std::move(*rebuilt)});
      continue;
    }
    const Cells sources = name.find(':') == std::string::npos ? files_in_set(name) : Cells{name};
    if (sources.empty()) fmt::print("{}: skipped; set DIASOLVE_TEST_DATA\n", name);
    for (const std::string& source : sources) found.push_back({name, load(source)});
  }
  return found;
}

double mlu_microseconds(const Csr& matrix, const std::string& kernel, Overrides given = {}) {
  given.try_emplace("least_fill", "0");  // the formats as published
  return 1e6 * cost_of(mlu270_device(), matrix, kernel, given).seconds;
}

/// The paper's DIA-Adaptive: DIA, BRCSD or BRCSD-II for type I, II or III.
std::string adaptive_kernel(const Csr& matrix) {
  const StructureType type = classify(matrix.view(), analyse(matrix.view()));
  return std::array{"dia", "brcsd", "brcsd2"}.at(static_cast<int>(type));
}

/// From the paper's Tables II and III.
struct Published {
  const char* name;
  Index rows;
  Index diagonals;
  Index nonzeros;
  const char* best;
};

constexpr Published mlu_matrices[] = {
    {"pde225", 225, 5, 1065, "brcsd"},           {"pde900", 900, 5, 4380, "brcsd"},
    {"pde2961", 2961, 5, 14585, "brcsd"},        {"wang4", 26068, 23, 177196, "brcsd2"},
    {"kim1_real", 38415, 25, 933195, "brcsd2"},  {"kim2", 456976, 25, 11300020, "brcsd2"},
    {"crystk02", 13965, 99, 968583, "brcsd2"},   {"crystk03", 24696, 99, 1751178, "brcsd2"},
    {"s3dkt3m2", 90449, 655, 3686223, "brcsd2"}, {"s3dkq4m2", 90449, 661, 4427725, "brcsd2"}};

void mlu_formats() {
  start_table("MLU270: microseconds a multiply",
              {"matrix", "nonzeros over the paper's", "the paper's best", "by type", "adaptive",
               "dia", "brcsd", "brcsd2", "hdi", "crsd", "our planner's", "its time"});
  std::map<std::string, double> savings;
  int count = 0;
  for (const Published& paper : mlu_matrices) {
    for (const auto& [name, matrix] : matrices({paper.name})) {
      if (matrix.rows != paper.rows ||
          std::ssize(analyse(matrix.view()).diagonals) != paper.diagonals) {
        throw std::runtime_error(name + " does not have the paper's rows and diagonals");
      }
      const double adaptive = mlu_microseconds(matrix, "adaptive");
      Cells row{name, fixed(1.0 * matrix.view().nonzeros() / paper.nonzeros, 4), paper.best,
                adaptive_kernel(matrix), fixed(adaptive)};
      for (const char* kernel : {"dia", "brcsd", "brcsd2", "hdi", "crsd"}) {
        const double time = mlu_microseconds(matrix, kernel);
        savings[kernel] += 100 * (1 - adaptive / time);
        row.push_back(fixed(time));
      }
      const double planned = 1e6 * cost_of(mlu270_device(), matrix).seconds;
      savings["auto"] += 100 * (1 - adaptive / planned);
      row.insert(row.end(), {mlu270_device().plan(matrix.view(), {}).kernel, fixed(planned)});
      print_row(row);
      ++count;
    }
  }
  start_table("MLU270: the mean share of time that DIA-Adaptive saves, in per cent",
              {"", "over CRSD", "over HDI", "over DIA", "over our planner"});
  print_row({"paper", "35.2", "37.4", "69.7", ""});
  Cells row{"simulated"};
  for (const char* kernel : {"crsd", "hdi", "dia", "auto"}) {
    row.push_back(fixed(savings[kernel] / count));
  }
  print_row(row);
}

void mlu_launches(const std::vector<Named>& all) {
  start_table("MLU270: microseconds by tasks, and by clusters at 1024 tasks",
              {"matrix", "kernel", "16384 tasks", "4096", "1024", "2 clusters", "1 cluster"});
  for (const auto& [name, matrix] : all) {
    for (const char* suffix : {"", "_rows"}) {
      Cells row{name, adaptive_kernel(matrix) + suffix};
      for (const auto& [tasks, clusters] :
           {std::pair{"16384", "4"}, {"4096", "4"}, {"1024", "4"}, {"1024", "2"}, {"1024", "1"}}) {
        row.push_back(
            fixed(mlu_microseconds(matrix, row[1], {{"tasks", tasks}, {"clusters", clusters}})));
      }
      print_row(row);
    }
  }
}

void tiled_options() {
  const Csr matrix = load("diffusion3d:96");
  start_table("The tiled kernel on diffusion3d:96",
              {"device", "options", "microseconds", "memory busy"});
  const auto show = [&](const Device& device, const std::string& memory, const Overrides& given) {
    const SimulatedCost cost = cost_of(device, matrix, "auto", given);
    std::string options;
    for (const auto& [name, value] : given) options += fmt::format("`{} {}` ", name, value);
    print_row({device.info().name, options, fixed(1e6 * cost.seconds),
               fixed(100 * figure(cost, memory + "_busy_cycles") / cost.cycles, 0) + "%"});
  };
  for (const Overrides& given :
       std::vector<Overrides>{{},
                              {{"double_buffer", "false"}},
                              {{"clusters", "1"}},
                              {{"clusters", "1"}, {"double_buffer", "false"}},
                              {{"results", "sram"}},
                              {{"ddr_bandwidth", "204.8"}}}) {
    show(mlu270_device(), "ddr", given);
  }
  show(ascend910_device(), "hbm", {});
  show(ascend910_device(), "hbm", {{"double_buffer", "false"}});
}

void mlu_study() {
  mlu_formats();
  mlu_launches(matrices({"pde900", "pde2961", "wang4", "kim1_real"}));
  tiled_options();
}

/// Eighths from -1 to 1, so that float16 holds them and float32 holds their products' sums.
std::vector<float> square_of_eighths(Index n, Index seed) {
  std::vector<float> matrix(n * n);
  for (Index i = 0; i < n * n; ++i) matrix[i] = std::round(5 * scrambled(i, seed)) / 8;
  return matrix;
}

std::vector<float> host_product(std::span<const float> a, std::span<const float> b, Index n) {
  std::vector<float> product(n * n);
  for (Index i = 0; i < n; ++i) {
    for (Index k = 0; k < n; ++k) {
      for (Index j = 0; j < n; ++j) product[i * n + j] += a[i * n + k] * b[k * n + j];
    }
  }
  return product;
}

tensor::Machine ascend_with(const Overrides& given) {
  return ascend910_device()
      .hardware(request_for(ascend910_device(), "auto", given).settings)
      .machine;
}

void gemm_study() {
  start_table("Ascend 910: GEMM's time on one core, over that of 16 x 16",
              {"size", "paper", "simulated", "with `dma_start 0`", "microseconds",
               "microseconds with tiles up to 128", "the launch that the paper's ratio implies"});
  const std::array machines{ascend_with({}), ascend_with({{"dma_start", "0"}})};
  std::array<double, 2> smallest{};
  Index n = 16;
  for (const double published : {1.0, 1.017, 1.043, 1.079, 2.255, 9.416, 56.42}) {
    const std::vector<float> left = square_of_eighths(n, 1);
    const std::vector<float> right = square_of_eighths(n, 2);
    const std::vector<float> expected = host_product(left, right, n);
    const auto microseconds = [&](const tensor::Machine& machine, Index tile) {
      std::vector<float> product(n * n);
      const double seconds = tensor::gemm(machine, {n, n, n, tile}, left, right, product).seconds;
      if (product != expected) throw std::runtime_error("GEMM differs from the host's");
      return 1e6 * seconds;
    };
    const std::array times{microseconds(machines[0], 16), microseconds(machines[1], 16)};
    if (n == 16) smallest = times;
    // The fixed time t for which (t + the work at n) / (t + the work at 16) is the published ratio.
    const double implied = (times[0] - published * smallest[0]) / (published - 1) +
                           machines[0].control.launch_cycles / 1e3;
    print_row({std::to_string(n), fixed(published, 2), fixed(times[0] / smallest[0], 2),
               fixed(times[1] / smallest[1], 2), fixed(times[0]),
               fixed(microseconds(machines[0], std::min(n, 128))),
               n > 16 ? fixed(implied, 0) : ""});
    n *= 2;
  }
}

double inverse_seconds(tensor::Triangle triangle, Index n, int cores) {
  std::vector<float> matrix = square_of_eighths(n, 3);
  for (Index i = 0; i < n * n; ++i) {
    const Index above = i % n - i / n;
    if (above == 0) matrix[i] = static_cast<float>(n);
    if (triangle == tensor::Triangle::lower ? above > 0 : above < 0) matrix[i] = 0;
  }
  std::vector<float> inverse(n * n);
  const double seconds =
      tensor::invert_triangle(ascend_with({}), triangle, n, cores, matrix, inverse).seconds;
  const std::vector<float> identity = host_product(matrix, inverse, n);
  for (Index i = 0; i < n * n; ++i) {
    const bool close = std::abs(identity[i] - (i % n == i / n ? 1.0F : 0.0F)) < 1e-5F;
    if (!close) throw std::runtime_error("a triangular inverse is wrong");
  }
  return seconds;
}

void inverse_study(Index n, const std::vector<int>& core_counts) {
  using enum tensor::Triangle;
  start_table(fmt::format("Ascend 910: speed-up of the {0} x {0} triangular inverse", n),
              {"cores", "tile width", "lower", "upper"});
  std::array<double, 2> fewest{};
  for (const int cores : core_counts) {
    const std::array times{inverse_seconds(lower, n, cores), inverse_seconds(upper, n, cores)};
    if (cores == core_counts.front()) fewest = times;
    print_row({std::to_string(cores), std::to_string(n / cores), fixed(fewest[0] / times[0], 3),
               fixed(fewest[1] / times[1], 3)});
  }
}

void ascend_study() {
  gemm_study();
  inverse_study(64, {1, 2, 4, 8, 16});
  inverse_study(384, {4, 6, 8, 12, 24});
}

std::string time_and_efficiency(const Csr& matrix, const Overrides& given) {
  const SimulatedCost cost = cost_of(zcu102_device(), matrix, "pcsr", given);
  return fmt::format("{:.2f}, {:.3f}", 1e3 * cost.seconds,
                     figure(cost, "flops") / cost.joules / 1e9);
}

void fpga_study() {
  const std::vector<Named> all = matrices(
      {"bcsstk16", "poisson3Da", "as-caida20071105", "apache1", "G2_circuit", "diffusion3d:96"});
  const auto table = [&](const std::string& title, const std::vector<Overrides>& columns) {
    Cells headings{"matrix"};
    for (const Overrides& given : columns) {
      headings.push_back(fmt::format("`{} {}`", given.begin()->first, given.begin()->second));
    }
    start_table("ZCU102: milliseconds and GFLOPS/W by " + title, headings);
    for (const auto& [name, matrix] : all) {
      Cells row{name};
      for (const Overrides& given : columns) row.push_back(time_and_efficiency(matrix, given));
      print_row(row);
    }
  };
  table("clock", {{{"clock", "100"}}, {{"clock", "150"}}, {{"clock", "200"}}, {{"clock", "300"}}});
  table("design", {{{"x_share", "0.5"}},
                   {{"vector_factor", "2"}},
                   {{"vector_factor", "8"}},
                   {{"units", "2"}},
                   {{"units", "8"}},
                   {{"balance", "rows"}}});
}

void run(Cells names) {
  const std::map<std::string, void (*)()> studies{
      {"mlu270", mlu_study}, {"ascend910", ascend_study}, {"zcu102", fpga_study}};
  if (names.empty()) names = {"mlu270", "ascend910", "zcu102"};
  for (const std::string& name : names) {
    if (!studies.contains(name)) {
      throw InputError("usage: accelerator_studies [mlu270] [ascend910] [zcu102]");
    }
  }
  for (const std::string& name : names) studies.at(name)();
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  MPI_Init(nullptr, nullptr);
  int status = EXIT_SUCCESS;
  try {
    diasolve::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    status = EXIT_FAILURE;
  }
  MPI_Finalize();
  return status;
}

// Races the GPU's multiply and CG iteration against cuSPARSE and cuBLAS. See docs/devices/gpu.md.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <map>
#include <numeric>
#include <sstream>

#include "devices/gpu/gpu_device.hpp"
#include "support/errors.hpp"
#include "support/race.hpp"
#include "tests/benchmarks/gpu/nvidia_peers.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

constexpr int cg_iterations = 20;

/// Diffusion on a grid, with couplings to the neighbours along at most so many axes at once.
Csr diffusion(Index side, int dimensions, int most_axes, bool varying) {
  const Index depth = dimensions == 3 ? side : 1;
  Csr matrix{side * side * depth, side * side * depth};
  for (Index row = 0; row < matrix.rows; ++row) {
    std::size_t centre = 0;
    double diagonal = 0;
    for (int step = 0; step < 27; ++step) {
      const int dx = step % 3 - 1, dy = step / 3 % 3 - 1, dz = step / 9 - 1;
      const int axes = std::abs(dx) + std::abs(dy) + std::abs(dz);
      if (axes > most_axes || (dz != 0 && dimensions == 2)) continue;
      const Index x = row % side + dx, y = row / side % side + dy, z = row / side / side + dz;
      const Index column = x + side * (y + side * z);
      const double coupling = varying ? std::abs(symmetric_value(row, std::max(column, 0))) : 1;
      if (axes == 0) centre = matrix.values.size();
      if (axes > 0) diagonal += coupling;
      if (std::min({x, y, z}) < 0 || x == side || y == side || z == depth) continue;
      matrix.column_indices.push_back(column);
      matrix.values.push_back(-coupling);
    }
    matrix.values[centre] = diagonal;
    matrix.row_starts.push_back(static_cast<Index>(matrix.values.size()));
  }
  return matrix;
}

/// The product's readers need MPI and HDF5, which a bare machine lacks.
Csr read_coordinates(const std::string& path) {
  std::ifstream file(path);
  std::string banner, line;
  std::getline(file, banner);
  const auto says = [&](const char* word) { return banner.find(word) != std::string::npos; };
  if (!says("coordinate") || says("complex")) {
    throw InputError(path + " is not a real Matrix Market file of coordinates");
  }
  while (std::getline(file, line) && line.starts_with('%')) continue;
  Index rows = 0, columns = 0;
  std::istringstream(line) >> rows >> columns;
  std::vector<std::map<Index, double>> entries(rows);
  double value = 1;
  for (Index row = 0, column = 0; file >> row >> column && (says("pattern") || file >> value);) {
    entries.at(row - 1)[column - 1] += value;
    if (row != column && says("symmetric")) {
      entries.at(column - 1)[row - 1] += says("skew") ? -value : value;
    }
  }
  Csr matrix{rows, columns};
  for (const auto& row : entries) {
    for (const auto& [column, sum] : row) {
      matrix.column_indices.push_back(column);
      matrix.values.push_back(sum);
    }
    matrix.row_starts.push_back(static_cast<Index>(matrix.values.size()));
  }
  return matrix;
}

std::vector<double> product_of(const CsrView& matrix, std::span<const double> x) {
  std::vector<double> y(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) {
    for (Index entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
      y[row] += matrix.values[entry] * x[matrix.column_indices[entry]];
    }
  }
  return y;
}

std::vector<double> textbook_cg(const CsrView& matrix, std::vector<double> r,
                                const std::vector<double>& inverses) {
  std::vector<double> x(r.size()), p(r.size());
  double earlier = INFINITY;
  for (int iteration = 0; iteration < cg_iterations; ++iteration) {
    double rz = 0;
    for (std::size_t i = 0; i < r.size(); ++i) rz += r[i] * inverses[i] * r[i];
    for (std::size_t i = 0; i < r.size(); ++i) p[i] = inverses[i] * r[i] + rz / earlier * p[i];
    const std::vector<double> q = product_of(matrix, p);
    const double alpha = rz / std::inner_product(p.begin(), p.end(), q.begin(), 0.0);
    for (std::size_t i = 0; i < r.size(); ++i) x[i] += alpha * p[i], r[i] -= alpha * q[i];
    earlier = rz;
  }
  return x;
}

/// Checks the contenders, ours first, and gives how many times as fast it is as the best other.
double judge(const std::string& title, const std::vector<Contender>& contenders,
             std::span<const double> expected, int repeats) {
  std::vector<Entrant> entrants;
  for (const Contender& contender : contenders) {
    contender.run();
    const std::vector<double> found = contender.result();
    double gap = 0, size = 0;
    for (std::size_t row = 0; row < expected.size(); ++row) {
      gap = std::hypot(gap, found[row] - expected[row]);
      size = std::hypot(size, expected[row]);
    }
    if (!(gap <= 1e-9 * size)) throw std::runtime_error(title + ": " + contender.name + " differs");
    entrants.push_back({contender.name, contender.run});
  }
  race(entrants, 7);
  std::printf("%-36s", title.c_str());
  double best = NAN;
  for (const Entrant& entrant : entrants) {
    std::printf("  %s %.1f", entrant.name.c_str(), 1e6 * entrant.seconds / repeats);
    if (&entrant != &entrants[0]) best = std::fmin(best, entrant.seconds);
  }
  if (entrants.size() > 1) std::printf("  %.2fx", best / entrants[0].seconds);
  std::puts("");
  return best / entrants[0].seconds;
}

class Trial final : Multiplier {
 public:
  Trial(std::string name, Csr matrix, const KernelRequest& request)
      : name_(std::move(name)),
        matrix_(std::move(matrix)),
        kernel_(gpu_device().prepare(matrix_.view(), request)),
        unit_(gpu_device().vector_unit(request)) {
    for (Index row = 0; row < matrix_.columns; ++row) given_.push_back(scrambled(row, 1));
  }

  double race_multiply() {
    const Vector x = upload(given_);
    Vector y = unit_->zeros(matrix_.rows);
    const auto run = [&] { kernel_->resident()->multiply(x, y, nullptr, nullptr); };
    std::vector<Contender> all{{kernel_->plan().kernel, run, [&] { return download(y); }}};
    if (has_nvidia_card()) add(all, cusparse_multiplies(matrix_.view(), given_));
    return judge("multiply " + name_, all, product_of(matrix_.view(), given_), 1);
  }

  /// The loop is that of Cg::one_sweep.
  double race_iteration() {
    std::vector<double> inverses;
    for (Index row = 0; row < matrix_.rows; ++row) {
      inverses.push_back(1 / matrix_.values[matrix_.view().entries_in(row, {row, row + 1}).first]);
    }
    const Vector b = upload(given_), by_row = upload(inverses);
    const bool constant = std::ranges::count(inverses, inverses[0]) == std::ssize(inverses);
    const RowFactors d = constant ? RowFactors{.of_all = inverses[0]} : RowFactors{&by_row};
    Vector x = upload(given_), r = upload(given_), p = upload(given_), q = upload(given_);
    const auto run = [&] {
      unit_->combine(x, {}, {}, {});
      unit_->combine(r, 1 * b, {}, {});
      CgSums sums = unit_->advance_turn_and_multiply(*this, 0, 0, d, x, r, p, q);
      for (int iteration = 0; iteration < cg_iterations; ++iteration) {
        const double alpha = sums.rz / sums.pq;
        const double beta = (sums.rz - 2 * alpha * sums.zq + alpha * alpha * sums.qq) / sums.rz;
        sums = unit_->advance_turn_and_multiply(*this, alpha, beta, d, x, r, p, q);
      }
    };
    std::vector<Contender> all{{"diacg", run, [&] { return download(x); }}};
    if (has_nvidia_card()) {
      add(all, cublas_iterations(matrix_.view(), given_, inverses, cg_iterations));
    }
    return judge("CG iteration " + name_, all, textbook_cg(matrix_.view(), given_, inverses),
                 cg_iterations);
  }

 private:
  void sweep(const Vector& x, Vector& y, SweepWork& work) override {
    kernel_->resident()->multiply(x, y, nullptr, &work);
  }
  Vector upload(const std::vector<double>& values) {
    Vector vector = unit_->zeros(static_cast<Index>(values.size()));
    std::ranges::copy(values, vector.on_host().begin());
    return vector;
  }
  static std::vector<double> download(const Vector& vector) {
    return {vector.on_host().begin(), vector.on_host().end()};
  }
  static void add(std::vector<Contender>& all, const std::vector<Contender>& more) {
    all.insert(all.end(), more.begin(), more.end());
  }

  std::string name_;
  Csr matrix_;
  std::unique_ptr<Kernel> kernel_;
  std::unique_ptr<VectorUnit> unit_;
  std::vector<double> given_;
};

void run(std::span<char*> words) {
  const Option side_option{
      .name = "-side", .kind = Option::Kind::integer, .fallback = "256", .least = 16, .most = 500};
  std::vector<Option> options = gpu_device().info().options;
  options.push_back(side_option);
  KernelRequest request;
  std::vector<std::string> files;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const auto option = std::ranges::find(options, words[k], &Option::name);
    if (option == options.end()) {
      files.emplace_back(words[k]);
    } else {
      request.settings.set(*option, ++k < words.size() ? words[k] : "");
    }
  }
  std::puts(has_nvidia_card() ? "Microseconds, and how many times as fast diasolve is"
                              : "Microseconds. There is no NVIDIA card, and so no peer");
  const auto side = static_cast<Index>(request.settings.integer(side_option));
  std::map<std::string, std::vector<double>> gains;
  for (const bool varying : {false, true}) {
    const std::string kind = varying ? "varying" : "constant";
    const auto on_grid = [&](const char* points, Csr matrix) {
      Trial trial(kind + points, std::move(matrix), request);
      gains["Multiply, " + kind + " stencils"].push_back(trial.race_multiply());
      gains["CG iteration"].push_back(trial.race_iteration());
    };
    on_grid(" 5-point", diffusion(static_cast<Index>(side * std::sqrt(side)), 2, 1, varying));
    on_grid(" 7-point", diffusion(side, 3, 1, varying));
    on_grid(" 27-point", diffusion(side * 3 / 4, 3, 3, varying));
  }
  for (const std::string& file : files) {
    Trial trial(file.substr(file.rfind('/') + 1), read_coordinates(file), request);
    gains["Multiply, files"].push_back(trial.race_multiply());
  }
  if (!has_nvidia_card()) return;
  for (const auto& [work, each] : gains) {
    double logarithms = 0;
    for (const double gain : each) logarithms += std::log(gain);
    std::printf("%s: %.2fx in the geometric mean\n", work.c_str(),
                std::exp(logarithms / static_cast<double>(each.size())));
  }
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  try {
    diasolve::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

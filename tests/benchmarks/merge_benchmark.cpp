// Merrill's experiment, on the host: the time a nonzero of the merge path, and of an
// even split of the rows, as the rows' lengths spread. Both use the same loop over a row.

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <numeric>

#include "devices/host/host_device.hpp"
#include "devices/host/schedule.hpp"
#include "support/race.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

constexpr Index rows = 200'000;
constexpr double mean_length = 16;

/// Row k's length falls as k to the power -skew, as in a graph that is numbered by degree.
std::vector<Index> row_lengths(double skew) {
  double total = 0;
  for (Index row = 0; row < rows; ++row) total += std::pow(row + 1, -skew);
  std::vector<Index> lengths;
  for (Index row = 0; row < rows; ++row) {
    const double length = mean_length * rows * std::pow(row + 1, -skew) / total;
    lengths.push_back(static_cast<Index>(std::lround(std::clamp<double>(length, 1, rows))));
  }
  return lengths;
}

/// A row's columns are neighbours, so that x costs the same at every spread.
Csr rows_of(const std::vector<Index>& lengths, RowRange part) {
  const auto columns_of = [&](Index row) {
    std::vector<Index> columns(lengths[part.first + row]);
    std::iota(columns.begin(), columns.end(),
              std::min(part.first + row, rows - lengths[part.first + row]));
    return columns;
  };
  return matrix_of(part.size(), rows, columns_of,
                   [&](Index row, Index column) { return scrambled(part.first + row, column); });
}

void measure(double skew, int threads) {
  const std::vector<Index> lengths = row_lengths(skew);
  const Csr whole = rows_of(lengths, {0, rows});
  const auto merge = host_device().prepare(whole.view(), {"csr_merge", threads});
  const auto cut = [&](int part) {
    return rows / threads * part + (part > 0 ? rows % threads : 0);
  };
  std::vector<Csr> parts(threads);
  std::vector<std::unique_ptr<Kernel>> split;
  for (int part = 0; part < threads; ++part) {
    parts[part] = rows_of(lengths, {cut(part), cut(part + 1)});
    split.push_back(host_device().prepare(parts[part].view(), {"csr_merge"}));
  }
  const std::vector<double> x = test_vector(rows);
  std::vector<double> y(rows);
  const auto by_rows = [&](int part) {
    split[part]->multiply(x, std::span(y).subspan(cut(part), parts[part].rows));
  };
  std::vector<Entrant> entrants{{"merge", [&] { merge->multiply(x, y); }},
                                {"split", [&] { for_each_thread(threads, by_rows); }}};
  for (const Entrant& entrant : entrants) {
    std::ranges::fill(y, NAN);
    entrant.run();
    const std::string complaint = check_product(whole.view(), x, y, 0x1p-53);
    if (!complaint.empty()) throw std::runtime_error(entrant.name + " is wrong: " + complaint);
  }
  race(entrants, 15);

  const double nonzeros = whole.view().nonzeros();
  double squares = 0;
  for (const Index length : lengths) squares += std::pow(length / nonzeros * rows - 1, 2);
  fmt::print(R"({{"variation": {}, "merge": {}, "split": {}}}{})", std::sqrt(squares / rows),
             entrants[0].seconds / nonzeros, entrants[1].seconds / nonzeros, '\n');
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) try {
  const int threads = argc > 1 ? std::max(1, std::stoi(argv[1])) : 2;
  for (const double skew : {0.0, 0.3, 0.5, 0.7, 1.0}) diasolve::measure(skew, threads);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}

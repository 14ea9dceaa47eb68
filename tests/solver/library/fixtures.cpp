#include "tests/solver/library/fixtures.hpp"

#include <cmath>
#include <random>

#include "devices/device_list.hpp"
#include "support/collective.hpp"
#include "tests/devices/gpu/settings.hpp"

namespace diasolve {
namespace {

class Petsc : public testing::Environment {
  void SetUp() override {
    check(PetscInitializeNoArguments());
    capture_petsc_errors();
    register_solver_types();
  }
  void TearDown() override { check(PetscFinalize()); }
};

[[maybe_unused]] const testing::Environment* const petsc =
    testing::AddGlobalTestEnvironment(new Petsc);

}  // namespace

RowBlock Whole::mine() const {
  RowBlock block{.rows = even_share(MPI_COMM_WORLD, size()), .columns = size()};
  for (GlobalIndex row = block.rows.first; row < block.rows.last; ++row) {
    for (const auto& [column, value] : rows[row]) {
      block.column_indices.push_back(column);
      block.values.push_back(value);
    }
    block.row_starts.push_back(static_cast<Index>(block.values.size()));
  }
  return block;
}

Values Whole::times(const Values& x) const {
  Values y(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& [column, value] : rows[row]) y[row] += value * x[column];
  }
  return y;
}

Values Whole::transposed_times(const Values& x) const {
  Values y(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& [column, value] : rows[row]) y[column] += value * x[row];
  }
  return y;
}

Whole Whole::scaled(const Values& by_row, const Values& by_column) const {
  Whole result = *this;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (auto& [column, value] : result.rows[row]) value *= by_row[row] * by_column[column];
  }
  return result;
}

Whole Whole::beside(const Whole& other) const {
  Whole both = *this;
  for (const auto& row : other.rows) {
    auto& added = both.rows.emplace_back();
    for (const auto& [column, value] : row) added[size() + column] = value;
  }
  return both;
}

Whole dense(const std::vector<Values>& rows) {
  Whole matrix;
  for (const Values& row : rows) {
    auto& entries = matrix.rows.emplace_back();
    for (GlobalIndex column = 0; column < std::ssize(row); ++column) {
      if (row[column] != 0) entries[column] = row[column];
    }
  }
  return matrix;
}

Whole diffusion(const Box& box) {
  Whole matrix;
  matrix.rows.resize(box.sides[0] * box.sides[1] * box.sides[2]);
  for (GlobalIndex row = 0; row < matrix.size(); ++row) {
    double diagonal = box.leak;
    GlobalIndex stride = 1;
    for (const GlobalIndex side : box.sides) {
      for (const GlobalIndex step : {-1, 1}) {
        const GlobalIndex place = row / stride % side + step;
        const bool inside = place >= 0 && place < side;
        const double coupling = stride == 1 && step < 0 ? 1 + box.drift : 1;
        if (inside) matrix.rows[row][row + step * stride] = -coupling;
        if (inside || (box.walls && side > 1)) diagonal += coupling;
      }
      stride *= side;
    }
    matrix.rows[row][row] = diagonal;
  }
  return matrix;
}

Values noise(GlobalIndex count, int seed) {
  std::mt19937 random(seed);
  Values values(count);
  for (double& value : values) value = std::ldexp(random(), -31) - 1;
  return values;
}

Values share_of(const Values& whole) {
  const Share mine = even_share(MPI_COMM_WORLD, std::ssize(whole));
  return {whole.begin() + mine.first, whole.begin() + mine.last};
}

Values gathered(const Vector& mine) { return gather_all<double>(MPI_COMM_WORLD, mine.on_host()); }

double error(const Values& a, const Values& b) {
  long double gap = 0;
  long double size = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    gap += std::pow(static_cast<long double>(a.at(i)) - b[i], 2);
    size += std::pow(static_cast<long double>(b[i]), 2);
  }
  return static_cast<double>(std::sqrt(gap / size));
}

DeviceChoice device_named(const std::string& name) {
  return {&find_device(name), {&find_device(name)}, {.settings = gpu_settings()}};
}

Solved solved(LinearSystem system, SolveSettings settings) {
  struct Logger : RunObserver {
    void begin(std::int64_t, const Meter& given) override { meter = &given; }
    void record(const LogEntry& entry) override {
      log.push_back(entry);
      link_bytes.push_back(meter->totals().link_bytes);
    }
    const Meter* meter = nullptr;
    std::vector<std::int64_t> link_bytes;
    std::vector<LogEntry> log;
  } logger;
  if (!settings.device.device) settings.device = device_named("host");
  const RunResult result = solve(std::move(system), settings, logger);
  return {*result.solve,
          gathered(result.vectors.front()),
          result.reordered,
          result.device.plan.storage,
          result.device.totals.multiplies,
          logger.log,
          logger.link_bytes};
}

Solved solved(const Whole& matrix, const Values& b, const SolveSettings& settings) {
  return solved({MPI_COMM_WORLD, HeldRows(matrix.mine()), {share_of(b)}}, settings);
}

}  // namespace diasolve

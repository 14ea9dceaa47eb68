// What the vector unit of every device must do. The expected values are the formulas, row by row.

#include <gtest/gtest.h>

#include <cmath>

#include "devices/device_list.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/gpu/settings.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

using Values = std::vector<double>;

struct UnitCase {
  std::string device;
  std::string kernel;
  Index rows = 0;
  bool own_vectors = true;  // or else they are arrays of the host's
  bool fuses = true;        // or else the multiply is a stranger's
};

std::string name_of(const UnitCase& tested) {
  return tested.device + "_" + tested.kernel + "_" + std::to_string(tested.rows) +
         (tested.own_vectors ? "" : "_lent") + (tested.fuses ? "" : "_unfused");
}
void PrintTo(const UnitCase& tested, std::ostream* stream) { *stream << name_of(tested); }

std::vector<UnitCase> unit_cases() {
  std::vector<UnitCase> cases;
  for (const Device* device : all_devices()) {
    const bool simulated = device->info().simulated;
    if (simulated && !device->info().keeps_vectors) continue;
    for (const char* kernel : {simulated ? "brcsd2" : "hybrid", simulated ? "dia" : "csr_merge"}) {
      for (const Index rows : {0, 1, 255, 1024, 5001}) {
        cases.push_back({device->info().name, kernel, rows});
      }
    }
    cases.push_back({device->info().name, "auto", 1500, false});
    cases.push_back({device->info().name, "auto", 1500, true, false});
  }
  return cases;
}

class VectorConformance : public testing::TestWithParam<UnitCase>, public Multiplier {
 protected:
  VectorConformance() {
    const Device& device = find_device(GetParam().device);
    const KernelRequest request{.kernel = GetParam().kernel, .settings = gpu_settings()};
    unit = device.vector_unit(request);
    kernel_ = device.prepare(matrix_.view(), request);
  }

  void sweep(const Vector& x, Vector& y, SweepWork& work) override {
    if (!GetParam().fuses) {
      work.before(0, {0, rows});
      std::ranges::copy(times({x.on_host().begin(), x.on_host().end()}), y.on_host().begin());
      return work.after(0, {0, rows});
    }
    if (ResidentKernel* resident = kernel_->resident()) {
      return resident->multiply(x, y, nullptr, &work);
    }
    kernel_->sweep(x.on_host(), y.on_host(), work);
  }

  Vector vector_of(const Values& values) {
    if (!GetParam().own_vectors) {
      const auto memory = std::make_shared<Values>(values);
      return Vector(*memory, memory);
    }
    Vector vector = unit->zeros(rows);
    std::ranges::copy(values, vector.on_host().begin());
    return vector;
  }

  Values each(const std::function<double(Index)>& formula) const {
    Values values(rows);
    for (Index i = 0; i < rows; ++i) values[i] = formula(i);
    return values;
  }

  Values times(const Values& x) const {
    return each([&](Index row) {
      double sum = 0;
      for (Index k = matrix_.row_starts[row]; k < matrix_.row_starts[row + 1]; ++k) {
        sum += matrix_.values[k] * x[matrix_.column_indices[k]];
      }
      return sum;
    });
  }

  void expect_rows(const Vector& found, const Values& expected) const {
    double largest = 1;
    for (const double value : expected) largest = std::max(largest, std::abs(value));
    for (Index i = 0; i < found.size(); ++i) {
      ASSERT_NEAR(found.on_host()[i], expected[i], in_float32 ? 1e-5 * largest : 1e-10)
          << "row " << i;
    }
  }

  void expect_dot(double found, const Values& left, const Values& right) const {
    double sum = 0;
    double size = 0;
    for (Index i = 0; i < rows; ++i)
      sum += left[i] * right[i], size += std::abs(left[i] * right[i]);
    EXPECT_NEAR(found, sum, (in_float32 ? 1e-5 : 1e-12) * size);
  }

  const Index rows = GetParam().rows;
  const bool in_float32 = find_device(GetParam().device).info().simulated;
  const Values a = test_vector(rows, 1), b = test_vector(rows, 2), c = test_vector(rows, 3),
               d = test_vector(rows, 4), e = test_vector(rows, 5), poison = Values(rows, NAN);
  std::unique_ptr<VectorUnit> unit;

 private:
  /// A band, and one full row, which the merge path must split.
  Csr matrix_ = matrix_of(rows, rows, [&](Index row) {
    std::vector<Index> columns{row - 30, row, row + 1};
    for (Index column = 0; row == 7 && column < rows; ++column) columns.push_back(column);
    return columns;
  });
  std::unique_ptr<Kernel> kernel_;
};

TEST_P(VectorConformance, CombinesScalesAndSums) {
  expect_rows(unit->zeros(rows), Values(rows));
  Vector y = vector_of(poison);
  const Vector u = vector_of(a), v = vector_of(b);
  unit->combine(y, 0 * y, 2 * u, {});
  unit->combine(y, 3 * u, 0.5 * y, -2 * v);
  const Values sum = each([&](Index i) { return 4 * a[i] - 2 * b[i]; });
  expect_rows(y, sum);
  const Dots dots = unit->dots(u, y);
  expect_dot(dots.ab, a, sum);
  expect_dot(dots.bb, sum, sum);
  unit->scale_rows(y, {.of_row = &u}, v);
  unit->scale_rows(y, {.of_all = 3}, y);
  expect_rows(y, each([&](Index i) { return 3 * a[i] * b[i]; }));
}

TEST_P(VectorConformance, TakesATextbookStep) {
  Vector p = vector_of(a), q = vector_of(poison), x = vector_of(c), r = vector_of(d);
  const Values turned = each([&](Index i) { return b[i] + 0.3 * a[i]; });
  const Values product = times(turned);
  expect_dot(unit->turn_and_multiply(*this, 0.3, vector_of(b), p, q), turned, product);
  const Values residual = each([&](Index i) { return d[i] - 0.7 * product[i]; });
  expect_dot(unit->advance(0.7, p, q, x, r), residual, residual);
  expect_rows(r, residual);
  expect_rows(x, each([&](Index i) { return c[i] + 0.7 * turned[i]; }));
  const Dots dots = unit->multiply_and_dot(*this, p, r, q);
  expect_dot(dots.ab, residual, product);
  expect_dot(dots.bb, product, product);
}

TEST_P(VectorConformance, TakesAWholeStepOfCg) {
  const Vector factors = vector_of(e);
  for (const RowFactors by : {RowFactors{.of_row = &factors}, RowFactors{.of_all = 0.25}}) {
    const auto scaled = [&](const Values& values) {
      return each([&](Index i) { return (by.of_row ? e[i] : 0.25) * values[i]; });
    };
    Vector x = vector_of(a), r = vector_of(b), p = vector_of(c), q = vector_of(d);
    const CgSums sums = unit->advance_turn_and_multiply(*this, 0.7, 0.3, by, x, r, p, q);
    const Values residual = each([&](Index i) { return b[i] - 0.7 * d[i]; });
    const Values z = scaled(residual);
    const Values turned = each([&](Index i) { return z[i] + 0.3 * c[i]; });
    const Values product = times(turned);
    expect_rows(x, each([&](Index i) { return a[i] + 0.7 * c[i]; }));
    expect_rows(r, residual);
    expect_rows(p, turned);
    expect_rows(q, product);
    expect_dot(sums.rr, residual, residual);
    expect_dot(sums.rz, residual, z);
    expect_dot(sums.zz, z, z);
    expect_dot(sums.pq, turned, product);
    expect_dot(sums.zq, z, product);
    expect_dot(sums.qq, product, scaled(product));
  }
}

TEST_P(VectorConformance, Leaps) {
  const Vector carries = vector_of(c), pushes = vector_of(d);
  const Values product = times(a);
  for (const bool by_row : {true, false}) {
    const Values expected = each([&](Index i) {
      return a[i] + (by_row ? c[i] : 0.9) * (a[i] - b[i]) - (by_row ? d[i] : 0.1) * product[i];
    });
    Vector next = vector_of(poison);
    const double squares =
        unit->leap(*this, {by_row ? &carries : nullptr, 0.9}, {by_row ? &pushes : nullptr, 0.1},
                   vector_of(b), vector_of(a), next);
    expect_rows(next, expected);
    expect_dot(squares, expected, expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, VectorConformance, testing::ValuesIn(unit_cases()),
                         [](const auto& each) { return name_of(each.param); });

}  // namespace
}  // namespace diasolve

// What every kernel of every device must do, on every awkward shape.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "devices/device_list.hpp"
#include "tests/devices/checks.hpp"
#include "tests/devices/gpu/settings.hpp"
#include "tests/devices/shapes.hpp"

namespace diasolve {
namespace {

constexpr double double_roundoff = 0x1p-53;
constexpr double float_roundoff = 0x1p-24;

/// A way to run a device besides its defaults.
struct Variant {
  std::string device;
  std::map<std::string, std::string> options;
  std::string kernel;  // empty for every kernel
  int threads = 1;
};

std::vector<Variant> variants() {
  std::vector<Variant> all{
      {.device = "host", .threads = 2},
      {.device = "host", .threads = 7},
      // With no cache, even these small matrices are paired, folded or held as whole diagonals, and
      // are prefetched and stored past it.
      {.device = "host", .options = {{"-dia_cache_kib", "0"}}},
      {.device = "host", .options = {{"-dia_cache_kib", "0"}}, .threads = 3},
      {.device = "asap3", .options = {{"-dia_asap3_storage", "data"}}},
      // With the smallest data memory, these shapes reach the shared memories.
      {.device = "asap3",
       .options = {{"-dia_asap3_storage", "row"}, {"-dia_asap3_data_words", "80"}}},
      {"asap3", {{"-dia_asap3_sorting", "boundary"}}, "subpara_four"},
      {"asap3", {{"-dia_asap3_sorting", "boundary"}}, "subpara_four_table"},
      {"asap3",
       {{"-dia_asap3_sorting", "boundary"},
        {"-dia_asap3_storage", "row"},
        {"-dia_asap3_data_words", "80"}},
       "subpara_four"},
      {"asap3", {{"-dia_objective", "energy"}}, "auto"},
      {"asap3", {{"-dia_objective", "area"}}, "auto"},
      {"mlu270", {{"-dia_mlu270_results", "sram"}, {"-dia_mlu270_sram", "2"}}, "brcsd2"},
      {"mlu270", {{"-dia_mlu270_clusters", "1"}, {"-dia_mlu270_nram", "32"}}, "auto"},
      {"mlu270", {{"-dia_mlu270_tasks", "64"}, {"-dia_mlu270_double_buffer", "false"}}, "crsd"},
      {"mlu270", {{"-dia_mlu270_tasks", "16"}, {"-dia_mlu270_sram", "2"}}, "brcsd2_rows"},
      {"ascend910", {{"-dia_ascend910_cores", "1"}, {"-dia_ascend910_ub", "32"}}, "auto"},
      {"zcu102", {{"-dia_zcu102_vector_factor", "2"}, {"-dia_zcu102_balance", "rows"}}, "pcsr"},
      {"zcu102", {{"-dia_zcu102_vector_factor", "8"}, {"-dia_zcu102_units", "7"}}, "pcsr"},
      {"zcu102", {{"-dia_zcu102_brams", "8"}}},
  };
  const Option& instruction_set = find_device("host").info().options.front();
  for (const std::string& name : instruction_set.choices) {
    if (name == "auto") continue;
    all.push_back({.device = "host", .options = {{instruction_set.name, name}}});
    all.push_back({.device = "host",
                   .options = {{instruction_set.name, name}, {"-dia_cache_kib", "0"}},
                   .kernel = "hybrid"});
  }
  for (const Device* device : all_devices()) all.push_back({.device = device->info().name});
  return all;
}

struct Case {
  std::string name;
  const Device* device = nullptr;
  KernelRequest request;
  double roundoff = 0;
};

void PrintTo(const Case& tested, std::ostream* stream) { *stream << tested.name; }

Case case_of(const Variant& variant, const std::string& kernel) {
  const Device& device = find_device(variant.device);
  Case made{
      .name = variant.device + "_" + kernel,
      .device = &device,
      .request = {.kernel = kernel, .threads = variant.threads, .simulation = Simulation::full},
      .roundoff = device.info().simulated ? float_roundoff : double_roundoff};
  if (variant.device == "gpu") made.request.settings = gpu_settings();
  if (variant.threads > 1) made.name += "_threads_" + std::to_string(variant.threads);
  const std::vector<Option>& options = device.info().options;
  for (const auto& given : variant.options) {
    const auto option = std::find_if(options.begin(), options.end(), [&](const Option& known) {
      return known.name == given.first;
    });
    made.request.settings.set(options.at(option - options.begin()), given.second);
    made.name += given.first + "_" + given.second;
  }
  std::replace_if(
      made.name.begin(), made.name.end(), [](char letter) { return std::isalnum(letter) == 0; },
      '_');
  return made;
}

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const Variant& variant : variants()) {
    std::vector<std::string> kernels = find_device(variant.device).info().kernels;
    kernels.emplace_back("auto");
    if (!variant.kernel.empty()) kernels = {variant.kernel};
    for (const std::string& kernel : kernels) cases.push_back(case_of(variant, kernel));
  }
  return cases;
}

/// The same pattern with values that are neither constant, symmetric nor exact in float.
Csr with_other_values(Csr matrix) {
  matrix.values = test_vector(matrix.view().nonzeros(), 7);
  return matrix;
}

class Conformance : public testing::TestWithParam<Case> {
 protected:
  static bool simulated() { return GetParam().device->info().simulated; }

  static std::unique_ptr<Kernel> prepare(const Csr& matrix, Simulation simulation) {
    KernelRequest request = GetParam().request;
    request.simulation = simulation;
    return GetParam().device->prepare(matrix.view(), request);
  }

  static void check_plan(const Csr& matrix, const Plan& packed) {
    const Case& tested = GetParam();
    EXPECT_EQ(tested.device->plan(matrix.view(), tested.request).kernel, packed.kernel);
    if (tested.request.kernel != "auto") {
      EXPECT_EQ(packed.kernel, tested.request.kernel);
    }
    const std::vector<std::string>& known = tested.device->info().kernels;
    EXPECT_EQ(std::count(known.begin(), known.end(), packed.kernel), 1);
    EXPECT_NE(packed.reason, "");
  }

  /// `full` has just multiplied for the first time.
  static void check_replay(const Csr& matrix, Kernel& full) {
    const auto replayed = prepare(matrix, Simulation::replay);
    guarded_multiply(*replayed, matrix.rows, test_vector(matrix.columns, 1));
    ASSERT_NE(full.latest_cost(), nullptr);
    EXPECT_EQ(*replayed->latest_cost(), *full.latest_cost());
    const std::vector<double> x = test_vector(matrix.columns, 2);
    EXPECT_EQ(guarded_multiply(*replayed, matrix.rows, x), guarded_multiply(full, matrix.rows, x));
    EXPECT_EQ(*replayed->latest_cost(), *full.latest_cost());
  }

  static void check_kernel(const Csr& matrix, Kernel& kernel) {
    const Case& tested = GetParam();
    check_plan(matrix, kernel.plan());
    const std::vector<double> x = test_vector(matrix.columns);
    const std::vector<double> y = guarded_multiply(kernel, matrix.rows, x);
    EXPECT_EQ(check_product(matrix.view(), x, y, tested.roundoff), "");
    if (simulated()) check_replay(matrix, kernel);
    EXPECT_EQ(guarded_multiply(kernel, matrix.rows, x, GuardedVector::Guard::before), y);
    if (matrix.rows == matrix.columns && !simulated()) {
      EXPECT_EQ(check_sweep(kernel, tested.request.threads, x, y), "");
    }

    const Csr changed = with_other_values(matrix);
    const std::string chosen = kernel.plan().kernel;
    kernel.refresh(changed.view());
    EXPECT_EQ(kernel.plan().kernel, chosen);
    const std::vector<double> refreshed = guarded_multiply(kernel, matrix.rows, x);
    EXPECT_EQ(check_product(changed.view(), x, refreshed, tested.roundoff), "") << "after refresh";
  }
};

TEST_P(Conformance, MultipliesEveryAwkwardShape) {
  for (const Shape& shape : awkward_shapes()) {
    if (shape.host_only && simulated()) continue;
    SCOPED_TRACE(shape.name);
    // Every shape fits every device many times over, so a refusal is a failure.
    check_kernel(shape.matrix, *prepare(shape.matrix, Simulation::full));
  }
}

/// Some diagonals, with gaps, and some stray entries, with one of the kinds of values.
Csr arbitrary_matrix(Index largest) {
  const auto up_to = [](Index most) { return rc::gen::resize(100, rc::gen::inRange(0, most + 1)); };
  const Index rows = *up_to(largest);
  const Index columns = *rc::gen::arbitrary<bool>() ? rows : *up_to(largest);
  const auto distances =
      *rc::gen::container<std::vector<Index>>(*up_to(largest > 100 ? 9 : 4), up_to(largest / 3));
  const Index gap_period = 1 + *up_to(40);
  const Index stray_period = 1 + *up_to(40);
  const auto columns_of = [&](Index row) {
    std::vector<Index> named;
    for (const Index distance : distances) {
      if (row % gap_period != 1) named.push_back(row + distance);
      if ((row - distance) % gap_period != 1) named.push_back(row - distance);
    }
    if (row % stray_period == 1) named.push_back(row * 31 % (columns + 1));
    return named;
  };
  return matrix_of(rows, columns, columns_of,
                   *rc::gen::element(&scrambled, &constant_value, &symmetric_value));
}

TEST(Properties, AnyKernelMultipliesAndSweepsAnyMatrix) {
  const std::vector<Case> cases = all_cases();
  for (const Device* device : all_devices()) {
    std::vector<Case> own;
    std::copy_if(cases.begin(), cases.end(), std::back_inserter(own),
                 [&](const Case& tested) { return tested.device == device; });
    EXPECT_TRUE(rc::check(device->info().name, [&] {
      const Case tested = *rc::gen::elementOf(own);
      const Csr matrix = arbitrary_matrix(device->info().simulated ? 100 : 2500);
      const auto kernel = device->prepare(matrix.view(), tested.request);
      const std::vector<double> x = test_vector(matrix.columns);
      const std::vector<double> y = guarded_multiply(*kernel, matrix.rows, x);
      RC_ASSERT(check_product(matrix.view(), x, y, tested.roundoff) == std::string());
      if (matrix.rows != matrix.columns) return;
      RC_ASSERT(check_sweep(*kernel, tested.request.threads, x, y) == std::string());
    }));
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, Conformance, testing::ValuesIn(all_cases()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace diasolve

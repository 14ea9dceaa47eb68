// The tensor language, its passes and its machine. Expected values are worked out on the host.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "devices/ascend/ascend910.hpp"
#include "devices/mlu/mlu270.hpp"
#include "devices/tensor/passes/passes.hpp"
#include "tests/devices/shapes.hpp"
#include "tests/studies/dense_programs.hpp"

namespace diasolve::tensor {
namespace {

using Floats = std::vector<float>;
using namespace functions;
using functions::abs, functions::exp, functions::log, functions::sqrt;
const Function &identity = Function::identity, &add = Function::add, &multiply = Function::multiply;

Machine mlu() { return mlu270_device().hardware({}).machine; }
Machine ascend() { return ascend910_device().hardware({}).machine; }

/// Whole numbers from -8 to 8, whose sums and products are exact.
Floats small_numbers(Index count, Index seed) {
  Floats numbers(count);
  for (Index i = 0; i < count; ++i) numbers[i] = std::round(16 * std::abs(scrambled(i, seed))) - 16;
  return numbers;
}

/// One task, with two inputs and an output in global memory.
struct Bench {
  Bench(Machine chosen, const Extents& shape)
      : machine(std::move(chosen)),
        a_values(small_numbers(shape.product(), 1)),
        b_values(small_numbers(shape.product(), 2)),
        out_values(shape.product(), -99),
        a(global.bind(std::span<const float>(a_values), shape)),
        b(global.bind(std::span<const float>(b_values), shape)),
        out(global.bind(std::span(out_values), shape)) {}

  SimulatedCost execute(const Code& code) const {
    return run(machine, {.code = [&](int) { return code; }}, global);
  }

  /// Runs the task, and returns the output's first elements once `result` is copied there.
  Floats finish(const Tensor& result) {
    const Tensor whole = Tensor::dense(Space::global, result.type, 0, result.shape);
    task.copy(out.strided_slice(result.shape, whole.strides, 0), result);
    execute(compile(task, machine));
    return {out_values.begin(), out_values.begin() + result.size()};
  }

  std::string error_from(const Code& code) const {
    try {
      execute(code);
    } catch (const ProgramError& error) {
      return error.what();
    }
    return "no error";
  }

  Machine machine;
  Floats a_values, b_values, out_values;
  GlobalMemory global;
  Tensor a, b, out;
  Task task;
};

Tensor make_with_scalar(Task& task, const Function& function, const Tensor& a, float b) {
  const Tensor result = task.allocate(a.type, a.shape);
  task.apply(function, result, a, Scalar{b});
  return result;
}

#define EXPECT_MENTIONS(text, word) EXPECT_PRED_FORMAT2(testing::IsSubstring, word, text)

class OnBothMachines : public testing::TestWithParam<Machine (*)()> {};
INSTANTIATE_TEST_SUITE_P(Tensor, OnBothMachines, testing::Values(mlu, ascend));

TEST_P(OnBothMachines, EveryFunctionMatchesItsFormula) {
  using Formula = double (*)(double, double);
  const std::vector<std::pair<Function, Formula>> formulas{
      {exp, [](double x, double) { return std::exp(x); }},
      {log, [](double x, double) { return std::log(x); }},
      {sqrt, [](double x, double) { return std::pow(x, 0.5); }},
      {rsqrt, [](double x, double) { return std::pow(x, -0.5); }},
      {reciprocal, [](double x, double) { return std::pow(x, -1); }},
      {relu, [](double x, double) { return std::fmax(x, 0); }},
      {abs, [](double x, double) { return std::fabs(x); }},
      {logical_not, [](double x, double) -> double { return x == 0; }},
      {leaky_relu, [](double x, double y) { return std::fmax(x, 0) + y * std::fmin(x, 0); }},
      {add, [](double x, double y) { return x + y; }},
      {subtract, [](double x, double y) { return x - y; }},
      {multiply, [](double x, double y) { return x * y; }},
      {divide, [](double x, double y) { return x / y; }},
      {max, [](double x, double y) { return std::fmax(x, y); }},
      {min, [](double x, double y) { return std::fmin(x, y); }},
      {logical_and, [](double x, double y) -> double { return x * y != 0; }},
      {logical_or, [](double x, double y) -> double { return x * x + y * y > 0; }},
      {equal, [](double x, double y) -> double { return x == y; }},
      {not_equal, [](double x, double y) -> double { return x != y; }},
      {less, [](double x, double y) -> double { return x < y; }},
      {greater, [](double x, double y) -> double { return x > y; }},
      {less_equal, [](double x, double y) -> double { return x <= y; }},
      {greater_equal, [](double x, double y) -> double { return x >= y; }}};
  for (std::size_t number = 0; number < formulas.size(); ++number) {
    const auto& [function, formula] = formulas[number];
    for (const bool with_scalar : {false, function.arity == 2}) {
      Bench bench(GetParam()(), {101});  // neither aligned nor a whole line, and in global memory
      const Tensor second = function.arity == 2 ? bench.b : Tensor{};
      const Floats got =
          bench.finish(with_scalar ? make_with_scalar(bench.task, function, bench.a, 3)
                                   : bench.task.make(function, bench.a, second));
      for (std::size_t i = 0; i < got.size(); ++i) {
        const auto expected =
            static_cast<float>(formula(bench.a_values[i], with_scalar ? 3 : bench.b_values[i]));
        if (std::isnan(expected) && std::isnan(got[i])) continue;
        ASSERT_FLOAT_EQ(got[i], expected) << "formula " << number;
      }
    }
  }
}

TEST_P(OnBothMachines, ASliceIsAViewWhateverItsAlignment) {
  for (const auto& [first, width] : {std::pair{32, 32}, {3, 5}}) {
    Bench bench(GetParam()(), {4, 96});
    const Tensor whole = bench.task.make(identity, bench.a);
    const Tensor part = whole.slice({2, width}, {1, first});
    bench.task.apply(multiply, part, part, Scalar{2});
    Floats expected = bench.a_values;
    for (Index j = 0; j < 2 * width; ++j) expected[96 * (1 + j / width) + first + j % width] *= 2;
    EXPECT_EQ(bench.finish(whole), expected);
  }
}

TEST_P(OnBothMachines, CopiesReachCornersOfFiveDimensions) {
  Bench bench(GetParam()(), {3, 3, 3, 3, 3});
  const Tensor small = bench.task.allocate(Type::float32, {2, 2, 2, 2, 2});
  bench.task.copy(small, bench.a.slice(small.shape, {1, 1, 1, 1, 1}));
  bench.task.copy(bench.out.slice(small.shape, {0, 0, 0, 0, 0}), small);
  bench.execute(compile(bench.task, bench.machine));
  for (int i = 0; i < 243; ++i) {
    const bool inside = std::max({i / 81, i / 27 % 3, i / 9 % 3, i / 3 % 3, i % 3}) < 2;
    EXPECT_EQ(bench.out_values[i], inside ? bench.a_values[i + 121] : -99);
  }
}

TEST_P(OnBothMachines, SelectsByComparison) {
  Bench bench(GetParam()(), {70});
  const Floats got =
      bench.finish(select(bench.task, bench.task.make(less, bench.a, bench.b), bench.b, bench.a));
  for (int i = 0; i < 70; ++i) EXPECT_EQ(got[i], std::max(bench.a_values[i], bench.b_values[i]));
}

TEST_P(OnBothMachines, ReducesAlongEitherAxis) {
  const std::vector<std::pair<Function, float (*)(float, float)>> folds{
      {add, [](float x, float y) { return x + y; }}, {max, std::fmaxf}, {min, std::fminf}};
  for (const auto& [function, fold] : folds) {
    for (const int axis : {0, 1}) {
      Bench bench(GetParam()(), {3, 75});
      const Tensor reduced = reduce(bench.task, function, bench.a, axis);
      EXPECT_EQ(reduced.shape, (axis == 0 ? Extents{75} : Extents{3}));
      Floats expected(reduced.size());
      for (int i = 0; i < 225; ++i) {
        float& result = expected[axis == 0 ? i % 75 : i / 75];
        const bool first = (axis == 0 ? i / 75 : i % 75) == 0;
        result = first ? bench.a_values[i] : fold(result, bench.a_values[i]);
      }
      EXPECT_EQ(bench.finish(reduced), expected);
    }
  }
}

TEST_P(OnBothMachines, SumsARowOfSeveralGroupsOfLanes) {
  Bench bench(GetParam()(), {75});
  EXPECT_EQ(bench.finish(bench.task.sum(bench.a)),
            Floats{std::accumulate(bench.a_values.begin(), bench.a_values.end(), 0.0F)});
}

TEST_P(OnBothMachines, ConvertsToTheNearestHalf) {
  Bench bench(GetParam()(), {8});
  const Floats given{2049, 2051, -65519, 65520, 0x1p-24F, 0x1p-25F, 0x3p-25F, 0.1F};
  std::ranges::copy(given, bench.a_values.begin());
  const Tensor halves = convert(bench.task, bench.a);
  EXPECT_EQ(bench.finish(convert(bench.task, halves)),
            (Floats{2048, 2052, -65504, INFINITY, 0x1p-24F, 0, 0x1p-23F, 0.0999755859375F}));
  EXPECT_EQ(to_half(-2), Half{0xc000});
}

TEST_P(OnBothMachines, AddressesAreReusedOnceATensorIsDead) {
  Bench bench(GetParam()(), {16384});  // 64 KiB, so twenty do not fit at once
  std::vector<Tensor> chain{bench.task.make(identity, bench.a)};
  while (chain.size() < 20) chain.push_back(make_with_scalar(bench.task, add, chain.back(), 1));
  EXPECT_EQ(bench.finish(chain.back()).back(), bench.a_values.back() + 19);
  for (const Tensor& kept : chain) bench.task.copy(bench.out, kept);
  EXPECT_THROW(compile(bench.task, bench.machine), ProgramError);
}

/// out = a * a, a row at a time.
void record_squares(Bench& bench) {
  const Extents row = bench.a.at(0).shape;
  const Tensor in = bench.task.allocate(Type::float32, row, Buffering::twofold);
  const Tensor squares = bench.task.allocate(Type::float32, row, Buffering::twofold);
  for (Index i = 0; i < bench.a.shape[0]; ++i) {
    bench.task.copy(in, bench.a.at(i));
    bench.task.apply(multiply, squares, in, in);
    bench.task.copy(bench.out.at(i), squares);
  }
}

TEST_P(OnBothMachines, DoubleBufferingShortensTheTimeline) {
  Bench bench(GetParam()(), {12, 4096});
  record_squares(bench);
  const std::int64_t doubled = bench.execute(compile(bench.task, bench.machine)).cycles;
  for (std::size_t i = 0; i < bench.a_values.size(); ++i) {
    ASSERT_EQ(bench.out_values[i], bench.a_values[i] * bench.a_values[i]);
  }
  EXPECT_LT(doubled, bench.execute(compile(bench.task, bench.machine, false)).cycles);
}

TEST_P(OnBothMachines, ATwofoldTensorKeepsWhatIsOnlyPartlyOverwritten) {
  Bench bench(GetParam()(), {64});
  const Tensor kept = bench.task.allocate(Type::float32, {64}, Buffering::twofold);
  bench.task.copy(kept, bench.a);
  bench.task.copy(bench.out, kept);
  bench.task.fill(kept.range(0, 32), {5});
  Floats expected = bench.a_values;
  std::fill_n(expected.begin(), 32, 5);
  EXPECT_EQ(bench.finish(kept), expected);
}

bool is_flag(const Instruction& instruction) {
  return instruction.opcode == Opcode::set_flag || instruction.opcode == Opcode::wait_flag;
}

TEST_P(OnBothMachines, DroppingAnyFlagIsCaught) {
  Bench bench(GetParam()(), {1, 64});
  record_squares(bench);
  const Code sound = compile(bench.task, bench.machine);
  ASSERT_EQ(std::ranges::count_if(sound.instructions, is_flag), 4);
  for (std::ptrdiff_t i = 0; i < std::ssize(sound.instructions); ++i) {
    if (!is_flag(sound.instructions[i])) continue;
    Code broken = sound;
    broken.instructions.erase(broken.instructions.begin() + i);
    const bool waits = sound.instructions[i].opcode == Opcode::wait_flag;
    EXPECT_MENTIONS(bench.error_from(broken), waits ? "unsynchronised hazard" : "deadlock");
  }
}

TEST_P(OnBothMachines, RandomProgramsComputeWhatTheyWouldInOrder) {
  for (Index seed = 0; seed < 20; ++seed) {
    Bench bench(GetParam()(), {256});
    bench.machine.control.event_ids = 1 + seed % 4;
    // The last tensor is the output, in global memory.
    std::vector<Tensor> tensors(4, bench.out);
    std::vector<Floats> mirror(4, bench.a_values);
    for (int k = 0; k < 3; ++k)
      tensors[k] = bench.task.allocate(Type::float32, {256}, Buffering::twofold);
    for (const Tensor& tensor : tensors) bench.task.copy(tensor, bench.a);
    Index draws = 0;
    const auto draw = [&](int below) {
      return int(std::abs(scrambled(seed, ++draws)) * 1e6) % below;
    };
    for (int step = 0; step < 60; ++step) {
      const int target = draw(4), source = (target + 1 + draw(3)) % 4;
      const int count = std::array{256, 128, 32, 7}[draw(4)], grain = draw(2) == 0 ? 1 : 32;
      const int to = draw(257 - count) / grain * grain, from = draw(257 - count) / grain * grain;
      const Tensor into = tensors[target].range(to, count),
                   out_of = tensors[source].range(from, count);
      const bool copies = draw(2) == 0;
      copies ? bench.task.copy(into, out_of) : bench.task.apply(subtract, into, out_of, into);
      for (int i = 0; i < count; ++i) {
        mirror[target][to + i] = mirror[source][from + i] - (copies ? 0 : mirror[target][to + i]);
      }
    }
    bench.execute(compile(bench.task, bench.machine));
    EXPECT_EQ(bench.out_values, mirror[3]) << seed;
  }
}

TEST(Machine, NamesTheRuleThatAnInstructionBreaks) {
  const auto error_after = [](const Machine& machine, Opcode opcode, auto change) {
    Bench bench(machine, {1, 64});
    record_squares(bench);
    Code code = compile(bench.task, machine);
    Instruction& found = *std::ranges::find(code.instructions, opcode, &Instruction::opcode);
    for (Operand& operand : found.operands) change(found, operand);
    return bench.error_from(code);
  };
  const auto with_length = [](Index n) { return [n](auto&, Operand& o) { o.elements = n; }; };
  const auto moved_by = [](int bytes) {
    return [bytes](auto&, Operand& o) { o.address += bytes; };
  };
  const Opcode vector = Opcode::elementwise;
  EXPECT_MENTIONS(error_after(mlu(), vector, with_length(3)), "multiple of 128 bytes");
  EXPECT_MENTIONS(error_after(mlu(), vector, moved_by(32)), "aligned to 64 bytes");
  EXPECT_MENTIONS(error_after(mlu(), vector, moved_by(384 * 1024)), "outside the 393216 bytes");
  EXPECT_MENTIONS(error_after(mlu(), Opcode::copy, [](auto& i, auto&) { i.segments = 65537; }),
                  "at most 65536 segments");
  EXPECT_MENTIONS(error_after(mlu(), Opcode::copy, [](auto& i, auto&) { i.pipe = Pipe::move; }),
                  "move does not copy from ddr");
  EXPECT_MENTIONS(error_after(ascend(), vector, with_length(256 * 64)), "at most 65280 bytes");
  EXPECT_MENTIONS(error_after(ascend(), Opcode::copy, with_length(7)), "blocks of 32 bytes");
  EXPECT_MENTIONS(error_after(ascend(), Opcode::set_flag, [](auto& i, auto&) { i.event = 4; }),
                  "from 0 to 3");
}

TEST(Machine, RefusesRacesBetweenCoresAndRaggedLaunches) {
  Bench bench(mlu(), {1, 64});
  record_squares(bench);
  const auto same_rows = [&](int) { return compile(bench.task, bench.machine); };
  EXPECT_THROW(run(bench.machine, {16, same_rows}, bench.global), ProgramError);
  const auto nothing = [](int) { return Code{}; };
  EXPECT_NO_THROW(run(bench.machine, {16, nothing}, bench.global));
  EXPECT_THROW(run(bench.machine, {6, nothing}, bench.global), ProgramError);
}

TEST(Machine, TheAscendsCopiesOverlapOnOnePipeAndAcrossTwo) {
  const auto cycles = [](int loads, int stores) {
    std::vector<float> data(8 * 1024);
    GlobalMemory global;
    const Tensor rows = global.bind(std::span(data), {8, 1024});
    Task task;
    const Tensor local = task.allocate(Type::float32, {8, 1024});
    for (int i = 0; i < loads; ++i) task.copy(local.at(i), rows.at(i));
    for (int i = 4; i < 4 + stores; ++i) task.copy(rows.at(i), local.at(i));
    const Machine machine = ascend();
    return run(machine, {.code = [&](int) { return compile(task, machine); }}, global).cycles;
  };
  // 4096 bytes at 32 a cycle, with one start of 300 cycles for them all.
  EXPECT_EQ(cycles(4, 0), 10000 + 100 + 1 + 300 + 4 * 128);
  EXPECT_LT(cycles(4, 4), cycles(4, 0) + 128);
}

TEST(Machine, TimesOneCopyAsItsFiguresSay) {
  Bench bench(mlu(), {8192});
  bench.task.copy(bench.task.allocate(Type::float32, {8192}), bench.a);
  // The launch, the task's start, the issue, the DMA's start, and 32 KiB at 32 bytes a cycle.
  EXPECT_EQ(bench.execute(compile(bench.task, bench.machine)).cycles, 10000 + 100 + 1 + 300 + 1024);
}

TEST(Cube, GemmMatchesTheHost) {
  for (const Index tile : {16, 32}) {
    const Floats left = small_numbers(64 * 96, 1), right = small_numbers(96 * 32, 2);
    Floats product(64 * 32), expected(64 * 32);
    gemm(ascend(), {64, 96, 32, tile}, left, right, product);
    for (int i = 0; i < 64 * 32; ++i) {
      for (int k = 0; k < 96; ++k) expected[i] += left[i / 32 * 96 + k] * right[k * 32 + i % 32];
    }
    EXPECT_EQ(product, expected);
    EXPECT_THROW(gemm(mlu(), {64, 96, 32, tile}, left, right, product), ProgramError);
  }
}

TEST_P(OnBothMachines, ATriangleTimesItsInverseIsTheIdentity) {
  constexpr int n = 32;
  Floats matrix = small_numbers(n * n, 3), inverse(n * n);
  for (int i = 0; i < n; ++i) matrix[i * n + i] = 50 + i;
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    const Machine machine = GetParam()();
    invert_triangle(machine, triangle, n, machine.clusters == 4 ? 1 : 4, matrix, inverse);
    for (int i = 0; i < n * n; ++i) {
      double entry = 0;
      for (int k = 0; k < n; ++k) {
        const bool inside = triangle == Triangle::lower ? k <= i / n : k >= i / n;
        if (inside) entry += double{matrix[i / n * n + k]} * inverse[k * n + i % n];
      }
      ASSERT_NEAR(entry, i / n == i % n ? 1 : 0, 1e-6);
    }
  }
}

}  // namespace
}  // namespace diasolve::tensor

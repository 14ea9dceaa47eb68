// Steps of 1/2 on 2 x' + 3 x = 1 and its second-order kin, from x = 1, worked by hand.

#include <cmath>

#include "solver/run/evolve.hpp"
#include "support/collective.hpp"
#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

struct Constant final : InputSignal {
  void evaluate(double, std::span<double> inputs) const override { std::ranges::fill(inputs, 1); }
  void describe(double, double, std::span<Stretch> inputs) const override {
    std::ranges::fill(inputs, Stretch{1, 1});
  }
  double hertz() const override { return 0; }
  void require_until(double) const override {}
  double longest_step(double) const override { return INFINITY; }
  double peak() const override { return 1; }
  std::uint64_t fingerprint(double) const override { return 0; }
};

Model released(const Whole& stiffness, const Values& initial, int order = 1) {
  Model model{MPI_COMM_WORLD, order, stiffness.mine(), {}, {}, {}, {}, {}, {share_of(initial)}};
  if (order == 2) model.initial.emplace_back(model.initial[0].size());
  return model;
}

Model scalar(int order, double damping = 0) {
  Model model = released(dense({{3}}), {1}, order);
  model.mass = dense({{2}}).mine();
  if (damping != 0) model.damping = dense({{damping}}).mine();
  model.input_matrix = dense({{1}}).mine();
  model.signal = std::make_shared<Constant>();
  return model;
}

Values after(Model model, const std::string& method, std::int64_t steps, double size = 0.5,
             const std::optional<std::string>& preconditioner = {}) {
  struct : RunObserver {
    void snapshot(double, Values state) override { last = std::move(state); }
    Values last;
  } observer;
  const EvolveSettings settings{
      {device_named("host")},
      {.method = method, .final_time = INFINITY, .solver = {.preconditioner = preconditioner}},
      size,
      steps,
      {.snapshot_every = steps}};
  EXPECT_TRUE(evolve(std::move(model), settings, observer).solve->converged);
  return gather_all<double>(MPI_COMM_WORLD, observer.last);
}

TEST(Steps, OfBackwardEuler) {
  // (4 + 3) next = 4 x + 1.
  EXPECT_NEAR(after(scalar(1), "beuler", 1)[0], 5.0 / 7, 1e-15);
  EXPECT_NEAR(after(scalar(1), "beuler", 2)[0], 27.0 / 49, 1e-15);
}

TEST(Steps, OfCrankNicolson) {
  // (4 + 3/2) next = (4 - 3/2) x + 1.
  EXPECT_NEAR(after(scalar(1), "cn", 1)[0], 7.0 / 11, 1e-15);
  EXPECT_NEAR(after(scalar(1), "cn", 2)[0], 57.0 / 121, 1e-15);
}

TEST(Steps, OfRungeKutta) {
  // x - 1/3 is multiplied by 1 + z + z²/2 + z³/6, which is 59/128 for z = -3/4.
  EXPECT_NEAR(after(scalar(1), "rk", 1)[0], 1.0 / 3 + 2.0 / 3 * 59 / 128, 1e-15);
}

TEST(Steps, OfNewmark) {
  // With a = -1 at the start: x = 1 + (a - 1)/16, v = (a - 1)/4 and 2a + v + 3x = 1, so a = -25/39.
  EXPECT_NEAR(after(scalar(2, 1), "newmark", 1)[0], 35.0 / 39, 1e-15);
}

TEST(Steps, OfLeapfrog) {
  // x = 1 - 1/8. Then a = (1 - 21/8)/2, and x = 2 (7/8) - 1 + a/4.
  EXPECT_EQ(after(scalar(2), "leapfrog", 1)[0], 7.0 / 8);
  EXPECT_EQ(after(scalar(2), "leapfrog", 2)[0], 35.0 / 64);
}

TEST(Steps, OfSdirk) {
  // After its longer start, x - 1/3 is multiplied by (1 + (1 - 2g) z)/(1 - g z)², for z = -3/4.
  const double g = 1 - std::sqrt(0.5);
  const double first = after(scalar(1), "sdirk", 1)[0] - 1.0 / 3;
  EXPECT_NEAR(first, 2.0 / 3 * std::exp(-0.75), 0.005);
  EXPECT_NEAR((after(scalar(1), "sdirk", 2)[0] - 1.0 / 3) / first,
              (1 - 0.75 * (1 - 2 * g)) / std::pow(1 + 0.75 * g, 2), 1e-14);
}

/// All that a run of leapfrog shows: each step's outputs, the snapshots, and the peaks.
Values leapfrog_record(const Whole& stiffness, int factors, int block_steps, int threads = 1,
                       const std::string& kernel = "auto") {
  struct : RunObserver {
    void sample(double, std::span<const double> outputs) override {
      seen.insert(seen.end(), outputs.begin(), outputs.end());
    }
    void snapshot(double, Values state) override {
      sample(0, gather_all<double>(MPI_COMM_WORLD, state));
    }
    Values seen;
  } observer;
  const GlobalIndex size = stiffness.size();
  const auto diagonal = [&](int seed, double least) {
    Whole matrix;
    for (const double value : noise(size, seed)) {
      matrix.rows.push_back({{matrix.size(), least + std::abs(value)}});
    }
    return matrix.mine();
  };
  Model model = released(stiffness, noise(size, 1), 2);
  if (factors > 0) model.mass = diagonal(2, 1);
  if (factors > 1) model.damping = diagonal(3, 0);
  model.input_matrix = diagonal(4, 0);
  model.output_matrix = diagonal(5, 1);
  model.signal = std::make_shared<Constant>();
  EvolveSettings settings{{device_named("host")},
                          {.method = "leapfrog", .final_time = 7.1, .block_steps = block_steps},
                          0.25};
  settings.device.request.threads = threads;
  settings.device.request.kernel = kernel;
  settings.recording = {.peak = true, .snapshot_every = 11};
  settings.estimates_error = false;
  struct : StateArchive {
    bool loading() const override { return false; }
    void vector(const std::string& name, std::span<double> rows) override {
      if (name == "peak") peaks.assign(rows.begin(), rows.end());
    }
    void scalar(const std::string&, double&) override {}
    void text(const std::string&, std::string&) override {}
    Values peaks;
  } archive;
  evolve(std::move(model), settings, observer).state(archive);
  observer.snapshot(0, archive.peaks);
  return observer.seen;
}

TEST(Blocks, ChangeNoBitAndAgreeWithPlainSteps) {
  Values uneven = noise(420, 6);
  for (double& scale : uneven) scale = 1 + scale / 4;
  int factors = 0;
  for (const Whole& stiffness :
       {diffusion({{93, 49, 1}}), diffusion({{19, 5, 11}}), diffusion({{701, 1, 1}}),
        diffusion({{20, 21, 1}}).scaled(uneven, uneven), diffusion({{2, 1, 1}})}) {
    const Values single = leapfrog_record(stiffness, ++factors % 3, 1);
    EXPECT_LT(error(single, leapfrog_record(stiffness, factors % 3, 1, 1, "csr_merge")), 1e-14);
    EXPECT_TRUE(single == leapfrog_record(stiffness, factors % 3, 0)) << factors;
    EXPECT_TRUE(single == leapfrog_record(stiffness, factors % 3, 7)) << factors;
    // Threads change the sums of the first, plain step.
    const Values threaded = leapfrog_record(stiffness, factors % 3, 3, 3);
    EXPECT_LT(error(single, threaded), 1e-14);
    EXPECT_TRUE(threaded == leapfrog_record(stiffness, factors % 3, 1, 3)) << factors;
  }
}

TEST(StepClock, EndsOnTheFinalTimeWithOneShortStep) {
  StepClock clock(0.4, false, 1, 100);
  Values ends;
  while (!clock.finished()) {
    clock.take(clock.next(INFINITY));
    ends.push_back(clock.time());
  }
  EXPECT_EQ(ends, (Values{0.4, 0.8, 1}));
}

TEST(StepClock, NoticesStepsThatWouldNeverEndTheRun) {
  for (const double size : {1e-7, 1e-12}) {
    StepClock clock(size, true, 1, 20000);
    while (!clock.finished() && !clock.collapsed()) clock.take(clock.next(INFINITY));
    EXPECT_EQ(clock.collapsed(), size == 1e-12);
  }
}

/// The slowest mode of a rod of 20 points, whose rate is 2 - 2 cos(π/21).
Values slowest_mode() {
  Values mode(20);
  for (int i = 0; i < 20; ++i) mode[i] = std::sin(M_PI * (i + 1) / 21);
  return mode;
}
const double slowest_rate = 2 - 2 * std::cos(M_PI / 21);

TEST(Tolerance, IsOnTheChangeSoThatShortStepsAddUp) {
  for (const std::string method : {"cn", "beuler", "bdf"}) {
    const Values x =
        after(released(diffusion({{20, 1, 1}}), slowest_mode()), method, 200, 1e-8, "jacobi");
    EXPECT_NEAR((1 - x[9] / slowest_mode()[9]) / (2e-6 * slowest_rate), 1, 1e-4) << method;
  }
  const Values x =
      after(released(diffusion({{20, 1, 1}}), slowest_mode(), 2), "newmark", 200, 1e-5, "jacobi");
  EXPECT_NEAR((1 - x[9] / slowest_mode()[9]) / (2e-6 * slowest_rate), 1, 1e-4);
}

TEST(Tolerance, LetsASlowDecayDecay) {
  const Values x = after(released(dense({{2e-3}}), {1}), "cn", 2000, 1e-6);
  EXPECT_NEAR((1 - x[0]) / -std::expm1(-4e-6), 1, 1e-6);
}

TEST(Tolerance, LetsNoLargeUnknownFreezeTheSmallOnes) {
  const Whole rod = diffusion({{20, 1, 1}});
  const Values rough = noise(20, 1);
  const Values alone = after(released(rod, rough), "cn", 20, 0.5, "jacobi");
  for (const double rate : {0.0, 0.3}) {
    for (const double large : {1e9, 1e14}) {
      Values initial = rough;
      initial.push_back(large);
      const Values x =
          after(released(rod.beside(dense({{rate}})), initial), "cn", 20, 0.5, "jacobi");
      EXPECT_LT(error(x, alone), 1e-5) << rate << " " << large;
      EXPECT_NEAR(x.back() / large, std::pow((4 - rate) / (4 + rate), 20), 1e-7);
    }
  }
}

}  // namespace
}  // namespace diasolve

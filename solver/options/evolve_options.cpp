#include "solver/options/evolve_options.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "solver/options/options.hpp"
#include "solver/options/solver_options.hpp"
#include "solver/petsc/options.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

using Kind = Option::Kind;
constexpr double above_zero = std::numeric_limits<double>::min();

Option positive(std::string name, std::string help) {
  return {
      .name = std::move(name), .kind = Kind::real, .help = std::move(help), .least = above_zero};
}

Option method_choice() {
  std::vector<std::string> methods = first_order_methods();
  for (const std::string& method : second_order_methods()) {
    if (std::ranges::count(methods, method) == 0) methods.push_back(method);
  }
  return {.name = "-ts_type",
          .kind = Kind::choice,
          .help = "sdirk; beuler, cn, theta, bdf or rk; newmark or leapfrog for -order 2 [chosen]",
          .choices = methods,
          .placeholder = "NAME"};
}

const Option method_option = method_choice();
const Option step_option = positive("-ts_dt", "the step [chosen]");
const Option step_synonym = positive("-ts_time_step", "the same as -ts_dt");
const Option final_time_option = positive("-ts_max_time", "the time to reach");
const Option most_steps_option{.name = "-ts_max_steps",
                               .kind = Kind::integer,
                               .help = "the most steps to take, in all",
                               .least = 0};
const Option relative_error{
    .name = "-ts_rtol",
    .kind = Kind::real,
    .help = "choose the steps for this relative error [1e-4 without -ts_dt]",
    .least = 0};
const Option absolute_error{.name = "-ts_atol",
                            .kind = Kind::real,
                            .help = "choose the steps for this absolute error",
                            .least = 0};
const Option radius_option{
    .name = "-ts_alpha_radius",
    .kind = Kind::real,
    .help = "newmark keeps this share of the highest frequencies each step [1]",
    .least = 0,
    .most = 1};
const Option snapshot_option{.name = "-snapshot_every",
                             .kind = Kind::integer,
                             .help = "keep x at the start and every N steps",
                             .least = 1};
const Option record_option{.name = "-record",
                           .help = "also keep the outputs' rates, or each unknown's largest |x|",
                           .placeholder = "velocity,acceleration,peak"};
const Option estimate_option{.name = "-ts_estimate_error",
                             .kind = Kind::flag,
                             .fallback = "true",
                             .help = "give time_error for fixed steps; false saves its work"};
const Option block_option{.name = "-ts_block_steps",
                          .kind = Kind::integer,
                          .help = "leapfrog steps to take while rows are in cache [chosen]",
                          .least = 1,
                          .most = 64};

Recording recording(const Settings& settings, int order) {
  Recording wanted;
  if (settings.has(snapshot_option)) wanted.snapshot_every = settings.integer(snapshot_option);
  if (!settings.has(record_option)) return wanted;
  std::istringstream words(settings.text(record_option) + ',');
  for (std::string word; std::getline(words, word, ',');) {
    bool* const flag = word == "velocity"       ? &wanted.velocity
                       : word == "acceleration" ? &wanted.acceleration
                       : word == "peak"         ? &wanted.peak
                                                : nullptr;
    if (!flag)
      throw InputError("-record: " + unknown_name(word, std::vector<std::string>{
                                                            "velocity", "acceleration", "peak"}));
    if (order == 1 && word != "peak")
      throw InputError("-record " + word + " is for a system of -order 2");
    *flag = true;
  }
  return wanted;
}

std::optional<double> given(const Settings& settings, const Option& option) {
  return settings.has(option) ? std::optional(settings.real(option)) : std::nullopt;
}

bool is_adaptive(const Settings& settings) {
  if (const std::optional<std::string> type = find_option("-ts_adapt_type")) return *type != "none";
  return settings.has(relative_error) || settings.has(absolute_error);
}

double final_time(const Settings& settings, const UsualRun& usual) {
  if (settings.has(final_time_option)) return settings.real(final_time_option);
  if (settings.has(most_steps_option) && !is_adaptive(settings))
    return std::numeric_limits<double>::infinity();
  if (usual.final_time) return *usual.final_time;
  throw InputError(is_adaptive(settings) ? "steps that meet a tolerance need -ts_max_time"
                                         : "say how far to go, with -ts_max_time or -ts_max_steps");
}

double step_size(const Settings& settings, const UsualRun& usual) {
  if (settings.has(step_option) && settings.has(step_synonym) &&
      settings.real(step_option) != settings.real(step_synonym)) {
    throw InputError("-ts_dt and -ts_time_step are one option, and were given two values");
  }
  if (settings.has(step_option)) return settings.real(step_option);
  if (settings.has(step_synonym)) return settings.real(step_synonym);
  return is_adaptive(settings) ? 0 : usual.step;
}

}  // namespace

std::vector<Option> evolve_step_options() {
  return {method_option,     step_option,    step_synonym,    final_time_option,
          most_steps_option, relative_error, absolute_error,  estimate_option,
          radius_option,     block_option,   snapshot_option, record_option};
}

EvolveSettings evolve_settings(MPI_Comm comm, const Settings& settings, int order,
                               const UsualRun& usual) {
  for (const Option& option : {step_option, step_synonym, final_time_option, most_steps_option}) {
    check(PetscOptionsClearValue(nullptr, option.name.c_str()));
  }
  for (const char* name : {"-ts_init_time", "-ts_final_time", "-ts_time_span", "-ts_eval_times"}) {
    if (find_option(name))
      throw InputError(std::string(name) +
                       " does not apply: a run goes from time 0 to -ts_max_time");
  }
  const std::optional<double> absolute = given(settings, absolute_error);
  const double relative = given(settings, relative_error).value_or(absolute ? 0 : 1e-4);
  if (relative == 0 && absolute.value_or(0) == 0)
    throw InputError("one of -ts_rtol and -ts_atol must be above 0");
  EvolveSettings evolve{options::run_settings(comm, settings),
                        {.method = settings.text(method_option),
                         .adaptive = is_adaptive(settings),
                         .final_time = final_time(settings, usual),
                         .relative_error = relative,
                         .absolute_error = absolute,
                         .spectral_radius = given(settings, radius_option),
                         .customise = [](TS ts) { check(TSSetFromOptions(ts)); }},
                        step_size(settings, usual)};
  if (settings.has(most_steps_option)) evolve.most_steps = settings.integer(most_steps_option);
  // Only newmark has one.
  if (evolve.stepper.spectral_radius && evolve.stepper.method.empty() && order == 2)
    evolve.stepper.method = "newmark";
  if (settings.has(block_option))
    evolve.stepper.block_steps = static_cast<int>(settings.integer(block_option));
  if (settings.has(options::checkpoint_every))
    evolve.pause_every = settings.integer(options::checkpoint_every);
  evolve.recording = recording(settings, order);
  evolve.estimates_error = settings.flag(estimate_option);
  return evolve;
}

}  // namespace diasolve

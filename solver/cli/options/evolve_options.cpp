#include "solver/cli/options/evolve_options.hpp"

#include <limits>

#include "solver/cli/options/solver_options.hpp"
#include "solver/petsc/options.hpp"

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
  for (const std::string& method : second_order_methods()) methods.push_back(method);
  return {.name = "-ts_type",
          .kind = Kind::choice,
          .help = "beuler, cn, theta, bdf or rk [cn]; newmark or leapfrog for -order 2 [newmark]",
          .choices = methods,
          .placeholder = "NAME"};
}

const Option method_option = method_choice();
const Option step_option = positive("-ts_dt", "the step");
const Option step_synonym = positive("-ts_time_step", "the same as -ts_dt");
const Option final_time_option = positive("-ts_max_time", "the time to reach");
const Option most_steps_option{.name = "-ts_max_steps",
                               .kind = Kind::integer,
                               .help = "the most steps to take, in all",
                               .least = 0};
const Option relative_error{.name = "-ts_rtol",
                            .kind = Kind::real,
                            .help = "adapt the steps to this relative error",
                            .least = 0};
const Option absolute_error{.name = "-ts_atol",
                            .kind = Kind::real,
                            .help = "adapt the steps to this absolute error",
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

std::optional<double> given(const Settings& settings, const Option& option) {
  return settings.has(option) ? std::optional(settings.real(option)) : std::nullopt;
}

bool is_adaptive(const Settings& settings) {
  if (const std::optional<std::string> type = find_option("-ts_adapt_type")) return *type != "none";
  return settings.has(relative_error) || settings.has(absolute_error);
}

double final_time(const Settings& settings, const std::optional<UsualRun>& usual) {
  if (settings.has(final_time_option)) return settings.real(final_time_option);
  if (settings.has(most_steps_option) && !is_adaptive(settings))
    return std::numeric_limits<double>::infinity();
  if (usual) return usual->final_time;
  throw InputError(is_adaptive(settings) ? "adaptive steps need -ts_max_time"
                                         : "say how far to go, with -ts_max_time or -ts_max_steps");
}

double step_size(const Settings& settings, const std::optional<UsualRun>& usual) {
  if (settings.has(step_option) && settings.has(step_synonym) &&
      settings.real(step_option) != settings.real(step_synonym)) {
    throw InputError("-ts_dt and -ts_time_step are one option, and were given two values");
  }
  if (settings.has(step_option)) return settings.real(step_option);
  if (settings.has(step_synonym)) return settings.real(step_synonym);
  if (is_adaptive(settings)) return final_time(settings, usual);
  if (usual) return usual->step;
  throw InputError("give the step with -ts_dt, or have it adapt with -ts_rtol");
}

}  // namespace

std::vector<Option> evolve_step_options() {
  return {method_option,  step_option,    step_synonym,  final_time_option, most_steps_option,
          relative_error, absolute_error, radius_option, snapshot_option};
}

EvolveSettings evolve_settings(const Session& session, int order,
                               const std::optional<UsualRun>& usual) {
  const Settings& settings = session.settings;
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
  EvolveSettings evolve{options::run_settings(session),
                        {.method = settings.has(method_option) ? settings.text(method_option)
                                   : order == 1                ? "cn"
                                                               : "newmark",
                         .adaptive = is_adaptive(settings),
                         .final_time = final_time(settings, usual),
                         .relative_error = relative,
                         .absolute_error = absolute,
                         .spectral_radius = given(settings, radius_option),
                         .customise = [](TS ts) { check(TSSetFromOptions(ts)); }},
                        step_size(settings, usual)};
  if (settings.has(most_steps_option)) evolve.most_steps = settings.integer(most_steps_option);
  if (settings.has(snapshot_option)) evolve.snapshot_every = settings.integer(snapshot_option);
  return evolve;
}

}  // namespace diasolve

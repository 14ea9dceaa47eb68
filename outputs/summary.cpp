#include "outputs/summary.hpp"

#include <algorithm>

#include "outputs/json.hpp"

namespace diasolve {
namespace {

Json as_json(const Summary& summary) {
  Json json{{"command", summary.command},          {"matrix", summary.matrix.source},
            {"rows", summary.matrix.rows},         {"columns", summary.matrix.columns},
            {"nonzeros", summary.matrix.nonzeros}, {"ranks", summary.devices.size()}};
  if (const auto& evolve = summary.evolve) {
    json.update({{"method", evolve->method}, {"steps", evolve->steps}, {"time", evolve->time}});
    if (evolve->step) json["step_size"] = *evolve->step;
    if (evolve->time_error) json["time_error"] = *evolve->time_error;
    if (evolve->rounding_error) json["rounding_error"] = *evolve->rounding_error;
  }
  if (const auto& solve = summary.solve) {
    json.update({{"solver", solve->solver},
                 {"preconditioner", solve->preconditioner},
                 {"converged", solve->converged},
                 {"reason", solve->reason},
                 {"iterations", solve->iterations},
                 {"residual", solve->residual},
                 {"tolerance", solve->tolerance},
                 {"resumed_from", solve->resumed_from},
                 {"fell_back", solve->fell_back}});
    if (!solve->choice.empty()) json["choice"] = solve->choice;
    if (!solve->grid.empty()) json["solver_grid"] = solve->grid;
    if (!solve->advice.empty()) json["advice"] = solve->advice;
  }
  if (std::ranges::any_of(summary.devices, &DeviceReport::simulated)) {
    json.update({{"simulated_seconds", summary.simulated_seconds}, {"joules", summary.joules}});
  }
  if (const std::optional<JobCost> cost = cost_of_job(summary.devices)) {
    json["modelled"] = to_json(*cost);
    if (const std::string caveat = caveat_of(summary, *cost); !caveat.empty()) {
      json["modelled"]["caveat"] = caveat;
    }
  }
  json["seconds"] = to_json(summary.seconds);
  json["devices"] = Json::array();
  for (const DeviceReport& device : summary.devices) json["devices"].push_back(to_json(device));
  return json;
}

}  // namespace

std::string caveat_of(const Summary& summary, const JobCost& cost) {
  std::string text = summary.account_starts_late ? "it counts only from the resume" : "";
  if (!cost.has_library_work) return text;
  return text + (text.empty() ? "" : "; ") +
         "PETSc's own work is priced from its count of flops, which leaves out its messages and "
         "packages such as hypre and MUMPS";
}

std::string summary_json(const Summary& summary) { return to_text(as_json(summary)) + '\n'; }

void add_summary(Document& document, const Summary& summary) {
  add_head(document, as_json(summary), summary.options, summary.matrix);
}

}  // namespace diasolve

#include "outputs/json.hpp"

#include <bit>
#include <cmath>

#include "support/version.hpp"

namespace diasolve {
namespace {

using LedgerNumbers = std::array<double, sizeof(Ledger) / sizeof(double)>;

template <class Key>
Json nonzero_members(const Tally<Key>& tally) {
  Json json = Json::object();
  for (const Key key : all_of_kind<Key>()) {
    if (tally[key] != 0) json[std::string(name_of(key))] = tally[key];
  }
  return json;
}

Json roofline_json(const JobCost::Use& use) {
  Json json{{"operations_per_second", use.roofline.operations},
            {"bytes_per_second", use.roofline.bytes}};
  if (use.cache_bytes_per_second > 0) json["cache_bytes_per_second"] = use.cache_bytes_per_second;
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    const auto [operations, bytes, seconds] = use.phases[phase];
    if (seconds == 0) continue;
    json["phases"][std::string(name_of(phase))] = {
        {"operations", operations}, {"bytes", bytes}, {"seconds", seconds}};
  }
  return json;
}

}  // namespace

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void add_attributes(Document& document, const std::string& path, const Json& json) {
  for (const auto& member : json.items()) {
    const Json& value = member.value();
    const auto add = [&](auto typed) {
      document.attributes.push_back({path, member.key(), std::move(typed)});
    };
    if (value.is_structured()) {
      add_attributes(document, (path == "/" ? path : path + '/') + member.key(), value);
    } else if (value.is_boolean()) {
      add(value.get<bool>());
    } else if (value.is_number_integer()) {
      add(value.get<std::int64_t>());
    } else if (value.is_number()) {
      add(value.get<double>());
    } else if (value.is_string()) {
      add(Json::parse(to_text(value)).get<std::string>());
    }
  }
}

void add_head(Document& document, Json printed, const std::string& options,
              const MatrixPortrait& matrix) {
  printed.update({{"version", program_version}, {"options", options}});
  // This file is still being written.
  printed["seconds"].erase("write");
  add_attributes(document, "/", printed);
  Json facts{{"source", matrix.source},       {"rows", matrix.rows},
             {"columns", matrix.columns},     {"nonzeros", matrix.nonzeros},
             {"bandwidth", matrix.bandwidth}, {"longest_row", matrix.longest_row}};
  if (matrix.symmetric) facts["symmetric"] = *matrix.symmetric;
  add_attributes(document, "/matrix", facts);
  document.wholes.push_back({"/matrix/density", matrix.picture, matrix.picture_columns, true});
  document.wholes.push_back({"/matrix/offsets", matrix.offsets, 0, true});
  document.wholes.push_back({"/matrix/offset_counts", matrix.offset_counts, 0, true});
}

Json to_json(const Timings& seconds) {
  return {{"read", seconds.read},
          {"plan", seconds.plan},
          {"solve", seconds.solve},
          {"write", seconds.write}};
}

Json to_json(const Plan& plan) {
  Json candidates = Json::array();
  for (const Candidate& candidate : plan.candidates) {
    Json& entry = candidates.emplace_back(Json{
        {"kernel", candidate.kernel}, {"bytes", candidate.bytes}, {"padding", candidate.padding}});
    if (!candidate.refusal.empty()) entry["refusal"] = candidate.refusal;
    if (candidate.seconds > 0) entry["seconds"] = candidate.seconds;
  }
  return {{"kernel", plan.kernel}, {"reason", plan.reason},   {"storage", plan.storage},
          {"bytes", plan.bytes},   {"padding", plan.padding}, {"candidates", candidates}};
}

Json to_json(const DeviceReport& report) {
  const MultiplyTotals& totals = report.totals;
  Json json{{"device", report.device},
            {"kernel", report.plan.kernel},
            {"rows", report.rows},
            {"nonzeros", report.nonzeros},
            {"multiplies", totals.multiplies},
            {"host_multiplies", totals.host_multiplies},
            {"host_vector_operations", totals.host_vector_operations},
            {"multiply_seconds", totals.multiply_seconds},
            {"halo_seconds", totals.halo_seconds}};
  if (report.simulated) {
    const SimulatedCost& cost = totals.simulated;
    json.update(
        {{"cycles", cost.cycles},
         {"simulated_seconds", cost.seconds},
         {"joules", cost.joules},
         {"gflops_per_watt", cost.joules > 0 ? 1e-9 * totals.device_flops / cost.joules : 0},
         {"link_bytes", cost.link_bytes},
         {"link_seconds", cost.link_seconds},
         {"figures", Json::object()}});
    for (const Figure& figure : cost.figures) json["figures"][figure.name] = figure.value;
  }
  if (totals.link_bytes > 0) json["link_bytes"] = totals.link_bytes;
  json["plan"] = to_json(report.plan);
  return json;
}

Json to_json(const Tally<Component>& parts) {
  Json json;
  for (const Component part : all_of_kind<Component>())
    json[std::string(name_of(part))] = parts[part];
  json["total"] = parts.total();
  return json;
}

Json to_json(const JobCost& cost) {
  Json json{{"seconds", to_json(by_component(cost.seconds))},
            {"joules", to_json(cost.joules)},
            {"overlapped_seconds", nonzero_members(cost.overlapped_seconds)},
            {"limit", name_of(limit_of(cost.seconds))},
            {"phases", Json::object()}};
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    const auto& [seconds, work] = cost.phases[phase];
    if (seconds.total() == 0) continue;
    json["phases"][std::string(name_of(phase))] = {{"seconds", to_json(by_component(seconds))},
                                                   {"limit", name_of(limit_of(seconds))},
                                                   {"resources", nonzero_members(seconds)},
                                                   {"work", nonzero_members(work)}};
  }
  for (const auto& [name, use] : cost.machines) json["rooflines"][name] = roofline_json(use);
  return json;
}

Json as_record(const DeviceReport& report) {
  Json json = to_json(report);
  json["ledger"] = std::bit_cast<LedgerNumbers>(report.totals.modelled);
  return json;
}

DeviceReport device_report_from(const Json& json) {
  const Json& plan = json.at("plan");
  DeviceReport report{
      .device = json.at("device"),
      .simulated = json.contains("cycles"),
      .rows = json.at("rows"),
      .nonzeros = json.at("nonzeros"),
      .plan = {.kernel = plan.at("kernel"),
               .reason = plan.at("reason"),
               .storage = plan.at("storage"),
               .bytes = plan.at("bytes"),
               .padding = plan.at("padding")},
      .totals = {.multiplies = json.at("multiplies"),
                 .host_multiplies = json.at("host_multiplies"),
                 .host_vector_operations = json.value("host_vector_operations", std::int64_t{0}),
                 .multiply_seconds = json.at("multiply_seconds"),
                 .halo_seconds = json.at("halo_seconds")}};
  for (const Json& candidate : plan.at("candidates")) {
    report.plan.candidates.push_back({.kernel = candidate.at("kernel"),
                                      .bytes = candidate.at("bytes"),
                                      .padding = candidate.at("padding"),
                                      .refusal = candidate.value("refusal", ""),
                                      .seconds = candidate.value("seconds", 0.0)});
  }
  if (json.contains("ledger") && json["ledger"].size() == LedgerNumbers().size()) {
    report.totals.modelled = std::bit_cast<Ledger>(json["ledger"].get<LedgerNumbers>());
  }
  if (!report.simulated) {
    report.totals.link_bytes = json.value("link_bytes", std::int64_t{0});
    return report;
  }
  report.totals.simulated = {.cycles = json.at("cycles"),
                             .seconds = json.at("simulated_seconds"),
                             .joules = json.at("joules"),
                             .link_bytes = json.at("link_bytes"),
                             .link_seconds = json.at("link_seconds")};
  report.totals.device_flops =
      std::round(1e9 * json.at("gflops_per_watt").get<double>() * report.totals.simulated.joules);
  for (const auto& figure : json.at("figures").items()) {
    report.totals.simulated.figures.push_back({figure.key(), figure.value()});
  }
  return report;
}

}  // namespace diasolve

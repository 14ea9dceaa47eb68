#include "outputs/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "outputs/json.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

/// The figures that follow from a row's time, where they are known. Padding counts for no flops.
struct Rates {
  std::optional<double> gflops;
  std::optional<double> speedup;
  std::optional<double> gflops_per_watt;
  std::optional<double> gflops_per_mm2;
};

Rates rates_of(const ComparedKernel& row, const Comparison& comparison) {
  const auto per = [](double amount, double unit) {
    return unit > 0 ? std::optional(amount / unit) : std::nullopt;
  };
  const double gigaflops = 2e-9 * static_cast<double>(comparison.matrix.nonzeros);
  Rates rates{.gflops = per(gigaflops, row.seconds)};
  if (!row.simulated) rates.speedup = per(comparison.results.front().seconds, row.seconds);
  if (!row.cost) return rates;
  rates.gflops_per_watt = per(gigaflops, row.cost->joules);
  for (const Figure& figure : row.cost->figures) {
    if (figure.name == "area_mm2_seconds") rates.gflops_per_mm2 = per(gigaflops, figure.value);
  }
  return rates;
}

Json as_json(const ComparedKernel& row, const Comparison& comparison) {
  Json json{{"device", row.device}, {"kernel", row.kernel}, {"simulated", row.simulated},
            {"chosen", row.chosen}, {"bytes", row.bytes},   {"padding", row.padding}};
  if (!row.refusal.empty()) {
    json["refusal"] = row.refusal;
    return json;
  }
  json["error"] = row.error;
  json[row.simulated ? "simulated_seconds" : "seconds"] = row.seconds;
  const auto add = [&json](const char* name, std::optional<double> rate) {
    if (rate) json[name] = *rate;
  };
  const Rates rates = rates_of(row, comparison);
  add("gflops", rates.gflops);
  add("speedup", rates.speedup);
  add("gflops_per_watt", rates.gflops_per_watt);
  add("gflops_per_mm2", rates.gflops_per_mm2);
  if (const auto& cost = row.cost) {
    json.update(
        {{"cycles", cost->cycles}, {"joules", cost->joules}, {"link_seconds", cost->link_seconds}});
  }
  if (const auto& cost = row.modelled) {
    json["modelled"] = {{"seconds", to_json(by_component(cost->seconds))},
                        {"joules", to_json(cost->joules)},
                        {"limit", name_of(limit_of(cost->seconds))}};
  }
  return json;
}

Json as_json(const Comparison& comparison) {
  const MatrixPortrait& matrix = comparison.matrix;
  Json json{{"command", "compare"},          {"matrix", matrix.source},
            {"rows", matrix.rows},           {"columns", matrix.columns},
            {"nonzeros", matrix.nonzeros},   {"ranks", 1},
            {"threads", comparison.threads}, {"seconds", to_json(comparison.seconds)},
            {"results", Json::array()}};
  for (const ComparedKernel& row : comparison.results) {
    json["results"].push_back(as_json(row, comparison));
  }
  return json;
}

/// At least three significant digits, and no exponent.
std::string readable(std::optional<double> number) {
  if (!number) return "-";
  const double magnitude = *number > 0 ? std::floor(std::log10(*number)) : 2;
  return fmt::format("{:.{}f}", *number, static_cast<int>(std::clamp(2 - magnitude, 0.0, 7.0)));
}

std::string row_line(const ComparedKernel& row, const Comparison& comparison) {
  std::string text = fmt::format("{} {:<9} {:<18} {:>10} {:>10}", row.chosen ? '*' : ' ',
                                 row.device, row.kernel, readable_bytes(row.bytes), row.padding);
  if (!row.refusal.empty()) return fmt::format("{}  refused: {}\n", text, row.refusal);
  const Rates rates = rates_of(row, comparison);
  text += fmt::format(" {:>8.1e} {:>10} {:>8}", row.error, readable(1e6 * row.seconds),
                      readable(rates.gflops));
  text += row.simulated ? fmt::format(" {:>9} {:>11}", readable(rates.gflops_per_watt),
                                      readable(rates.gflops_per_mm2))
                        : fmt::format(" {:>9}", readable(rates.speedup));
  return fmt::format("{} {:>12}\n", text,
                     row.modelled ? readable(1e6 * row.modelled->seconds.total()) : "-");
}

std::string section(const Comparison& comparison, bool simulated, const std::string& title) {
  std::string lines;
  for (const ComparedKernel& row : comparison.results) {
    if (row.simulated == simulated) lines += row_line(row, comparison);
  }
  if (lines.empty()) return {};
  return fmt::format("\n{}\n  {:<9} {:<18} {:>10} {:>10} {:>8} {:>10} {:>8} {}  modelled/us\n{}",
                     title, "device", "kernel", "size", "padding", "error", "time/us", "GFLOPS",
                     simulated ? " GFLOPS/W  GFLOPS/mm2" : " over AIJ", lines);
}

}  // namespace

std::string comparison_table(const Comparison& comparison) {
  const MatrixPortrait& matrix = comparison.matrix;
  const std::string threads = comparison.threads == 1
                                  ? "one thread"
                                  : fmt::format("{} threads (AIJ on one)", comparison.threads);
  return fmt::format("matrix     {}: {} x {}, {}\n", matrix.source, matrix.rows, matrix.columns,
                     counted(matrix.nonzeros, "nonzero")) +
         section(comparison, false, "Measured: one multiply in double precision, on " + threads) +
         section(comparison, true, "Simulated: one multiply on the device, without its host link") +
         "\n* is the device's own choice. The error is the largest |y - A x| / (|A| |x|) of a "
         "row.\nThe modelled time is on the described machines, from x on the host to y on the "
         "host.\n";
}

std::string comparison_json(const Comparison& comparison) {
  Json json = as_json(comparison);
  json["devices"] = Json::array();
  if (comparison.first_device) json["devices"].push_back(to_json(*comparison.first_device));
  return to_text(json) + '\n';
}

Document comparison_document(const Comparison& comparison) {
  Document document;
  add_head(document, as_json(comparison), comparison.options, comparison.matrix);
  return document;
}

}  // namespace diasolve

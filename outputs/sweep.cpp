#include "outputs/sweep.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "outputs/json.hpp"

namespace diasolve {
namespace {

using Cells = std::vector<std::string>;

/// Over the first point that differs from this one in the last name alone.
std::optional<double> speedup_of(const Sweep& sweep, const SweepPoint& point) {
  const SweepPoint& first = *std::ranges::find_if(sweep.points, [&](const SweepPoint& other) {
    return std::equal(other.values.begin(), other.values.end() - 1, point.values.begin());
  });
  if (!first.cost || !point.cost || !first.converged || !point.converged) return {};
  return first.cost->seconds.total() / point.cost->seconds.total();
}

Json as_json(const Sweep& sweep) {
  Json json{{"command", "sweep"},        {"matrix", sweep.matrix.source},
            {"rows", sweep.matrix.rows}, {"nonzeros", sweep.matrix.nonzeros},
            {"varied", sweep.names},     {"seconds", to_json(sweep.seconds)},
            {"results", Json::array()}};
  for (const SweepPoint& point : sweep.points) {
    Json& row = json["results"].emplace_back();
    for (std::size_t i = 0; i < sweep.names.size(); ++i)
      row["values"][sweep.names[i]] = point.values[i];
    if (!point.remark.empty()) row["remark"] = point.remark;
    if (!point.cost) continue;
    row.update({{"device", point.device},
                {"solver", point.solver},
                {"rows", point.rows},
                {"ranks", point.ranks},
                {"iterations", point.iterations},
                {"converged", point.converged}});
    if (!point.network.empty()) row["network"] = point.network;
    if (const auto speedup = speedup_of(sweep, point)) row["speedup"] = *speedup;
    row["modelled"] = to_json(*point.cost);
  }
  return json;
}

std::string csv_field(const std::string& text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string field = "\"";
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return field + '"';
}

/// Text to the left in the first `words` columns and in each row's last; numbers to the right.
std::string aligned(const std::vector<Cells>& rows, std::size_t words) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      text += i < words ? fmt::format("{:<{}}  ", row[i], widths[i])
                        : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text += row.back() + '\n';
  }
  return text;
}

}  // namespace

std::string sweep_table(const Sweep& sweep) {
  std::vector<Cells> rows{sweep.names};
  rows[0].insert(rows[0].end(), {"iterations", "seconds", "speed-up", "device", "link", "host",
                                 "network", "joules", "limit"});
  Cells remarks;
  for (const SweepPoint& point : sweep.points) {
    Cells& row = rows.emplace_back(point.values);
    if (!point.cost) {
      row.push_back("refused: " + point.remark);
      continue;
    }
    const double seconds = point.cost->seconds.total();
    const std::optional<double> speedup = speedup_of(sweep, point);
    row.insert(row.end(), {std::to_string(point.iterations), fmt::format("{:#.3g}", seconds),
                           speedup ? fmt::format("{:.2f}", *speedup) : "-"});
    for (const double part : by_component(point.cost->seconds).amounts) {
      row.push_back(fmt::format("{:.0f}%", 100 * part / seconds));
    }
    const double joules = point.cost->joules.total();
    row.push_back(joules < 100 ? fmt::format("{:#.3g}", joules) : fmt::format("{:.0f}", joules));
    row.emplace_back(name_of(limit_of(point.cost->seconds)));
    if (point.remark.empty()) continue;
    if (std::ranges::count(remarks, point.remark) == 0) remarks.push_back(point.remark);
    row.back() +=
        fmt::format(" ({})", std::ranges::find(remarks, point.remark) - remarks.begin() + 1);
  }
  std::string text = aligned(rows, sweep.names.size());
  for (std::size_t i = 0; i < remarks.size(); ++i)
    text += fmt::format("({}) {}\n", i + 1, remarks[i]);
  return text;
}

std::string sweep_csv(const Sweep& sweep) {
  Cells header = sweep.names;
  header.insert(header.end(), {"rows", "iterations", "converged", "speedup"});
  for (const std::string unit : {"seconds", "joules"}) {
    header.push_back(unit);
    for (const Component part : all_of_kind<Component>())
      header.push_back(fmt::format("{}_{}", name_of(part), unit));
  }
  header.insert(header.end(), {"limit", "remark"});
  std::string text = fmt::format("{}\n", fmt::join(header, ","));
  for (const SweepPoint& point : sweep.points) {
    Cells row(point.values.size());
    std::ranges::transform(point.values, row.begin(), csv_field);
    if (const auto& cost = point.cost) {
      const std::optional<double> speedup = speedup_of(sweep, point);
      row.insert(row.end(),
                 {std::to_string(point.rows), std::to_string(point.iterations),
                  point.converged ? "1" : "0", speedup ? fmt::format("{}", *speedup) : ""});
      for (const Tally<Component>& parts : {by_component(cost->seconds), cost->joules}) {
        row.push_back(fmt::format("{}", parts.total()));
        for (const double part : parts.amounts) row.push_back(fmt::format("{}", part));
      }
      row.emplace_back(name_of(limit_of(cost->seconds)));
    }
    row.resize(header.size());
    row.back() = csv_field(point.remark);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

std::string sweep_json(const Sweep& sweep) { return to_text(as_json(sweep)) + '\n'; }

Document sweep_document(const Sweep& sweep) {
  Document document;
  add_head(document, as_json(sweep), sweep.options, sweep.matrix);
  return document;
}

}  // namespace diasolve

#pragma once

// The records as JSON. Kept out of other headers, since nlohmann's is slow to compile.

#include <nlohmann/json.hpp>

#include "outputs/document.hpp"
#include "outputs/summary.hpp"
#include "support/job_cost.hpp"

namespace diasolve {

using Json = nlohmann::ordered_json;

/// Bytes that are not UTF-8, as a file name may hold, become U+FFFD.
std::string to_text(const Json& json, int indent = -1);

/// An object's scalars become attributes of the group at `path`; its objects and arrays become
/// groups, whose members are named by key or by number.
void add_attributes(Document& document, const std::string& path, const Json& json);

/// A result's root attributes and /matrix, from the JSON that its command prints.
void add_head(Document& document, Json printed, const std::string& options,
              const MatrixPortrait& matrix);

Json to_json(const Timings& seconds);
Json to_json(const Plan& plan);
Json to_json(const DeviceReport& report);
/// With `total`.
Json to_json(const Tally<Component>& parts);
Json to_json(const JobCost& cost);

/// With the rank's ledger, which only the program reads.
Json as_record(const DeviceReport& report);
DeviceReport device_report_from(const Json& json);

}  // namespace diasolve

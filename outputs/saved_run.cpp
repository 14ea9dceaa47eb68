#include "outputs/saved_run.hpp"

#include <fmt/core.h>

#include <numeric>

#include "outputs/json.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

const std::string record_path = "/restart/record";

std::string path_of(const std::string& vector) {
  return vector == "x" || vector == "peak" ? "/" + vector : "/restart/" + vector;
}

}  // namespace

void StateWriter::vector(const std::string& name, std::span<double> rows) {
  vectors_.push_back({.path = path_of(name), .share = rows_, .vectors = {rows}});
}

void StateWriter::add_to(Document& document, const RunIdentity& identity,
                         std::span<const DeviceReport> devices) const {
  document.shared.insert(document.shared.end(), vectors_.begin(), vectors_.end());
  Json record{{"command", identity.command},
              {"fingerprint", fmt::format("{:016x}", identity.fingerprint)},
              {"datasets", Json::array()},
              {"scalars", scalars_},
              {"texts", texts_},
              {"devices", Json::array()}};
  for (const auto& dataset : document.shared) record["datasets"].push_back(dataset.path);
  for (const auto& dataset : document.wholes) record["datasets"].push_back(dataset.path);
  for (const auto& dataset : document.streamed) record["datasets"].push_back(dataset.path);
  for (const DeviceReport& device : devices) record["devices"].push_back(as_record(device));
  document.texts.push_back({record_path, to_text(record)});
}

SavedRun::SavedRun(MPI_Comm comm, const std::filesystem::path& path, const std::string& command,
                   const Share& rows, RunLog& log)
    : comm_(comm), rows_(rows) {
  std::vector<std::string> datasets;
  agree(comm, [&] {
    file_.emplace(path);
    datasets = read_record();
  });
  for (const std::string& dataset : datasets) file_->verify(comm, dataset);
  agree(comm, [&] {
    if (rank_in(comm) == 0 && identity_.command == command) log.load(*file_);
  });
}

std::vector<std::string> SavedRun::read_record() {
  if (const double version = file_->attribute("/", "format_version"); version != format_version) {
    throw InputError(fmt::format("{} has format version {}, and this diasolve reads up to {}",
                                 file_->path().string(), version, format_version));
  }
  try {
    const Json record = Json::parse(file_->text(record_path));
    identity_ = {record.at("command"),
                 std::stoull(std::string(record.at("fingerprint")), nullptr, 16)};
    for (const auto& scalar : record.at("scalars").items()) {
      // JSON has no infinity, which a solve that is about to fail may hold.
      scalars_[scalar.key()] = scalar.value().is_null() ? NAN : scalar.value().get<double>();
    }
    record.at("texts").get_to(texts_);
    for (const Json& device : record.at("devices")) devices_.push_back(device_report_from(device));
    return record.at("datasets");
  } catch (const Json::exception&) {
    throw InputError(fmt::format("{} has a damaged {}", file_->path().string(), record_path));
  }
}

void SavedRun::lacks(const std::string& name) const {
  throw AgreedError(ExitCode::bad_input,
                    fmt::format("{} holds no '{}' to resume from; run without -resume",
                                file_->path().string(), name));
}

void SavedRun::read(const std::string& name, std::int64_t index, std::span<double> rows) {
  agree(comm_, [&] { file_->read(path_of(name), index * rows_.total + rows_.first, rows); });
}

void SavedRun::scalar(const std::string& name, double& value) {
  if (!scalars_.contains(name)) lacks(name);
  value = scalars_[name];
}

void SavedRun::text(const std::string& name, std::string& value) {
  if (!texts_.contains(name)) lacks(name);
  value = texts_[name];
}

std::vector<DeviceReport> gather_reports(MPI_Comm comm, const DeviceReport& mine) {
  const std::vector<std::uint8_t> bytes = Json::to_cbor(as_record(mine));
  const auto length = static_cast<int>(bytes.size());
  std::vector<int> lengths(rank_in(comm) == 0 ? size_of(comm) : 0);
  MPI_Gather(&length, 1, MPI_INT, lengths.data(), 1, MPI_INT, 0, comm);
  std::vector<int> starts(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
  std::string all(starts.back(), '\0');
  MPI_Gatherv(bytes.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR,
              0, comm);
  std::vector<DeviceReport> reports;
  reports.reserve(lengths.size());
  for (std::size_t rank = 0; rank < lengths.size(); ++rank) {
    reports.push_back(device_report_from(Json::from_cbor(all.substr(starts[rank], lengths[rank]))));
  }
  return reports;
}

}  // namespace diasolve

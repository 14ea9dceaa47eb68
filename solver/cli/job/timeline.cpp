#include "solver/cli/job/timeline.hpp"

#include <fmt/core.h>

#include "devices/account/account.hpp"
#include "outputs/timeline.hpp"
#include "solver/options/options.hpp"
#include "support/collective.hpp"

namespace diasolve {

TimelineFile::TimelineFile(Session& session) : session_(session) {
  if (!session.settings.has(options::timeline)) return;
  bool simulated = false;
  for (int rank = 0; rank < size_of(session.comm) && !simulated; ++rank) {
    simulated = choose_device(rank, session.settings).device->info().simulated;
  }
  agree(session.comm, [&] {
    const std::filesystem::path path = session.settings.text(options::timeline);
    if (path.extension() != ".json") {
      throw InputError(
          fmt::format("-timeline takes a name that ends in .json, not '{}'", path.string()));
    }
    if (!simulated) {
      throw InputError("-timeline needs a simulated device; add one, such as -dia_device mlu270");
    }
  });
}

void TimelineFile::begin(const Meter& meter) {
  if (!session_.settings.has(options::timeline)) return;
  Kernel& kernel = meter.main().fast().plan();
  agree(session_.comm, [&] { timeline_ = kernel.timeline(); });
  device_ = meter.main().report().device;
  write();
  clock_ = std::make_shared<ClockTrace>();
  for (const Operators* operators : meter.all()) clock_->now += operators->account().now();
  for (const Operators* operators : meter.all()) operators->account().trace_into(clock_);

  const std::int64_t omitted = reduce(session_.comm, MPI_SUM, timeline_.omitted_spans);
  if (omitted == 0) return;
  session_.console.warn(fmt::format("-timeline keeps each rank's first {} spans, and left out {}",
                                    Timeline::most_spans, omitted));
}

void TimelineFile::end() {
  if (!clock_) return;
  Tally<Component, int> tracks;
  for (const Component part : all_of_kind<Component>()) {
    tracks[part] = timeline_.add_track({"modelled clock", std::string(name_of(part))});
  }
  for (const auto& [component, phase, start, seconds] : clock_->spans) {
    timeline_.spans.push_back({tracks[component], name_of(phase), start, seconds});
  }
  write();
}

void TimelineFile::write() const {
  publish_timeline(session_.comm, timeline_, device_, session_.settings.text(options::timeline));
}

}  // namespace diasolve

#include "solver/cli/job/timeline.hpp"

#include <fmt/core.h>

#include "outputs/timeline.hpp"
#include "solver/cli/options/options.hpp"
#include "support/agreement.hpp"

namespace diasolve {

void check_timeline_request(const Session& session) {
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

void write_timeline(Session& session, Operators& operators) {
  if (!session.settings.has(options::timeline)) return;
  Kernel& kernel = operators.fast().plan();
  Timeline timeline;
  agree(session.comm, [&] { timeline = kernel.timeline(); });
  publish_timeline(session.comm, timeline, operators.report().device,
                   session.settings.text(options::timeline));
  MPI_Allreduce(MPI_IN_PLACE, &timeline.omitted_spans, 1, MPI_INT64_T, MPI_SUM, session.comm);
  if (timeline.omitted_spans == 0) return;
  session.console.warn(fmt::format("-timeline keeps each rank's first {} spans, and left out {}",
                                   Timeline::most_spans, timeline.omitted_spans));
}

}  // namespace diasolve

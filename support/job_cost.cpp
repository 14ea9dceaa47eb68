#include "support/job_cost.hpp"

#include <algorithm>

namespace diasolve {
namespace {

void add_use(JobCost::Use& use, const Roofline& roofline, SolvePhase phase,
             const JobCost::Use::Point& more) {
  use.roofline = {std::max(use.roofline.operations, roofline.operations),
                  std::max(use.roofline.bytes, roofline.bytes)};
  JobCost::Use::Point& point = use.phases[phase];
  point = {point.operations + more.operations, point.bytes + more.bytes,
           point.seconds + more.seconds};
}

void add_rank(JobCost& job, const DeviceReport& rank) {
  using enum Quantity;
  const Ledger& ledger = rank.totals.modelled;
  JobCost::Use& host = job.machines["host"];
  host.cache_bytes_per_second = ledger.machines.host_cache_bytes_per_second;
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    const auto& [seconds, work] = ledger.phases[phase];
    if (seconds.total() > job.phases[phase].seconds.total()) job.phases[phase].seconds = seconds;
    job.phases[phase].work.add(work);
    add_use(host, ledger.machines.host, phase,
            {work[host_flops], work[host_bytes], by_component(seconds)[Component::host]});
    if (!rank.simulated) continue;
    add_use(job.machines[rank.device], ledger.machines.device, phase,
            {work[device_operations], work[device_bytes], work[device_seconds]});
  }
  job.joules.add(ledger.event_joules);
  for (const Component part : all_of_kind<Component>()) {
    job.overlapped_seconds[part] =
        std::max(job.overlapped_seconds[part], ledger.overlapped_seconds[part]);
  }
  job.has_library_work = job.has_library_work || ledger.library_calls > 0;
}

}  // namespace

std::optional<JobCost> cost_of_job(std::span<const DeviceReport> ranks) {
  if (ranks.empty()) return {};
  JobCost job;
  Tally<Component> idle_watts;
  for (const DeviceReport& rank : ranks) {
    if (!rank.totals.modelled.is_kept()) return {};
    add_rank(job, rank);
    idle_watts.add(rank.totals.modelled.machines.idle_watts);
  }
  for (const PhaseCost& phase : job.phases.amounts) job.seconds.add(phase.seconds);
  job.joules.add(idle_watts, job.seconds.total());
  return job;
}

}  // namespace diasolve

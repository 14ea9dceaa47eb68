#include "solver/python/follower.hpp"

#include "solver/cli/job/job.hpp"
#include "solver/petsc/options.hpp"

namespace diasolve::python {

Follower::Follower(Guest& guest, RunLog::Kind kind, Hooks hooks)
    : GuestObserver(guest),
      comm_(guest.comm()),
      kind_(kind),
      hooks_(std::move(hooks)),
      log_(comm_, kind) {}

void Follower::begin(std::int64_t, const Meter& meter) {
  meter_ = &meter;
  log_.start(meter.totals());
}

void Follower::attempt(const std::function<void()>& hook) {
  if (thrown_) return;
  // Thrown from here, it would leave the other ranks waiting, and PETSc's solver half way.
  try {
    hook();
  } catch (const std::exception&) {
    thrown_ = std::current_exception();
  }
}

void Follower::record(const LogEntry& entry) {
  log_.add(entry, meter_->totals());
  if (!hooks_.tell) return;
  attempt([&] {
    hooks_.tell(entry.iteration.number,
                kind_ == RunLog::Kind::steps ? entry.time : entry.iteration.residual);
  });
  log_.skip_time();
}

bool Follower::pause(const OfferState&, bool) {
  if (since_check_.seconds() > 0.1) {
    since_check_.lap();
    attempt(hooks_.check_signals);
  }
  return on_any_rank(comm_, thrown_ != nullptr);
}

void Follower::rethrow() const {
  if (thrown_) std::rethrow_exception(thrown_);
}

Record Follower::end(const Session& session, Summary summary, RunResult& result,
                     Document document) {
  log_.flush();
  summary.options = options_in_effect();
  summary.devices = gather_reports(comm_, result.device);
  complete(summary, result, log_);
  if (rank_in(comm_) == 0) add_records(document, session, summary, result, log_);
  for (const Document::Streamed& streamed : std::exchange(document.streamed, {})) {
    std::vector<double> values;
    streamed.produce([&](std::span<const double> more) {
      values.insert(values.end(), more.begin(), more.end());
    });
    document.wholes.push_back({streamed.path, std::move(values),
                               streamed.flat ? 0 : streamed.columns, streamed.integers});
  }
  return {std::move(document), std::move(result.vectors), std::move(notices)};
}

}  // namespace diasolve::python

#include "solver/cli/job/job.hpp"

#include <fmt/core.h>

#include <limits>
#include <set>

#include "devices/account/cluster.hpp"
#include "outputs/result_files.hpp"
#include "solver/options/options.hpp"
#include "solver/petsc/options.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

Pacer pacer_for(const Session& session) {
  const Settings& settings = session.settings;
  const bool by_count = settings.has(options::checkpoint_every);
  return {session.comm, by_count ? settings.integer(options::checkpoint_every) : 0,
          by_count && !settings.has(options::checkpoint_seconds)
              ? std::numeric_limits<double>::infinity()
              : settings.real(options::checkpoint_seconds)};
}

/// Each device's machine description as it was for this run, without which its cycles say little.
void add_constants(Document& document, const Settings& settings, int ranks) {
  const auto add = [&](const std::string& machine, const std::vector<Constant>& constants) {
    for (const Constant& constant : constants) {
      document.attributes.push_back({"/constants/" + machine, constant.name, constant.value});
    }
  };
  const DeviceChoice choice = choose_device(0, settings);
  std::set<std::string> met;
  std::vector<const Device*> used = choice.listed;
  used.resize(std::min<std::size_t>(used.size(), ranks));
  used.push_back(on_host(choice).device);
  for (const Device* device : used) {
    if (met.insert(device->info().name).second)
      add(device->info().name, device->constants(settings));
  }
  add("network", network_description().constants(settings));
}

}  // namespace

Job::Job(Session& session, const std::string& command, RunLog::Kind kind,
         std::span<const Option> inputs)
    : session_(session),
      paths_(session.settings.text(options::output), session.settings.has(options::output)),
      kind_(kind),
      log_(session.comm, kind),
      identity_{command},
      summary_{.command = command, .options = options_in_effect()},
      io_mode_(session.settings.text(options::io_mode) == "collective" ? IoMode::collective
                                                                       : IoMode::serial),
      pacer_(pacer_for(session)),
      timeline_(session) {
  agree(session.comm, [&] {
    if (rank_in(session.comm) != 0) return;
    for (const fs::path& path : {paths_.output(), paths_.result(), paths_.log()}) {
      options::refuse_to_replace(session.settings, inputs, path);
    }
    lock_.emplace(paths_);
  });
  watch_.lap();
}

void Job::has_read(std::string source, std::string assumed) {
  summary_.assumed = std::move(assumed);
  summary_.matrix.source = std::move(source);
  summary_.seconds.read = watch_.lap();
}

SavedState Job::recall(std::uint64_t fingerprint, const Share& rows) {
  identity_.fingerprint = fingerprint;
  rows_ = rows;
  if (!session_.settings.flag(options::resume)) return {};
  resumed_ = find_saved_run(session_, paths_, identity_, rows, log_,
                            [this](SavedRun& saved) { vouch_for(saved); });
  SavedRun* const run = resumed_.run.get();
  if (!run) return {};
  SavedState saved{run, resumed_.is_result, [run](std::size_t column, std::span<double> x) {
                     run->read("x", static_cast<std::int64_t>(column), x);
                   }};
  if (std::ssize(run->devices()) == size_of(session_.comm))
    saved.device = run->devices()[rank_in(session_.comm)];
  return saved;
}

void Job::begin(std::int64_t latest, const Meter& meter) {
  meter_ = &meter;
  timeline_.begin(meter);
  summary_.account_starts_late =
      on_any_rank(session_.comm, latest > 0 && !meter.earlier().modelled.is_kept());
  agree(session_.comm, [&] {
    if (rank_in(session_.comm) != 0 || session_.settings.flag(options::resume)) return;
    const fs::path aside = move_checkpoints_aside(paths_);
    if (aside.empty()) return;
    notice(fmt::format(
        "moved an unfinished run's checkpoint aside; -resume -output {} would go on from it",
        aside.string()));
  });
  log_.open(paths_.log(), meter.totals(), meter.earlier().modelled);
  latest_.iteration.number = latest;
  pacer_.start(latest);
  watch_.lap();
}

void Job::record(const LogEntry& entry) {
  latest_ = entry;
  log_.add(entry, meter_->totals());
  if (entry.iteration.event == Event::restart) pacer_.meet_soon();
}

bool Job::pause(const OfferState& offer, bool keep) {
  const std::int64_t number = latest_.iteration.number;
  const std::optional<Pacer::Meeting> meeting = pacer_.meet(number, keep);
  if (!meeting) return false;
  log_.flush();
  if (session_.console.shows_progress() && watch_.seconds() > Pacer::meeting_seconds) {
    const std::string where = kind_ == RunLog::Kind::steps
                                  ? fmt::format("step {}, t = {:.6g}", number, latest_.time)
                                  : fmt::format("iteration {}", number);
    session_.console.progress(fmt::format("{}, residual {:.2e}, {:.0f} s", where,
                                          latest_.iteration.residual, watch_.seconds()));
  }
  if (keep || meeting->stop || meeting->checkpoint_due) checkpoint(offer);
  return meeting->stop;
}

void Job::write(const Document& document, const fs::path& path, const fs::path& keep_as) {
  const Stopwatch watch;
  publish(session_.comm, document, path, io_mode_, keep_as);
  summary_.seconds.write += watch.seconds();
}

void Job::checkpoint(const OfferState& offer) {
  Document document;
  add_to_checkpoint(document);
  StateWriter state(rows_);
  offer(state);
  state.add_to(document, identity_, gather_reports(session_.comm, meter_->report()));
  log_.add_to(document);
  document.attributes.push_back(
      {"/", kind_ == RunLog::Kind::steps ? "step" : "iteration", latest_.iteration.number});
  // A damaged checkpoint must not push out the sound one before it.
  const bool damaged = std::exchange(resumed_.passed_a_damaged_checkpoint, false);
  write(document, paths_.checkpoint(), damaged ? fs::path() : paths_.previous_checkpoint());
  log_.commit();
  log_.skip_time();
  pacer_.saved(latest_.iteration.number);
}

ExitCode Job::end(const RunResult& result, Document document) {
  if (!result.was_done_already) log_.flush();
  timeline_.end();
  summary_.devices = result.was_done_already ? resumed_.run->devices()
                                             : gather_reports(session_.comm, result.device);
  complete(summary_, result, log_);

  if (result.solve && result.solve->reason == name_of(Ending::stopped)) {
    print_summary();
    notice(fmt::format("stopped on request after writing {}; -resume goes on from it",
                       paths_.checkpoint().string()));
    return ExitCode::stopped;
  }
  if (result.was_done_already) {
    restore_table(session_.comm, paths_);
    notice(paths_.output().string() +
           (result.evolve ? fmt::format(" has reached t = {} already", result.evolve->time)
                          : " already meets the tolerance"));
  } else {
    publish_result(result, std::move(document));
  }
  summary_.output = paths_.output().string();
  print_summary();
  if (!result.solve || result.solve->converged) return ExitCode::done;
  session_.console.error(result.solve->advice);
  return ExitCode::not_converged;
}

void Job::publish_result(const RunResult& result, Document document) {
  const Stopwatch watch;
  StateWriter state(result.rows);
  result.state(state);
  state.add_to(document, identity_, summary_.devices);
  add_records(document, session_, summary_, result, log_);
  const fs::path earlier = publish_result_files(session_.comm, document, log_, paths_, io_mode_);
  if (!earlier.empty()) notice("moved the earlier result to " + earlier.string());
  log_.commit();
  // A solve's result has only x, and its checkpoint the rest. A time-domain result has it all.
  const bool unfinished = result.solve && !result.evolve && !result.solve->converged;
  if (!unfinished && rank_in(session_.comm) == 0) remove_checkpoints(paths_);
  summary_.seconds.write += watch.seconds();
}

void Job::print_summary() const {
  agree(session_.comm, [&] {
    session_.console.print(session_.settings.flag(options::json) ? summary_json(summary_)
                                                                 : summary_table(summary_));
  });
}

void complete(Summary& summary, const RunResult& result, const RunLog& log) {
  const std::string source = std::exchange(summary.matrix, result.matrix).source;
  summary.matrix.source = source;
  summary.solve = result.solve;
  summary.evolve = result.evolve;
  summary.seconds.read += result.seconds.read;
  summary.seconds.plan = result.seconds.plan;
  summary.seconds.solve = std::max(result.seconds.solve - summary.seconds.write, 0.0);
  summary.simulated_seconds = log.sum("simulated_seconds");
  summary.joules = log.sum("joules");
}

void add_records(Document& document, const Session& session, const Summary& summary,
                 const RunResult& result, const RunLog& log) {
  log.add_to(document);
  add_summary(document, summary);
  add_constants(document, session.settings, size_of(session.comm));
  document.attributes.push_back(
      {"/matrix", "ordering", std::string(result.reordered ? "rcm" : "none")});
}

Document::Shared as_dataset(const std::string& path, const RunResult& result) {
  Document::Shared dataset{
      .path = path, .share = result.rows, .stacked = result.vectors.size() > 1};
  for (const Vector& vector : result.vectors) dataset.vectors.push_back(vector.on_host());
  return dataset;
}

}  // namespace diasolve

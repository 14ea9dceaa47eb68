#include "solver/cli/job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <set>

#include "outputs/result_files.hpp"
#include "solver/cli/options.hpp"
#include "solver/cli/stop_signals.hpp"
#include "solver/cli/timeline.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

// Ranks exchange log rows, the clock and the stop flag about this often.
constexpr double exchange_seconds = 0.25;

double seconds_between_checkpoints(const Settings& settings) {
  const bool by_count_only =
      settings.has(options::checkpoint_every) && !settings.has(options::checkpoint_seconds);
  return by_count_only ? std::numeric_limits<double>::infinity()
                       : settings.real(options::checkpoint_seconds);
}

/// Each device's machine description as it was for this run, without which its cycles say little.
void add_constants(Document& document, const Settings& settings, int ranks) {
  std::set<const Device*> met;
  for (int rank = 0; rank < ranks; ++rank) {
    const Device* device = choose_device(rank, settings).device;
    if (!met.insert(device).second) continue;
    for (const Constant& constant : device->constants(settings)) {
      document.attributes.push_back(
          {"/constants/" + device->info().name, constant.name, constant.value});
    }
  }
}

}  // namespace

Job::Job(Session& session, std::string command, RunLog::Kind kind, std::span<const Option> inputs)
    : session_(session),
      paths_(session.settings.text(options::output), session.settings.has(options::output)),
      log_(session.comm, kind),
      identity_{command},
      summary_{.command = std::move(command), .options = CommandLine::in_effect()},
      io_mode_(session.settings.text(options::io_mode) == "collective" ? IoMode::collective
                                                                       : IoMode::serial),
      checkpoint_every_(session.settings.has(options::checkpoint_every)
                            ? session.settings.integer(options::checkpoint_every)
                            : 0),
      checkpoint_seconds_(seconds_between_checkpoints(session.settings)) {
  check_timeline_request(session);
  agree(session.comm, [&] {
    if (rank_in(session.comm) != 0) return;
    for (const fs::path& path : {paths_.output(), paths_.result(), paths_.log()}) {
      options::refuse_to_replace(session.settings, inputs, path);
    }
    lock_.emplace(paths_);
  });
}

void Job::identify(std::uint64_t fingerprint, const Share& rows, const Reordering& order) {
  // Two systems may be alike once reordered, and yet differ in the order that files hold.
  identity_.fingerprint = fingerprint + order.fingerprint();
  rows_ = rows;
  if (!order.active()) return;
  to_user_order_ = [&order](std::span<double> part) { order.to_user_order(part); };
  to_solver_order_ = [&order](std::span<double> part) { order.to_solver_order(part); };
}

bool Job::exists(const fs::path& path) const {
  int found = file_exists(path) ? 1 : 0;
  MPI_Bcast(&found, 1, MPI_INT, 0, session_.comm);
  return found != 0;
}

std::unique_ptr<SavedRun> Job::open(const fs::path& path) {
  return std::make_unique<SavedRun>(session_.comm, path, identity_.command, rows_, log_,
                                    to_solver_order_);
}

void Job::require_same_system(const SavedRun& saved) const {
  const RunIdentity& theirs = saved.identity();
  if (theirs.command == identity_.command && theirs.fingerprint == identity_.fingerprint) return;
  const std::string origin =
      theirs.command == identity_.command
          ? "another matrix, right-hand side, -nullspace or -reorder, or other inputs"
          : fmt::format("`diasolve {}`", theirs.command);
  throw AgreedError(ExitCode::bad_input,
                    fmt::format("-resume: {} is from {}; give the same inputs, another -output, or "
                                "no -resume",
                                saved.file().path().string(), origin));
}

Job::Resumed Job::find_saved(const std::function<void(SavedRun&)>& vouch) {
  if (!session_.settings.flag(options::resume)) return {};
  std::string faults;
  for (const fs::path& path : {paths_.checkpoint(), paths_.previous_checkpoint()}) {
    if (!exists(path)) continue;
    std::unique_ptr<SavedRun> saved;
    try {
      saved = open(path);
      if (vouch && saved->identity().command == identity_.command) vouch(*saved);
    } catch (const AgreedError& fault) {
      faults += (faults.empty() ? "" : "; ") + std::string(fault.what());
      latest_checkpoint_is_sound_ = false;
      continue;
    }
    require_same_system(*saved);
    if (!faults.empty()) {
      session_.console.warn(
          fmt::format("{}; using the previous checkpoint, {}", faults, path.string()));
    }
    return {std::move(saved)};
  }
  if (!faults.empty()) {
    throw AgreedError(ExitCode::bad_input,
                      fmt::format("-resume: no checkpoint is sound: {}. Nothing was deleted; run "
                                  "without -resume to start afresh",
                                  faults));
  }
  if (!exists(paths_.result())) return {};
  std::unique_ptr<SavedRun> saved;
  try {
    saved = open(paths_.result());
  } catch (const AgreedError& fault) {
    throw AgreedError(fault.code(), fmt::format("-resume: {}; run without -resume to start afresh",
                                                fault.what()));
  }
  require_same_system(*saved);
  return {std::move(saved), true};
}

const DeviceReport* Job::saved_report(const Resumed& resumed, const std::string& device) const {
  if (!resumed.state || std::ssize(resumed.state->devices()) != size_of(session_.comm))
    return nullptr;
  const DeviceReport& report = resumed.state->devices()[rank_in(session_.comm)];
  return report.device == device ? &report : nullptr;
}

DeviceChoice Job::device(const Resumed& resumed) const {
  DeviceChoice choice = choose_device(rank_in(session_.comm), session_.settings);
  const DeviceReport* saved = saved_report(resumed, choice.device->info().name);
  // Only the host's choice can rest on timing; any other will be made again the same way.
  if (saved && !saved->simulated && saved->rows == rows_.size() &&
      choice.request.kernel == "auto" && choice.request.tune) {
    choice.request.kernel = saved->plan.kernel;
    choice.request.tune = false;
  }
  return choice;
}

void Job::watch(std::vector<DeviceOperator*> operators, const Resumed& resumed) {
  operators_ = std::move(operators);
  DeviceOperator& main = *operators_.front();
  if (const DeviceReport* saved = saved_report(resumed, main.report().device)) {
    main.carry_over(saved->totals);
  }
  write_timeline(session_, main);
}

MultiplyTotals Job::totals() const {
  MultiplyTotals sum;
  for (const DeviceOperator* counted : operators_) sum += counted->totals();
  return sum;
}

std::vector<DeviceReport> Job::gather_devices() const {
  DeviceReport mine = operators_.front()->report();
  mine.totals = totals();
  return gather_reports(session_.comm, mine);
}

void Job::begin(std::int64_t number) {
  agree(session_.comm, [&] {
    if (rank_in(session_.comm) != 0 || session_.settings.flag(options::resume)) return;
    const fs::path aside = move_checkpoints_aside(paths_);
    if (aside.empty()) return;
    session_.console.notice(fmt::format(
        "moved an unfinished run's checkpoint aside; -resume -output {} would go on from it",
        aside.string()));
  });
  log_.open(paths_.log(), totals());
  latest_.iteration.number = checkpointed_at_ = last_exchange_ = number;
  next_exchange_ = number;
  since_exchange_ = since_checkpoint_ = since_begin_ = Stopwatch();
  summary_.seconds.write = 0;
}

void Job::record(const LogEntry& entry) {
  latest_ = entry;
  if (operators_.size() == 1) return log_.add(entry, operators_.front()->totals());
  log_.add(entry, totals());
}

bool Job::pause(const OfferState& offer, bool keep) {
  const std::int64_t number = latest_.iteration.number;
  const bool counted_out = checkpoint_every_ > 0 && number > 0 && number % checkpoint_every_ == 0;
  if (!keep && !counted_out && number < next_exchange_) return false;

  std::array shared{stop_requested() ? 1.0 : 0.0, since_exchange_.lap(),
                    since_checkpoint_.seconds()};
  MPI_Allreduce(MPI_IN_PLACE, shared.data(), 3, MPI_DOUBLE, MPI_MAX, session_.comm);
  const auto [stop, elapsed, unsaved] = shared;
  // The first iterations may be no guide to the rest, so the interval only grows by steps.
  const auto done = static_cast<double>(std::max<std::int64_t>(number - last_exchange_, 1));
  const double pace = std::min(exchange_seconds, checkpoint_seconds_) / elapsed;
  last_exchange_ = number;
  next_exchange_ = number + static_cast<std::int64_t>(std::clamp(done * pace, 1.0, 4 * done));

  log_.flush();
  if (session_.console.shows_progress() && since_begin_.seconds() > exchange_seconds) {
    const std::string where = summary_.evolve
                                  ? fmt::format("step {}, t = {:.6g}", number, latest_.time)
                                  : fmt::format("iteration {}", number);
    session_.console.progress(fmt::format("{}, residual {:.2e}, {:.0f} s", where,
                                          latest_.iteration.residual, since_begin_.seconds()));
  }
  const bool due = counted_out || unsaved >= checkpoint_seconds_;
  if (keep || stop != 0 || (due && number != checkpointed_at_)) checkpoint(offer);
  return stop != 0;
}

void Job::write(const Document& document, const fs::path& path, const fs::path& keep_as) {
  const Stopwatch watch;
  publish(session_.comm, document, path, io_mode_, keep_as);
  summary_.seconds.write += watch.seconds();
}

void Job::checkpoint(const OfferState& offer) {
  Document document;
  if (before_checkpoint) before_checkpoint(document);
  StateWriter state(rows_, to_user_order_);
  offer(state);
  state.add_to(document, identity_, gather_devices());
  log_.add_to(document);
  document.attributes.push_back(
      {"/", summary_.evolve ? "step" : "iteration", latest_.iteration.number});
  // A damaged checkpoint must not push out the sound one before it.
  write(
      document, paths_.checkpoint(),
      std::exchange(latest_checkpoint_is_sound_, true) ? paths_.previous_checkpoint() : fs::path());
  log_.commit();
  log_.skip_time();
  checkpointed_at_ = latest_.iteration.number;
  since_checkpoint_ = since_exchange_ = Stopwatch();
}

void Job::close() {
  log_.flush();
  summary_.seconds.solve = since_begin_.seconds() - summary_.seconds.write;
  summary_.devices = gather_devices();
  summary_.simulated_seconds = log_.sum("simulated_seconds");
  summary_.joules = log_.sum("joules");
}

void Job::publish_result(Document result, const OfferState& offer, bool keep_checkpoints) {
  StateWriter state(rows_, to_user_order_);
  offer(state);
  state.add_to(result, identity_, summary_.devices);
  log_.add_to(result);
  add_summary(result, summary_);
  add_constants(result, session_.settings, size_of(session_.comm));
  result.attributes.push_back({"/matrix", "ordering", session_.settings.text(options::reorder)});
  const Stopwatch watch;
  const fs::path earlier = publish_result_files(session_.comm, result, log_, paths_, io_mode_);
  summary_.seconds.write += watch.seconds();
  if (!earlier.empty()) session_.console.notice("moved the earlier result to " + earlier.string());
  log_.commit();
  summary_.output = paths_.output().string();
  if (!keep_checkpoints && rank_in(session_.comm) == 0) {
    remove_checkpoints(paths_);
  }
}

void Job::summarise(const SavedRun& saved) {
  restore_table(session_.comm, paths_);
  summary_.devices = saved.devices();
  summary_.simulated_seconds = log_.sum("simulated_seconds");
  summary_.joules = log_.sum("joules");
  summary_.output = paths_.output().string();
}

ExitCode Job::end() const {
  print_summary();
  if (!summary_.solve || summary_.solve->converged) return ExitCode::done;
  session_.console.error(summary_.solve->advice);
  return ExitCode::not_converged;
}

ExitCode Job::end_stopped() const {
  print_summary();
  session_.console.notice(
      fmt::format("stopped on request after writing {}; -resume goes on from it",
                  paths_.checkpoint().string()));
  return ExitCode::stopped;
}

void Job::print_summary() const {
  agree(session_.comm, [&] {
    const bool json = session_.settings.flag(options::json);
    session_.console.print(json ? summary_json(summary_) : summary_table(summary_));
  });
}

}  // namespace diasolve

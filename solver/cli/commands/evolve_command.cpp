#include <algorithm>

#include "outputs/snapshots.hpp"
#include "outputs/spool.hpp"
#include "solver/cli/commands/evolve_input.hpp"
#include "solver/cli/job/job.hpp"
#include "solver/options/evolve_options.hpp"
#include "solver/options/solver_options.hpp"

namespace diasolve {
namespace {

/// Also keeps /time and /y, on the first rank, and the snapshots.
class EvolveJob final : public Job {
 public:
  using Job::Job;

  Document recordings() {
    Document document;
    add_trajectory(document);
    snapshots_->add_to_result(document);
    return document;
  }

 private:
  SavedState recall(std::uint64_t fingerprint, const Share& rows) override {
    snapshots_.emplace(session_.comm, paths_, rows,
                       [this](const Document& segment, const std::filesystem::path& path) {
                         write(segment, path);
                       });
    return Job::recall(fingerprint, rows);
  }

  void vouch_for(SavedRun& checkpoint) override { snapshots_->vouch_for(checkpoint); }

  void begin(std::int64_t latest, const Meter& meter) override {
    Job::begin(latest, meter);
    if (!resumed_.run) return;
    agree(session_.comm, [&] {
      if (rank_in(session_.comm) == 0) samples_ = Spool(resumed_.run->file(), {"/time", "/y"});
    });
    snapshots_->load(*resumed_.run, resumed_.is_result);
  }

  void sample(double time, std::span<const double> outputs) override {
    if (rank_in(session_.comm) == 0) {
      if (!samples_) samples_.emplace(paths_.result(), 1 + outputs.size());
      samples_->append({&time, 1});
      samples_->append(outputs);
    }
    unspilt_ += 1 + outputs.size();
    if (unspilt_ < 1 << 15) return;
    unspilt_ = 0;
    agree(session_.comm, [&] {
      if (samples_) samples_->spill();
    });
  }

  void snapshot(double time, std::vector<double> state) override {
    snapshots_->add(time, std::move(state));
  }

  void add_to_checkpoint(Document& checkpoint) override {
    add_trajectory(checkpoint);
    snapshots_->add_to_checkpoint(checkpoint);
  }

  void add_trajectory(Document& document) const {
    if (!samples_) return;
    document.streamed.push_back(samples_->column("/time", 0));
    document.streamed.push_back(samples_->columns_from("/y", 1));
  }

  std::optional<Snapshots> snapshots_;
  std::optional<Spool> samples_;  // the time, and then the outputs
  std::size_t unspilt_ = 0;
};

ExitCode run_evolve(Session& session) {
  const SolverSettings solver = options::solver_settings(session.settings);
  // One run's result may well be the next one's initial state.
  std::vector<Option> inputs = evolve_system_options();
  std::erase_if(inputs, [](const Option& option) { return option.name.starts_with("-initial"); });
  EvolveJob job(session, "evolve", RunLog::Kind::steps, inputs);
  EvolveInput input = read_evolve_input(session);
  job.has_read(input.source);
  const EvolveSettings settings = settings_for(session, input, solver);
  RunResult result = evolve(std::move(input.model), settings, job);
  Document document = job.recordings();
  add_names_and_geometry(document, input, settings.recording, result);
  return job.end(result, std::move(document));
}

}  // namespace

Command evolve_command() {
  std::vector<Option> own = evolve_system_options();
  std::ranges::copy(evolve_step_options(), std::back_inserter(own));
  return {.name = "evolve",
          .usage = "-stiffness FILE | -matrix FILE | -problem NAME:N  -ts_max_time X [OPTIONS]",
          .summary = "step a first- or second-order system through time",
          .options = options::with_solver_and_job(std::move(own)),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run_evolve};
}

}  // namespace diasolve

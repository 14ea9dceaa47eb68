#include <algorithm>

#include "outputs/snapshots.hpp"
#include "solver/cli/commands/evolve_input.hpp"
#include "solver/cli/job/job.hpp"
#include "solver/cli/options/evolve_options.hpp"
#include "solver/cli/options/solver_options.hpp"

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
      if (rank_in(session_.comm) != 0) return;
      times_ = resumed_.run->file().whole("/time");
      outputs_ = resumed_.run->file().whole("/y");
    });
    snapshots_->load(*resumed_.run, resumed_.is_result);
  }

  void sample(double time, std::span<const double> outputs) override {
    if (rank_in(session_.comm) != 0) return;
    times_.push_back(time);
    outputs_.insert(outputs_.end(), outputs.begin(), outputs.end());
  }

  void snapshot(double time, std::vector<double> state) override {
    snapshots_->add(time, std::move(state));
  }

  void add_to_checkpoint(Document& checkpoint) override {
    add_trajectory(checkpoint);
    snapshots_->add_to_checkpoint(checkpoint);
  }

  void add_trajectory(Document& document) const {
    document.wholes.push_back({"/time", times_});
    if (outputs_.empty()) {
      document.streamed.push_back(
          {"/y", std::ssize(times_), 0, [](const Document::Streamed::Sink&) {}});
    } else {
      document.wholes.push_back({"/y", outputs_, std::ssize(outputs_) / std::ssize(times_)});
    }
  }

  std::optional<Snapshots> snapshots_;
  std::vector<double> times_;
  std::vector<double> outputs_;
};

ExitCode run(Session& session) {
  const SolverSettings solver = options::solver_settings(session.settings);
  // One run's result may well be the next one's initial state.
  std::vector<Option> inputs = evolve_system_options();
  std::erase_if(inputs, [](const Option& option) { return option.name.starts_with("-initial"); });
  EvolveJob job(session, "evolve", RunLog::Kind::steps, inputs);
  EvolveInput input = read_evolve_input(session);
  job.has_read(input.source);
  EvolveSettings settings = evolve_settings(session, input.model.order, input.usual_run);
  settings.stepper.solver = solver;

  const RunResult result = evolve(std::move(input.model), settings, job);
  Document document = job.recordings();
  if (input.grid) {
    const auto [nx, ny, nz] = input.grid->sides;
    document.attributes = {{"/grid", "nx", nx},
                           {"/grid", "ny", ny},
                           {"/grid", "nz", nz},
                           {"/grid", "spacing", input.grid->spacing}};
  }
  return job.end(result, std::move(document));
}

}  // namespace

Command evolve_command() {
  std::vector<Option> own = evolve_system_options();
  std::ranges::copy(evolve_step_options(), std::back_inserter(own));
  return {.name = "evolve",
          .usage =
              "-stiffness FILE | -matrix FILE | -problem NAME:N  -ts_dt X -ts_max_time X [OPTIONS]",
          .summary = "step a first- or second-order system through time",
          .options = options::with_solver_and_job(std::move(own)),
          .takes_device = true,
          .stops_on_signal = true,
          .run = run};
}

}  // namespace diasolve

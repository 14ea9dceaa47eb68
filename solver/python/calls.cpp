#include "solver/python/calls.hpp"

#include <algorithm>

#include "solver/cli/commands/evolve_input.hpp"
#include "solver/cli/commands/loading.hpp"
#include "solver/options/options.hpp"
#include "solver/options/solver_options.hpp"

namespace diasolve::python {
namespace {

const std::string matrix_name = "A";

void check_vectors(MPI_Comm comm, const std::string& name, const VectorViews& vectors,
                   const Share& rows) {
  for (const std::span<const double> vector : vectors) {
    require_rows(comm, name, std::ssize(vector), rows);
    require_finite(comm, name, vector, rows.first);
  }
}

/// Keeps /time, /y and the snapshots, and of the final state /x and /peak.
class Trajectory final : public Follower, public StateArchive {
 public:
  Trajectory(Guest& guest, Hooks hooks)
      : Follower(guest, RunLog::Kind::steps, std::move(hooks)), comm_(guest.comm()) {}

  /// The states go to the `given` rows.
  Document recordings(const RunResult& result, const Share& given) {
    result.state(*this);
    Document document{.wholes = {{"/time", std::move(times_)}, {"/y", std::move(outputs_)}}};
    if (!snapshot_times_.empty())
      document.wholes.push_back({"/snapshot_time", std::move(snapshot_times_)});
    for (auto& [path, states] : states_) {
      std::vector<double> all;
      all.reserve(states.size() * given.size());
      for (std::vector<double>& state : states) {
        std::ranges::copy(reshare(comm_, std::exchange(state, {}), result.rows, given),
                          std::back_inserter(all));
      }
      document.wholes.push_back({path, std::move(all)});
    }
    return document;
  }

 private:
  void sample(double time, std::span<const double> outputs) override {
    times_.push_back(time);
    outputs_.insert(outputs_.end(), outputs.begin(), outputs.end());
  }
  void snapshot(double time, std::vector<double> state) override {
    snapshot_times_.push_back(time);
    states_["/snapshots"].push_back(std::move(state));
  }

  bool loading() const override { return false; }
  void vector(const std::string& name, std::span<double> rows) override {
    if (name == "x" || name == "peak") states_["/" + name].emplace_back(rows.begin(), rows.end());
  }
  void scalar(const std::string&, double&) override {}
  void text(const std::string&, std::string&) override {}

  MPI_Comm comm_;
  std::vector<double> times_;
  std::vector<double> outputs_;
  std::vector<double> snapshot_times_;
  std::map<std::string, VectorBlock> states_;
};

std::vector<Option> evolve_call_options() {
  std::vector<Option> own = evolve_system_options();
  std::ranges::copy(evolve_step_options(), std::back_inserter(own));
  return options::with_solver(std::move(own));
}

/// A call that is over when it returns.
struct SingleCall : Call {
  using Call::Call;
  using Call::guest_;
  using Call::session_;
};

GivenArrays checked(const Session& session, Arrays arrays) {
  const auto name_for = [&](const std::string& option) {
    return session.settings.text({.name = option});
  };
  GivenArrays given{.tables = std::move(arrays.tables)};
  for (const auto& [option, matrix] : arrays.matrices) {
    given.matrices[option] = rows_from(session.comm, name_for(option), matrix);
  }
  for (const auto& [option, table] : given.tables) {
    require_finite(session.comm, name_for(option), table.values, 0, table.columns);
  }
  return given;
}

}  // namespace

Solver::Solver(Request request, const CsrArrays& matrix, std::optional<Table> coordinates,
               double solves)
    : Call(std::move(request), "solve",
           options::with_solver({options::null_space, options::coordinates})) {
  guest_.run([&] {
    const Stopwatch watch;
    SolveSettings settings = options::solve_settings(guest_.comm(), guest_.settings());
    const RowBlock outline = outline_of(guest_.comm(), matrix_name, matrix);
    require_square(outline, matrix_name, "`solve`");
    LinearSystem system{guest_.comm(),
                        held_rows_from(guest_.comm(), matrix_name, matrix, outline.rows)};
    Arrays arrays;
    if (coordinates) arrays.tables[options::coordinates.name] = std::move(*coordinates);
    GivenArrays given = checked(session_, std::move(arrays));
    Session session = session_;
    session.given = &given;
    tell_of_nodes(system, read_coordinates(session, outline.columns));
    read_seconds_ = watch.seconds();
    GuestObserver observer(guest_);
    solver_ = &guest_.keep<KeptSolver>(std::move(system), std::move(settings), solves, observer);
    notices_ = std::move(observer.notices);
  });
}

Record Solver::solve(const VectorViews& b, const VectorViews& guesses,
                     const std::map<std::string, std::string>& tolerances, Hooks hooks) {
  Follower follower(guest_, RunLog::Kind::iterations, std::move(hooks));
  Record record;
  guest_.run([&] {
    Settings settings = guest_.settings();
    for (const Option& option : options::with_solver({})) {
      if (tolerances.contains(option.name)) settings.set(option, tolerances.at(option.name));
    }
    check_vectors(guest_.comm(), "b", b, solver_->rows());
    check_vectors(guest_.comm(), "x0", guesses, solver_->rows());
    follower.notices = std::exchange(notices_, {});
    RunResult result = solver_->solve(b, guesses, options::tolerances(settings), follower);
    Document document;
    add_geometry(document, result, {});
    record = follower.end(session_,
                          {.command = "solve",
                           .matrix = {.source = matrix_name},
                           .seconds = {.read = std::exchange(read_seconds_, 0)}},
                          result, std::move(document));
  });
  follower.rethrow();
  return record;
}

void Solver::update(const CsrArrays& matrix) {
  guest_.run([&] {
    const Stopwatch watch;
    RowBlock rows = rows_from(guest_.comm(), matrix_name, matrix);
    require_square(rows, matrix_name, "`solve`");
    read_seconds_ += watch.seconds();
    GuestObserver observer(guest_);
    solver_->update(std::move(rows), observer);
    notices_ = std::move(observer.notices);
  });
}

void Solver::settle(Hooks hooks) {
  Follower follower(guest_, RunLog::Kind::iterations, std::move(hooks));
  guest_.run([&] { solver_->settle(follower); });
  follower.rethrow();
}

void Solver::precondition(std::span<const double> r, std::span<double> z, bool transposed) {
  guest_.run([&] {
    check_vectors(guest_.comm(), "the vector", {r}, solver_->rows());
    solver_->precondition(r, z, transposed);
  });
}

Product::Product(Request request, const CsrArrays& matrix)
    : Call(std::move(request), "multiply", {}) {
  guest_.run([&] {
    const MPI_Comm comm = guest_.comm();
    const DeviceChoice device = choose_device(rank_in(comm), guest_.settings());
    guest_.line().refuse_unused("`multiply`");
    const RowBlock block = rows_from(comm, matrix_name, matrix);
    rows_ = block.rows;
    columns_ = block.columns == rows_.total ? rows_ : even_share(comm, block.columns);
    matrix_ = &guest_.keep<DeviceMatrix>(std::make_shared<System>(comm, block, columns_), device);
    matrix_->operators().fast().plan();
  });
}

void Product::multiply(std::span<const double> x, std::span<double> y, bool transposed) {
  guest_.run([&] {
    check_vectors(guest_.comm(), "the vector", {x}, transposed ? rows_ : columns_);
    DeviceOperator& matrix = matrix_->operators().fast();
    Vector product(y);
    transposed ? matrix.multiply_transpose(read_only(x), product)
               : matrix.multiply(read_only(x), product);
  });
}

Record evolve(Request request, Arrays arrays, Hooks hooks) {
  SingleCall call(std::move(request), "evolve", evolve_call_options());
  Session& session = call.session_;
  Trajectory trajectory(call.guest_, std::move(hooks));
  Record record;
  call.guest_.run([&] {
    const Stopwatch watch;
    const SolverSettings solver = options::solver_settings(session.settings);
    GivenArrays given = checked(session, std::move(arrays));
    session.given = &given;
    EvolveInput input = read_evolve_input(session);
    const EvolveSettings settings = settings_for(session, input, solver);
    const Share rows = input.model.stiffness.rows;
    Summary summary{.command = "evolve",
                    .matrix = {.source = input.source},
                    .seconds = {.read = watch.seconds()}};
    RunResult result = diasolve::evolve(std::move(input.model), settings, trajectory);
    Document document = trajectory.recordings(result, rows);
    add_names_and_geometry(document, input, settings.recording, result);
    record = trajectory.end(session, std::move(summary), result, std::move(document));
  });
  trajectory.rethrow();
  return record;
}

MatrixInput read(Request request, bool with_right_hand_sides) {
  SingleCall call(std::move(request), "read",
                  {options::matrix, options::problem, options::symmetric});
  MatrixInput input;
  call.guest_.run([&] { input = read_named_matrix(call.session_, with_right_hand_sides); });
  return input;
}

}  // namespace diasolve::python

#include "solver/cli/commands/evolve_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "inputs/time_problems.hpp"
#include "solver/cli/commands/evolve_loads.hpp"
#include "solver/cli/commands/loading.hpp"

namespace diasolve {
namespace {

Option file_option(std::string name, std::string help) {
  return {.name = std::move(name), .help = std::move(help), .placeholder = "FILE"};
}

const Option stiffness_option =
    file_option("-stiffness", "K in M x' + K x = B u, or M x'' + D x' + K x = B u");
const Option matrix_option = file_option("-matrix", "A in M x' = A x + B u");
const Option problem_option{
    .name = "-problem", .help = "heat2d, heat3d, wave2d or wave3d", .placeholder = "NAME:N"};
const Option order_option{.name = "-order",
                          .kind = Option::Kind::choice,
                          .fallback = "1",
                          .help = "of the highest derivative",
                          .choices = {"1", "2"}};
const Option mass_option = file_option("-mass", "M [the identity]");
const Option damping_option = file_option("-damping", "D [none]");
const Option rayleigh_option{
    .name = "-rayleigh", .help = "adds A M + B K to the damping", .placeholder = "A,B"};
const Option initial_option = file_option("-initial", "x at time 0 [zero]");
const Option velocity_option = file_option("-initial_velocity", "x' at time 0 [zero]");

/// What a run listens to and records, as they are typed.
struct Wiring {
  std::string signal = "step";
  std::string probes;
};

void check_choices(const Settings& settings) {
  if (settings.has(stiffness_option) + settings.has(matrix_option) + settings.has(problem_option) !=
      1) {
    throw InputError(
        "give one of -stiffness FILE, -matrix FILE and -problem NAME:N, such as -problem "
        "heat2d:64");
  }
  if (settings.has(matrix_option) && settings.text(order_option) == "2") {
    throw InputError("-matrix is for first-order systems; with -order 2, give -stiffness");
  }
}

Wiring use_built_in(Session& session, EvolveInput& input) {
  const Settings& settings = session.settings;
  TimeProblem problem =
      generate_time_problem(session.comm, settings.text(problem_option), read_options(session));
  if (settings.has(order_option) && settings.text(order_option) != std::to_string(problem.order)) {
    throw InputError(fmt::format("{} is of order {}; remove -order", settings.text(problem_option),
                                 problem.order));
  }
  input.built_in_grid = problem.grid.sides;
  input.spacing = problem.spacing;
  input.usual_run = {problem.step, problem.final_time};
  input.source = settings.text(problem_option);
  input.model.order = problem.order;
  input.model.stiffness = std::move(problem.stiffness);
  // Someone who sets the state going, and names no signal, wants to see it left alone.
  const bool released = settings.has(initial_option) || settings.has(velocity_option);
  if (names_a_signal(settings) || !released)
    input.model.input_matrix = std::move(problem.input_matrix);
  return {problem.signal, std::to_string(problem.centre)};
}

Wiring read_stiffness(Session& session, EvolveInput& input) {
  const bool negated = session.settings.has(matrix_option);
  const Option& option = negated ? matrix_option : stiffness_option;
  input.source = session.settings.text(option);
  input.model.order = std::stoi(session.settings.text(order_option));
  RowBlock& stiffness = input.model.stiffness =
      read_matrix_for(session, option, read_options(session));
  require_square(stiffness, input.source, "`evolve`");
  if (negated) std::ranges::transform(stiffness.values, stiffness.values.begin(), std::negate());
  return {};
}

/// The square matrix that `option` names, if it is given.
std::optional<RowBlock> read_companion(Session& session, const EvolveInput& input,
                                       const Option& option) {
  if (!session.settings.has(option)) return {};
  const GlobalIndex unknowns = input.model.stiffness.columns;
  ReadOptions how = read_options(session);
  how.unknowns = unknowns;
  how.rows = input.model.stiffness.rows;
  RowBlock matrix = read_matrix_for(session, option, how);
  if (matrix.columns == unknowns) return matrix;
  throw InputError(fmt::format("{}: {} is {} x {}, but needs {} columns to match the size of {}",
                               option.name, session.settings.text(option), matrix.rows.total,
                               matrix.columns, unknowns, input.source));
}

std::array<double, 2> rayleigh_weights(const std::string& pair) {
  const std::size_t comma = pair.find(',');
  if (comma == std::string::npos) {
    throw InputError("-rayleigh takes A,B for D = A M + B K, such as 0.1,0.002; not " + pair);
  }
  const Option weight{
      .name = rayleigh_option.name, .kind = Option::Kind::real, .help = "each of A,B", .least = 0};
  const auto parsed = [&](const std::string& word) {
    Settings settings;
    settings.set(weight, word);
    return settings.real(weight);
  };
  return {parsed(pair.substr(0, comma)), parsed(pair.substr(comma + 1))};
}

/// D + of_mass M + of_stiffness K.
RowBlock with_rayleigh_damping(const Model& model, double of_mass, double of_stiffness) {
  RowBlock sum{.rows = model.stiffness.rows, .columns = model.stiffness.columns};
  for (Index row = 0; row < sum.rows.size(); ++row) {
    std::map<GlobalIndex, double> entries;
    const auto add = [&](double weight, const RowBlock& matrix) {
      for (Index at = matrix.row_starts[row]; weight != 0 && at < matrix.row_starts[row + 1];
           ++at) {
        entries[matrix.column_indices[at]] += weight * matrix.values[at];
      }
    };
    if (model.damping) add(1, *model.damping);
    if (model.mass) add(of_mass, *model.mass);
    if (!model.mass) entries[sum.rows.first + row] += of_mass;
    add(of_stiffness, model.stiffness);
    std::vector<std::pair<GlobalIndex, double>> listed(entries.begin(), entries.end());
    sum.append_row(listed);
  }
  return sum;
}

std::vector<double> read_state(const Session& session, const Option& option, const Share& rows) {
  if (!session.settings.has(option)) return std::vector<double>(rows.size());
  VectorBlock vectors = read_vectors_for(session, option, rows);
  if (vectors.size() == 1) return std::move(vectors.front());
  throw InputError(fmt::format("{}: {} holds {} vectors; give one", option.name,
                               session.settings.text(option), vectors.size()));
}

}  // namespace

std::vector<Option> evolve_system_options() {
  std::vector<Option> all{stiffness_option, matrix_option,  problem_option,
                          order_option,     mass_option,    damping_option,
                          rayleigh_option,  initial_option, velocity_option};
  std::ranges::copy(evolve_load_options(), std::back_inserter(all));
  all.insert(all.end(), {options::output_matrix, options::probe, options::coordinates});
  return all;
}

EvolveInput read_evolve_input(Session& session) {
  const Settings& settings = session.settings;
  check_choices(settings);
  EvolveInput input{.model = {.comm = session.comm}};
  Model& model = input.model;
  const Wiring wiring =
      settings.has(problem_option) ? use_built_in(session, input) : read_stiffness(session, input);
  for (const Option& option : {damping_option, rayleigh_option, velocity_option}) {
    if (model.order == 1 && settings.has(option))
      throw InputError(option.name + " is for a system of -order 2");
  }
  model.mass = read_companion(session, input, mass_option);
  model.damping = read_companion(session, input, damping_option);
  if (settings.has(rayleigh_option)) {
    const auto [of_mass, of_stiffness] = rayleigh_weights(settings.text(rayleigh_option));
    model.damping = with_rayleigh_damping(model, of_mass, of_stiffness);
  }
  input.coordinates = read_coordinates(session, model.stiffness.columns);
  const std::optional<double> signal_end =
      read_loads(session, model, input.coordinates, wiring.signal);
  if (!input.usual_run.final_time && signal_end > 0) input.usual_run.final_time = signal_end;
  input.outputs = read_outputs(session, model.stiffness.columns, wiring.probes);
  if (input.outputs) model.output_matrix = input.outputs->matrix;
  model.initial.push_back(read_state(session, initial_option, model.stiffness.rows));
  if (model.order == 2)
    model.initial.push_back(read_state(session, velocity_option, model.stiffness.rows));
  return input;
}

EvolveSettings settings_for(const Session& session, const EvolveInput& input,
                            SolverSettings solver) {
  EvolveSettings settings =
      evolve_settings(session.comm, session.settings, input.model.order, input.usual_run);
  settings.stepper.solver = std::move(solver);
  if ((settings.recording.velocity || settings.recording.acceleration) && !input.outputs) {
    throw InputError(
        "-record velocity and acceleration need -probe or -output_matrix, to say whose");
  }
  return settings;
}

void add_names_and_geometry(Document& document, EvolveInput& input, const Recording& recording,
                            RunResult& result) {
  if (input.outputs) {
    document.attributes.push_back(
        {"/y", "columns", input.outputs->column_names(recording.velocity, recording.acceleration)});
  }
  if (input.built_in_grid) result.grid = input.built_in_grid;
  add_geometry(document, result, std::move(input.coordinates), input.spacing);
}

}  // namespace diasolve
